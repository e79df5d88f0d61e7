/// \file
/// A policy that sends multiply to cuSPARSE. Link with `-lcusparse`.
#pragma once

#include <cusp/interop/detail/cusparse_calls.h>
#include <cusp/multiply.h>

CUSP_NAMESPACE_BEGIN_IN(detail::through_cusparse)

constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

// cuSPARSE promises nothing for an empty matrix, and refuses one with more entries than places.
template <class Matrix>
bool is_refused(const Matrix& A) {
  return A.num_entries == 0 || divide_up(A.num_entries, A.num_rows) > A.num_cols;
}

// Calls ask(arguments..., &bytes) and then run(arguments..., buffer).
template <class Ask, class Run, class... Arguments>
void with_buffer(const cuda_context& context, Ask ask, Run run, Arguments... arguments) {
  std::size_t bytes = 0;
  check_cusparse(ask(cusparse_handle(context), arguments..., &bytes));
  const auto buffer = make_scratch<char>(context, bytes);
  check_cusparse(run(cusparse_handle(context), arguments..., buffer.data()));
}

template <class Matrix, class X, class Y>
void times_vector(const cuda_context& context, const Matrix& A, const X& given, Y& y) {
  using V = value_t<Matrix>;
  const V one = 1, zero = 0;
  // cuSPARSE 12 needs y to begin at a multiple of 16 bytes, which a view need not.
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(raw_cbegin(y)) % 16 == 0;
  const auto aligned = make_scratch<V>(context, is_aligned ? 0 : y.size());
  const spmv_input x(multiply_name, context, A, given, y);
  with_buffer(context, cusparseSpMV_bufferSize, cusparseSpMV, as_is, &one,
              describe(used_arrays(multiply_name, A), A.num_cols).get(),
              describe(raw_cbegin(x), x.size()).get(), &zero,
              describe(is_aligned ? raw_cbegin(y) : raw_cbegin(aligned), y.size()).get(),
              data_type<V>(), CUSPARSE_SPMV_ALG_DEFAULT);
  copy_elements(context, aligned, y);
}

template <class Matrix, class B, class C>
void times_dense(const cuda_context& context, const Matrix& A, const B& b, C& c) {
  using V = value_t<Matrix>;
  const V one = 1, zero = 0;
  require_block_shape(A, b, c);
  if (overlap(b.values, c.values) || holds_values_in(A, c.values)) {
    fail(multiply_name, "cuSPARSE's product cannot share memory with an operand");
  }
  with_buffer(context, cusparseSpMM_bufferSize, cusparseSpMM, as_is, as_is, &one,
              describe(used_arrays(multiply_name, A), A.num_cols).get(),
              describe_dense(multiply_name, b).get(), &zero, describe_dense(multiply_name, c).get(),
              data_type<V>(), is_row_major<B> ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG1);
}

// Returns false if the algorithm needs more than it can address.
template <class I, class V, class Target>
bool times_sparse(const cuda_context& context, const raw_rows<I, V>& A, const raw_rows<I, V>& B,
                  std::size_t num_cols, Target& target, cusparseSpGEMMAlg_t algorithm) {
  const V one = 1, zero = 0;
  const auto offsets = make_scratch<I>(context, A.num_rows + std::size_t{1});
  clear_bytes(context, offsets);  // cuSPARSE scans the offsets before it has written the last.
  const auto a = describe(A, B.num_rows), b = describe(B, num_cols);
  const auto c =
      describe(raw_rows<I, V>{offsets.data(), nullptr, nullptr, A.num_rows, 0}, num_cols);
  const auto plan = create<cusparseSpGEMM_destroyDescr>(cusparseSpGEMM_createDescr);
  bool is_too_large = false;
  const auto call = [&](auto function, auto... last) {
    if (is_too_large) return;
    const auto status = function(cusparse_handle(context), as_is, as_is, &one, a.get(), b.get(),
                                 &zero, c.get(), data_type<V>(), algorithm, plan.get(), last...);
    is_too_large =
        status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES && algorithm == CUSPARSE_SPGEMM_DEFAULT;
    if (!is_too_large) check_cusparse(status);
  };

  std::size_t estimate_bytes = 0, compute_bytes = 0;
  call(cusparseSpGEMM_workEstimation, &estimate_bytes, nullptr);
  const auto estimate = make_scratch<char>(context, estimate_bytes);
  call(cusparseSpGEMM_workEstimation, &estimate_bytes, estimate.data());
  if (algorithm == CUSPARSE_SPGEMM_DEFAULT) {
    call(cusparseSpGEMM_compute, &compute_bytes, nullptr);
  } else {
    constexpr float share_of_terms = 0.05F;
    std::size_t bytes = 0;
    call(cusparseSpGEMM_estimateMemory, share_of_terms, &bytes, nullptr, nullptr);
    call(cusparseSpGEMM_estimateMemory, share_of_terms, &bytes,
         make_scratch<char>(context, bytes).data(), &compute_bytes);
  }
  const auto compute = make_scratch<char>(context, is_too_large ? 0 : compute_bytes);
  call(cusparseSpGEMM_compute, &compute_bytes, compute.data());
  if (is_too_large) return false;

  std::int64_t rows = 0, columns = 0, entries = 0;
  check_cusparse(cusparseSpMatGetSize(c.get(), &rows, &columns, &entries));
  store_rows(context, {offsets.size() - 1, num_cols, static_cast<std::size_t>(entries)}, target,
             true, [&](I* to_offsets, I* to_columns, V* values) {
               check_cusparse(cusparseCsrSetPointers(c.get(), offsets.data(), to_columns, values));
               call(cusparseSpGEMM_copy);
               copy_elements(context, offsets, range{to_offsets, offsets.size()});
             });
  return true;
}

