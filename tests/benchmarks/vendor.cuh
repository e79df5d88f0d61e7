// cuSPARSE and cuBLAS as a careful user calls them, and timing on the GPU.
#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <functional>
#include <memory>

#include "compare.h"
#include "matrices.h"

namespace bench {

template <class Status>
void check(Status status) {
  if (status != Status{})
    throw std::runtime_error("a CUDA library returned " + std::to_string(static_cast<int>(status)));
}

template <class Handle, auto Create>
Handle lasting_handle() {
  static const Handle handle = [] {
    Handle made{};
    check(Create(&made));
    return made;
  }();
  return handle;
}
inline cublasHandle_t cublas() {
  return lasting_handle<cublasHandle_t, cublasCreate>();
}
inline cusparseHandle_t cusparse() {
  return lasting_handle<cusparseHandle_t, cusparseCreate>();
}

// Appends the times between events around back-to-back calls, after a warm-up.
template <class Call>
auto timed(int calls, Call call) {
  return [=](std::vector<double>& times) {
    std::vector<cudaEvent_t> events(calls + 1);
    for (auto& event : events) check(cudaEventCreate(&event));
    for (auto& event : events) {
      call();
      check(cudaEventRecord(event));
    }
    check(cudaDeviceSynchronize());
    for (int i = 0; i < calls; ++i) {
      float ms = 0;
      check(cudaEventElapsedTime(&ms, events[i], events[i + 1]));
      times.push_back(ms);
    }
    for (auto& event : events) check(cudaEventDestroy(event));
  };
}

template <class Call>
double median_ms(int calls, Call call) {
  std::vector<double> times;
  timed(calls, call)(times);
  return median(times);
}

// The rate at which cuBLAS reads two long vectors, with no wait for the result.
inline double streaming_bandwidth() {
  static const double rate = [] {
    constexpr int size = 1 << 27;
    const array<double> x = cusp::random_array<double>(size, 1),
                        y = cusp::random_array<double>(size, 2);
    array<double> dot(1);
    check(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_DEVICE));
    const double ms =
        median_ms(15, [&] { check(cublasDdot(cublas(), size, raw(x), 1, raw(y), 1, raw(dot))); });
    check(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
    return 16.0 * size / (ms / 1e3);
  }();
  return rate;
}

// y = A x with its buffer made and preprocessed once.
template <class V>
class vendor_product {
 public:
  template <class Matrix>
  vendor_product(Matrix& A, array<V>& x, array<V>& y, cusparseSpMVAlg_t algorithm)
      : algorithm_(algorithm) {
    constexpr auto index = CUSPARSE_INDEX_32I;
    if constexpr (std::is_same_v<typename Matrix::format, cusp::csr_format>) {
      check(cusparseCreateCsr(&A_, A.num_rows, A.num_cols, A.num_entries, raw(A.row_offsets),
                              raw(A.column_indices), raw(A.values), index, index,
                              CUSPARSE_INDEX_BASE_ZERO, type));
    } else {
      check(cusparseCreateCoo(&A_, A.num_rows, A.num_cols, A.num_entries, raw(A.row_indices),
                              raw(A.column_indices), raw(A.values), index, CUSPARSE_INDEX_BASE_ZERO,
                              type));
    }
    check(cusparseCreateDnVec(&x_, x.size(), raw(x), type));
    check(cusparseCreateDnVec(&y_, y.size(), raw(y), type));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_.resize(bytes + 1);
    call(cusparseSpMV_preprocess, raw(buffer_));
  }
  vendor_product(const vendor_product&) = delete;
  ~vendor_product() {
    cusparseDestroySpMat(A_);
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
  }

  void operator()() { call(cusparseSpMV, raw(buffer_)); }
  void read_from(V* x) { check(cusparseDnVecSetValues(x_, x)); }

 private:
  static constexpr cudaDataType type = std::is_same_v<V, float> ? CUDA_R_32F : CUDA_R_64F;

  template <class Function, class Last>
  void call(Function function, Last last) {
    const V one = 1, zero = 0;
    check(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, A_, x_, &zero, y_, type,
                   algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_;
  cusparseSpMatDescr_t A_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr, y_ = nullptr;
  array<char> buffer_;
};

// The faster of the format's two algorithms.
template <class Matrix, class V>
auto fastest_vendor_product(Matrix& A, array<V>& x, array<V>& y) {
  constexpr bool is_csr = std::is_same_v<typename Matrix::format, cusp::csr_format>;
  auto first = std::make_unique<vendor_product<V>>(
      A, x, y, is_csr ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_COO_ALG1);
  auto second = std::make_unique<vendor_product<V>>(
      A, x, y, is_csr ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_COO_ALG2);
  return median_ms(9, std::ref(*first)) <= median_ms(9, std::ref(*second)) ? std::move(first)
                                                                           : std::move(second);
}

}  // namespace bench
