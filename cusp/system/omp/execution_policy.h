/// \file
/// The policy that runs on the CPU with OpenMP's threads.
#pragma once

#include <cusp/system/space_policy.h>

#include <thrust/system/omp/execution_policy.h>

CUSP_NAMESPACE_BEGIN_IN(system::omp)

/// The base of a policy of your own for this system.
using thrust::omp::execution_policy;

/// The type of `par`.
struct par_t : execution_policy<par_t>, allocator_aware<decltype(thrust::omp::par)> {};

/// Runs on the CPU with OpenMP's threads.
inline constexpr par_t par{};

CUSP_NAMESPACE_END

namespace cusp {
namespace omp = system::omp;  ///< The namespace's short name.
}  // namespace cusp