template <class Left, class Right, class Target>
void times_sparse(const cuda_context& context, const Left& A, const Right& B, Target& target) {
  require_inner_dimension(multiply_name, A, B);
  with_sorted_rows(multiply_name, context, A, [&](auto left) {
    with_sorted_rows(multiply_name, context, B, [&](auto right) {
      try {
        if (times_sparse(context, left, right, B.num_cols, target, CUSPARSE_SPGEMM_DEFAULT)) return;
      } catch (const std::bad_alloc&) {  // The other algorithm works in pieces.
      }
      times_sparse(context, left, right, B.num_cols, target, CUSPARSE_SPGEMM_ALG3);
    });
  });
}

CUSP_NAMESPACE_END

/// cuSPARSE as a back end.
CUSP_NAMESPACE_BEGIN_IN(cusparse)

/// The type of `par`.
struct par_t : thrust::cuda::execution_policy<par_t> {
  cudaStream_t stream = nullptr;  ///< Null for the default stream.

  /// This policy, on the stream `other`.
  par_t on(cudaStream_t other) const {
    par_t exec;
    exec.stream = other;
    return exec;
  }

  /// The stream, as Thrust asks for it.
  friend cudaStream_t get_stream(par_t& exec) {
    return exec.stream == nullptr ? detail::default_stream() : exec.stream;
  }
};

/// A GPU policy whose products with a sparse matrix are cuSPARSE's, inside solvers too, so that the
/// two libraries can be compared. Each call starts afresh, without cuSPARSE's preprocessing, and
/// formats other than CSR are converted first. The operands are contiguous and have one index type
/// and one floating-point type. Results may differ from run to run in rounding.
/// \snippet cusparse_interop.cu policy
inline constexpr par_t par{};

/// What cusp::multiply calls under this policy.
template <class Left, class Right, class Product,
          std::enable_if_t<detail::has_format<Left, sparse_format> &&
                               !detail::has_format<Right, permutation_format>,
                           int> = 0>
void multiply(par_t& exec, const Left& A, const Right& B, Product& C) {
  using namespace detail;
  using through_cusparse::is_refused;
  static_assert(std::is_same_v<value_t<Left>, value_t<Right>> &&
                    std::is_same_v<value_t<Left>, value_t<Product>>,
                "cuSPARSE's operands must have one value type");
  const auto context = context_for<Left, Right, Product>(multiply_name, exec);
  if constexpr (has_format<Right, array1d_format>) {
    if (is_refused(A)) return multiply_vector(context, A, B, C);
    through_cusparse::times_vector(context, trusted_csr(multiply_name, context, A), B, C);
  } else if (is_refused(A) || is_refused(B)) {
    multiply_matrices(context, A, B, C);
  } else if constexpr (has_format<Right, array2d_format>) {
    through_cusparse::times_dense(context, trusted_csr(multiply_name, context, A), B, C);
  } else {
    through_cusparse::times_sparse(context, as_csr(multiply_name, context, A),
                                   as_csr(multiply_name, context, B), C);
  }
}

CUSP_NAMESPACE_END
