// Chooses the back end and defines the macros that every header uses.
#pragma once

#include <cusp/version.h>

#if __cplusplus < 201703L
#  error "cusp needs C++17 or later: pass -std=c++17."
#elif defined(__NVCC__) && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ < 1204
#  error "cusp needs CUDA 12.4 or later."
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#  error "cusp needs compute capability 7.0 or later: pass -arch=native, or sm_70 and up."
#elif defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 11
#  error "cusp needs g++ 11 or later."
#endif

// Thrust assumes CUDA even under a compiler that cannot build kernels.
#if !defined(__CUDACC__) && !defined(THRUST_DEVICE_SYSTEM)
#  ifdef _OPENMP
#    define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP
#  else
#    define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#  endif
#endif

#include <cusp/detail/basics.h>

#include <thrust/execution_policy.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#define CUSP_DEVICE_IS_GPU (THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA)

#if CUSP_DEVICE_IS_GPU && defined(__CUDACC__)
#  define CUSP_HAS_KERNELS 1
#else
#  define CUSP_HAS_KERNELS 0
#endif

#define CUSP_PASTE_16(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
  a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p
#define CUSP_PASTE(...) CUSP_PASTE_16(__VA_ARGS__, , , , , , , , , , , , , , , , )

// One name must not mean two things in a program that links files built for different back ends.
#if CUSP_HAS_KERNELS
#  define CUSP_BACK_END CUSP_PASTE(on_cuda_, __CUDA_ARCH_LIST__)
#elif CUSP_DEVICE_IS_GPU
#  define CUSP_BACK_END on_host_only
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP
#  define CUSP_BACK_END on_omp
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_TBB
#  define CUSP_BACK_END on_tbb
#else
#  define CUSP_BACK_END on_cpp
#endif

// The back end's namespace is the innermost, so that programs can open cusp::krylov and the like.
#define CUSP_NAMESPACE_BEGIN_IN(NAME) \
  namespace cusp::NAME {              \
  inline namespace CUSP_BACK_END {
#define CUSP_NAMESPACE_BEGIN \
  namespace cusp {           \
  inline namespace CUSP_BACK_END {
#define CUSP_NAMESPACE_END \
  }                        \
  }

// A program may give any of our namespaces a `detail` of its own, which must not hide cusp::detail.
#define CUSP_SHARE_DETAIL_WITH(NAME) \
  namespace cusp::NAME::detail {     \
  using namespace ::cusp::detail;    \
  }
namespace cusp::detail {}
CUSP_SHARE_DETAIL_WITH(blas)
CUSP_SHARE_DETAIL_WITH(cusparse)
CUSP_SHARE_DETAIL_WITH(distributed)
CUSP_SHARE_DETAIL_WITH(eigen)
CUSP_SHARE_DETAIL_WITH(gallery)
CUSP_SHARE_DETAIL_WITH(graph)
CUSP_SHARE_DETAIL_WITH(interop)
CUSP_SHARE_DETAIL_WITH(io)
CUSP_SHARE_DETAIL_WITH(krylov)
CUSP_SHARE_DETAIL_WITH(lapack)
CUSP_SHARE_DETAIL_WITH(precond)
CUSP_SHARE_DETAIL_WITH(precond::aggregation)
CUSP_SHARE_DETAIL_WITH(relaxation)
#undef CUSP_SHARE_DETAIL_WITH

// Precedes a host-and-device template whose callees may exist on one side only.
#ifdef __NVCC__
#  define CUSP_CALLS_ANYTHING _Pragma("nv_exec_check_disable")
#else
#  define CUSP_CALLS_ANYTHING
#endif

#ifdef __CUDA_ARCH__
#  define CUSP_UNROLL _Pragma("unroll")
#  define CUSP_UNROLL_BY_8 _Pragma("unroll 8")
#  define CUSP_DO_NOT_UNROLL _Pragma("unroll 1")
#  define CUSP_IN_DEVICE_CODE true
#else
#  define CUSP_UNROLL
#  define CUSP_UNROLL_BY_8
#  define CUSP_DO_NOT_UNROLL
#  define CUSP_IN_DEVICE_CODE false
#endif
