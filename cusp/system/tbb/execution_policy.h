/// \file
/// The policy that runs on the CPU, for programs that use Thrust's TBB system.
#pragma once

#include <cusp/system/space_policy.h>

#include <thrust/system/tbb/execution_policy.h>

CUSP_NAMESPACE_BEGIN_IN(system::tbb)

/// The base of a policy of your own for this system.
using thrust::tbb::execution_policy;

/// The type of `par`.
struct par_t : execution_policy<par_t>, allocator_aware<decltype(thrust::tbb::par)> {};

/// Runs on the CPU, for programs that use Thrust's TBB system.
inline constexpr par_t par{};

CUSP_NAMESPACE_END

namespace cusp {
namespace tbb = system::tbb;  ///< The namespace's short name.
}  // namespace cusp
