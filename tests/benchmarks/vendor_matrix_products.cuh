// cuSPARSE's SpGEMM and SpMM as a careful user calls them.
#pragma once

#include <cusp/interop/cusparse_descriptors.h>

#include "vendor.cuh"

namespace bench {

constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

inline auto described(const matrix& A) {
  return cusp::detail::describe(cusp::detail::kernel_arrays("", A), A.num_cols);
}

// C = A B by the default algorithm. Its buffers come from a warm pool, and C keeps its memory.
inline void vendor_spgemm(const matrix& A, const matrix& B, matrix& C) {
  const double one = 1, zero = 0;
  C.row_offsets.resize(A.num_rows + 1);
  const auto a = described(A), b = described(B);
  const auto c = cusp::detail::describe(
      cusp::detail::raw_rows<int, double>{raw(C.row_offsets), nullptr, nullptr,
                                          static_cast<int>(A.num_rows), 0},
      B.num_cols);
  const auto plan = cusp::detail::create<cusparseSpGEMM_destroyDescr>(cusparseSpGEMM_createDescr);
  const auto call = [&](auto function, auto... last) {
    check(function(cusparse(), as_is, as_is, &one, a.get(), b.get(), &zero, c.get(), CUDA_R_64F,
                   CUSPARSE_SPGEMM_DEFAULT, plan.get(), last...));
  };
  const auto with_buffer = [&](auto function) {
    std::size_t bytes = 0;
    call(function, &bytes, nullptr);
    auto buffer = cusp::detail::make_scratch<char>(context(), bytes);
    call(function, &bytes, buffer.data());
    return buffer;
  };
  const auto first = with_buffer(cusparseSpGEMM_workEstimation),
             second = with_buffer(cusparseSpGEMM_compute);
  std::int64_t rows = 0, columns = 0, entries = 0;
  check(cusparseSpMatGetSize(c.get(), &rows, &columns, &entries));
  C.resize(rows, columns, entries);
  check(cusparseCsrSetPointers(c.get(), raw(C.row_offsets), raw(C.column_indices), raw(C.values)));
  call(cusparseSpGEMM_copy);
}

// Y = A X with its buffer made and preprocessed once.
template <class Dense>
std::function<void()> vendor_spmm(const matrix& A, const Dense& X, Dense& Y,
                                  cusparseSpMMAlg_t algorithm) {
  const std::shared_ptr a = described(A);
  const std::shared_ptr x = cusp::detail::describe_dense("", X),
                        y = cusp::detail::describe_dense("", Y);
  const auto call = [=](auto function, auto last) {
    const double one = 1, zero = 0;
    return function(cusparse(), as_is, as_is, &one, a.get(), x.get(), &zero, y.get(), CUDA_R_64F,
                    algorithm, last);
  };
  std::size_t bytes = 0;
  if (call(cusparseSpMM_bufferSize, &bytes) != CUSPARSE_STATUS_SUCCESS) return {};
  const auto buffer = std::make_shared<array<char>>(bytes + 1);
  if (call(cusparseSpMM_preprocess, raw(*buffer)) != CUSPARSE_STATUS_SUCCESS) return {};
  return [=] { check(call(cusparseSpMM, raw(*buffer))); };
}

template <class Dense>
std::function<void()> fastest_vendor_spmm(const matrix& A, const Dense& X, Dense& Y) {
  std::function<void()> best;
  double best_ms = INFINITY;
  for (const auto algorithm :
       {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
    const auto product = vendor_spmm(A, X, Y, algorithm);
    const double ms = product ? median_ms(1, product) : INFINITY;
    if (ms < best_ms) {
      best = product;
      best_ms = ms;
    }
  }
  return best;
}

}  // namespace bench
