// A solver's CSR or optimized matrix, in the form whose SpMV takes an epilogue.
#pragma once

#include <cusp/detail/backend/trace.h>
#include <cusp/detail/matrix/safe_indices.h>
#include <cusp/detail/operator/lent_matrix.h>
#include <cusp/multiply.h>
#include <cusp/optimize/detail/encoding.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Encoding costs about 7 SpMVs and saves about a third of each.
constexpr std::size_t iterations_before_encoding = 10;
constexpr int fewest_entries_to_encode = 500'000;

// Any other matrix or operator, which the solver passes to cusp::multiply. Its indices are checked.
template <class Context, class Matrix, bool HasEpilogue,
          bool IsOptimized = has_format<Matrix, optimized_format>>
struct solver_matrix {
  solver_matrix(const char* function, const Context& context, const Matrix& A) {
    require_safe_indices(function, context, A);
  }

  static void encode(const Context&) {}
  template <class Lent>
  static void borrow(const Context&, Lent) {}
};

// A CSR matrix over plain arrays, with a plan that lasts for one solve.
template <class Context, class Matrix>
class solver_matrix<Context, Matrix, true, false> {
  using encoded =
      encoded_rows<typename Matrix::index_type, value_t<Matrix>, Context, encoding_for::one_solve>;

 public:
  [[gnu::noinline]] solver_matrix(const char* function, const Context& context, const Matrix& A)
      : rows(kernel_arrays(function, A)), longest_row_(require_safe_indices(function, context, A)) {
    if (A.num_rows != 0 && A.num_cols != 0) encoded_ = {context, context, rows};
  }

  const encoded& encoding() const { return encoded_; }

  // Takes the iterations' products from a sliced or jagged copy, if that is of this matrix. The
  // true residual still comes from the matrix itself.
  template <class Optimized>
  void borrow([[maybe_unused]] const Context& context, lent_matrix<Optimized> lent) {
    if (lent.matrix == nullptr) return;
    [[maybe_unused]] auto copy = optimized_access::encoding(*lent.matrix).first;
    if constexpr (std::is_convertible_v<decltype(copy), decltype(borrowed_)>) {
      const known_pattern& known = optimized_access::pattern(*lent.matrix);
      if ((copy->slices().entries() == 0 && !copy->is_jagged()) ||
          known.rows != static_cast<std::size_t>(rows.num_rows) ||
          known.entries != static_cast<std::size_t>(rows.nnz))
        return;
      if (!lent.is_vouched_for && (known.hash != fingerprint(context, rows) ||
                                   lent.hash_of_values != hash_of_values(context, rows)))
        return;
      borrowed_ = copy;
      has_tried_ = true;
    }
  }
  static void borrow(const Context&, std::nullptr_t) {}

  template <class Sum, class X, class Epilogue>
  void multiply_in_iteration(const Context& context, X x, Epilogue epilogue) const {
    if (borrowed_ == nullptr) return encoded_.template multiply<Sum>(context, rows, x, epilogue);
    borrowed_->template multiply<Sum, encoding_for::one_solve>(context, rows, x, epilogue);
  }

  bool fits_one_kernel(const Context&) const {
    return is_small(rows) && longest_row_ <= longest_short_row;
  }

  // The solve goes on with plain CSR if the memory is not there.
  void encode(const Context& context) {
    if (std::exchange(has_tried_, true)) return;
    auto used = rows;
    used.nnz = static_cast<decltype(used.nnz)>(fetch(context, rows.rows + rows.num_rows));
    if (used.nnz < fewest_entries_to_encode || fetch(context, rows.rows) != 0) return;
    try {
      const traced_range trace("cusp::optimize");
      encoded_ = encoded(context, context, used, used.num_rows);
      rows = used;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  typename encoded::source rows;

 private:
  std::size_t longest_row_;
  encoded encoded_;
  const encoded_rows<typename Matrix::index_type, value_t<Matrix>, Context,
                     encoding_for::many_calls>* borrowed_ = nullptr;
  bool has_tried_ = false;
};

// An optimized matrix, which has its encoding already.
template <class Context, class Matrix>
class solver_matrix<Context, Matrix, true, true> {
  using parts = decltype(optimized_access::encoding(std::declval<const Matrix&>()));

 public:
  solver_matrix(const char*, const Context&, const Matrix& A) {
    std::tie(encoded_, rows) = optimized_access::encoding(A);
  }

  const auto& encoding() const { return *encoded_; }
  bool fits_one_kernel(const Context& context) const {
    return rows.nnz != 0 && is_small_and_even(context, rows);
  }
  static void encode(const Context&) {}
  template <class Lent>
  static void borrow(const Context&, Lent) {}

  template <class Sum, class X, class Epilogue>
  void multiply_in_iteration(const Context& context, X x, Epilogue epilogue) const {
    encoded_->template multiply<Sum>(context, rows, x, epilogue);
  }

  typename parts::second_type rows;

 private:
  typename parts::first_type encoded_;
};

CUSP_NAMESPACE_END
