// The update matrix of a large front, by cuBLAS on the tensor cores. cuBLAS is loaded when it is
// first needed, so a program need not link it.
#pragma once

#include <cusp/blas/detail/vendors.h>
#include <cusp/direct_solver/detail/front.h>

#include <dlfcn.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct store_multiplier {
  front<T> F;
  int side;
  T* multipliers;

  __device__ void operator()(std::size_t k) const {
    const auto j = static_cast<int>(k % F.below());
    multipliers[k] = F.multiplier(side, F.candidates + j, static_cast<int>(k / F.below()));
  }
};

#ifdef CUSP_HAS_CUBLAS
template <class T>
class cublas_update {
  using Complex = std::conditional_t<is_single<T>, cuComplex, cuDoubleComplex>;
  using Native = std::conditional_t<is_complex<T>, Complex, T>;

 public:
  // It is false if cuBLAS is not wanted, or not installed.
  cublas_update(const cuda_context& context, bool is_wanted) {
    if (!is_wanted || library() == nullptr) return;
    check_cublas(find<decltype(&cublasCreate_v2)>("cublasCreate_v2")(&handle_.value));
    check_cublas(
        find<decltype(&cublasSetStream_v2)>("cublasSetStream_v2")(handle_.value, context.stream));
  }

  explicit operator bool() const { return handle_.value != nullptr; }

  // It also changes each strip's unused elements above the diagonal.
  void operator()(const cuda_context& context, const front<T>& F) const {
    constexpr std::size_t type = 2 * is_complex<T> + is_single<T>;
    using gemms = std::tuple<decltype(&cublasDgemm_v2), decltype(&cublasSgemm_v2),
                             decltype(&cublasZgemm_v2), decltype(&cublasCgemm_v2)>;
    const auto gemm = find<std::tuple_element_t<type, gemms>>(
        concatenate("cublas", "DSZC"[type], "gemm_v2").c_str());
    const auto native = [](T* x) { return reinterpret_cast<Native*>(x); };
    alignas(Native) T factors[] = {T(-1), T(1)};
    const auto multipliers = make_scratch<T>(context, std::size_t{1} * F.below() * F.eliminated);
    for (int side = 0; side < F.sides(); ++side) {
      for_each_index(context, multipliers.size(), store_multiplier<T>{F, side, multipliers.data()});
      for (int j = F.candidates; j < F.order; j += 1 << F.strip_bits) {
        const int rows = F.order - j;
        check_cublas(gemm(handle_.value, CUBLAS_OP_N, CUBLAS_OP_T, rows,
                          smaller(rows, 1 << F.strip_bits), F.eliminated, native(factors),
                          native(F.column(side, 0) + j), F.order,
                          native(multipliers.data() + j - F.candidates), F.below(),
                          native(factors + 1), native(F.diagonal(side, j)), F.pitch_at(j)));
      }
    }
  }

 private:
  static void* library() {
    static void* const loaded =
        dlopen(concatenate("libcublas.so.", CUBLAS_VER_MAJOR).c_str(), RTLD_LAZY);
    return loaded;
  }

  template <class Function>
  static Function find(const char* name) {
    return reinterpret_cast<Function>(dlsym(library(), name));
  }

  struct handle {
    cublasHandle_t value = nullptr;

    handle() = default;
    handle(const handle&) = delete;
    ~handle() {
      if (value != nullptr) find<decltype(&cublasDestroy_v2)>("cublasDestroy_v2")(value);
    }
  } handle_;
};
#else
template <class T>
struct cublas_update {
  cublas_update(const cuda_context&, bool) {}
  explicit operator bool() const { return false; }
  void operator()(const cuda_context&, const front<T>&) const {}
};
#endif

CUSP_NAMESPACE_END
