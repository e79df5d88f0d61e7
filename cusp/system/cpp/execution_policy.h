/// \file
/// The policy that runs on the CPU, with threads where OpenMP is enabled.
#pragma once

#include <cusp/system/space_policy.h>

#include <thrust/system/cpp/execution_policy.h>

CUSP_NAMESPACE_BEGIN_IN(system::cpp)

/// The base of a policy of your own for this system.
using thrust::cpp::execution_policy;

/// The type of `par`.
struct par_t : execution_policy<par_t>, allocator_aware<decltype(thrust::cpp::par)> {};

/// Runs on the CPU, with threads where OpenMP is enabled.
inline constexpr par_t par{};

CUSP_NAMESPACE_END

namespace cusp {
namespace cpp = system::cpp;  ///< The namespace's short name.
}  // namespace cusp
