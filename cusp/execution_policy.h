/// \file
/// Execution policies, which say where a call runs.
///
/// Every algorithm takes one as an optional first argument: any of Thrust's, `cusp::cuda::par`,
/// `cusp::cuda::par.on(stream)`, `par(allocator)`, or your own. Without one, the operands' memory
/// space chooses. A GPU call that returns nothing does not wait for its stream, unless its
/// documentation says so.
#pragma once

#include <cusp/detail/backend/thrust_internals.h>
#include <cusp/system/cpp/execution_policy.h>

#if CUSP_DEVICE_IS_GPU
#  include <cusp/system/cuda/execution_policy.h>
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP
#  include <cusp/system/omp/execution_policy.h>
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_TBB
#  include <cusp/system/tbb/execution_policy.h>
#endif

CUSP_NAMESPACE_BEGIN

/// The base of a policy of your own that runs wherever the operands are.
///
/// A function in the policy's namespace with an algorithm's name and the policy as its first
/// parameter replaces the built-in one, inside solvers too.
/// \snippet tour_of_data.cpp execution_policy
using thrust::execution_policy;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class Plain = std::decay_t<T>>
constexpr bool is_policy = std::is_base_of_v<any_policy<Plain>, Plain>;

CUSP_NAMESPACE_END
