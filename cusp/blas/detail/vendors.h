// cuBLAS and CBLAS behind one interface. Only a routine that a program calls is linked.
//
// The members of blas_library take the arguments of the column-major routines of their names.
#pragma once

#include <cusp/blas/detail/dense_operand.h>

#if __has_include(<cblas.h>)
extern "C" {
#  include <cblas.h>
}
#  define CUSP_HAS_CBLAS 1
#endif

#if CUSP_HAS_KERNELS && __has_include(<cublas_api.h>)
// Not cublas_v2.h, which a program that uses the old cublas.h may not include.
#  ifndef CUBLASAPI
#    define CUBLASAPI
#  endif
#  include <cublas_api.h>

#  include <map>
#  define CUSP_HAS_CUBLAS 1
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct transposed_if {
  bool value;
};
struct lower_if {
  bool value;
};
struct on_right_if {
  bool value;
};
struct general_diagonal {};

template <class Context, class T>
struct blas_library {
  static_assert(never<T>,
                "BLAS levels 2 and 3 need <cblas.h> and -lblas or the like on the CPU, and cuBLAS "
                "on the GPU");
};

#ifdef CUSP_HAS_CBLAS
template <class T>
struct blas_library<cpu_context, T> {
  template <class Policy>
  blas_library(const cpu_context&, const Policy&) {}

  static auto adapt(transposed_if flag) { return flag.value ? CblasTrans : CblasNoTrans; }
  static auto adapt(lower_if flag) { return flag.value ? CblasLower : CblasUpper; }
  static auto adapt(on_right_if flag) { return flag.value ? CblasRight : CblasLeft; }
  static auto adapt(general_diagonal) { return CblasNonUnit; }
  static int adapt(int number) { return number; }
  static T* adapt(T* data) { return data; }
  static auto adapt(const T& scalar) {
    if constexpr (is_complex<T>) {
      return &scalar;
    } else {
      return scalar;
    }
  }

#  define CUSP_ROUTINE(NAME)                                                      \
    template <class... Arguments>                                                 \
    void NAME(const Arguments&... arguments) const {                              \
      routine_for<T>(cblas_s##NAME, cblas_d##NAME, cblas_c##NAME, cblas_z##NAME)( \
          CblasColMajor, adapt(arguments)...);                                    \
    }
  CUSP_ROUTINE(gemv)
  CUSP_ROUTINE(gemm)
  CUSP_ROUTINE(symm)
  CUSP_ROUTINE(syrk)
  CUSP_ROUTINE(syr2k)
  CUSP_ROUTINE(trmm)
  CUSP_ROUTINE(trsm)
#  undef CUSP_ROUTINE
};
#endif

#ifdef CUSP_HAS_CUBLAS
inline void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUBLAS_STATUS_SUCCESS)
    fail<runtime_exception>("cuBLAS", "a call returned status ", static_cast<int>(status));
}

// Each thread has a handle for each device, made at its first use.
template <class = void>
cublasHandle_t own_cublas_handle() {
  struct handles : std::map<int, cublasHandle_t> {
    ~handles() {
      for (const auto& entry : *this) {
        if (entry.second != nullptr) cublasDestroy_v2(entry.second);
      }
    }
  };
  thread_local handles known;
  cublasHandle_t& handle = known[current_device()];
  if (handle == nullptr) check_cublas(cublasCreate_v2(&handle));
  return handle;
}

template <class T>
struct blas_library<cuda_context, T> {
  using Native = std::conditional_t<!is_complex<T>, T,
                                    std::conditional_t<sizeof(T) == 8, cuComplex, cuDoubleComplex>>;
  cublasHandle_t handle;
  cublasPointerMode_t old_mode{};

  template <class Policy>
  blas_library(const cuda_context& context, [[maybe_unused]] const Policy& exec) {
    if constexpr (std::is_same_v<Policy, system::cuda::with_handle<cublasHandle_t>>) {
      handle = exec.handle;
    } else {
      handle = own_cublas_handle();
      check_cublas(cublasSetStream_v2(handle, context.stream));
    }
    check_cublas(cublasGetPointerMode_v2(handle, &old_mode));
    check_cublas(cublasSetPointerMode_v2(handle, CUBLAS_POINTER_MODE_HOST));
  }
  blas_library(const blas_library&) = delete;
  ~blas_library() { cublasSetPointerMode_v2(handle, old_mode); }

  static auto adapt(transposed_if flag) { return flag.value ? CUBLAS_OP_T : CUBLAS_OP_N; }
  static auto adapt(lower_if flag) {
    return flag.value ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  }
  static auto adapt(on_right_if flag) { return flag.value ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT; }
  static auto adapt(general_diagonal) { return CUBLAS_DIAG_NON_UNIT; }
  static int adapt(int number) { return number; }
  static Native* adapt(T* data) { return reinterpret_cast<Native*>(data); }
  static const Native* adapt(const T& scalar) { return reinterpret_cast<const Native*>(&scalar); }

#  define CUSP_ROUTINE(NAME, OURS)                                                            \
    template <class... Arguments>                                                             \
    void OURS(const Arguments&... arguments) const {                                          \
      check_cublas(routine_for<T>(cublasS##NAME##_v2, cublasD##NAME##_v2, cublasC##NAME##_v2, \
                                  cublasZ##NAME##_v2)(handle, adapt(arguments)...));          \
    }
  CUSP_ROUTINE(gemv, gemv)
  CUSP_ROUTINE(gemm, gemm)
  CUSP_ROUTINE(symm, symm)
  CUSP_ROUTINE(syrk, syrk)
  CUSP_ROUTINE(syr2k, syr2k)
  CUSP_ROUTINE(trmm, trmm_to)
  CUSP_ROUTINE(trsm, trsm)
#  undef CUSP_ROUTINE

  // Unlike CBLAS, cuBLAS takes the output as a further argument.
  void trmm(on_right_if side, lower_if half, transposed_if flip, general_diagonal diagonal, int m,
            int n, const T& alpha, T* A, int lda, T* B, int ldb) const {
    trmm_to(side, half, flip, diagonal, m, n, alpha, A, lda, B, ldb, B, ldb);
  }
};
#endif

CUSP_NAMESPACE_END
