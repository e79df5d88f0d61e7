// What the operators that are computed from a matrix have in common.
#pragma once

#include <cusp/assemble.h>
#include <cusp/convert/detail/sorted_rows.h>
#include <cusp/detail/backend/trace.h>
#include <cusp/detail/matrix/csr_view.h>
#include <cusp/detail/operator/trust.h>
#include <cusp/multiply/detail/dispatch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Checks a CSR matrix, and says whether it has sorted rows and no duplicates.
template <class Context, class Csr>
bool is_canonical(const char* function, const Context& context, const Csr& A) {
  check_indices(function, context, A);
  return has_sorted_rows(context, used_arrays(function, A), duplicates::refused);
}

// A checked copy of a matrix from any space, with sorted rows and no duplicates.
template <class V, class Space, class I, class Policy, class Matrix>
csr_matrix<I, V, Space> sorted_copy(const char* function, const any_policy<Policy>& exec,
                                    const Matrix& A) {
  csr_matrix<I, V, Space> copy;
  cusp::convert(exec, A, copy);
  const auto context = context_for<decltype(copy)>(function, exec);
  if (is_canonical(function, context, copy)) return copy;
  const auto entries = as_coo(function, context, copy);
  cusp::assemble(exec, A.num_rows, A.num_cols, entries.row_indices, entries.column_indices,
                 entries.values, copy);
  return copy;
}

// sorted_copy of a matrix that must be square.
template <class V, class Space, class I = int, class Policy, class Matrix>
csr_matrix<I, V, Space> canonical_copy(const char* function, const any_policy<Policy>& exec,
                                       const Matrix& A) {
  require_square(function, A);
  return sorted_copy<V, Space, I>(function, exec, A);
}

// Calls use(A as a csr_matrix of the wanted types, with sorted rows and no duplicates).
template <class I, class V, class Space, class Policy, class Matrix, class Use>
void with_canonical(const char* function, const any_policy<Policy>& exec, const Matrix& A,
                    Use use) {
  using csr = csr_matrix<I, V, Space>;
  require_square(function, A);
  if constexpr (std::is_base_of_v<csr, Matrix>) {
    if (is_canonical(function, context_for<csr>(function, exec), A))
      return use(static_cast<const csr&>(A));
  }
  use(canonical_copy<V, Space, I>(function, exec, A));
}

// The same with a csr_view, so that a view needs no copy either.
template <class I, class V, class Space, class Policy, class Matrix, class Use>
void with_canonical_view(const char* function, const any_policy<Policy>& exec, const Matrix& A,
                         Use use) {
  require_square(function, A);
  if constexpr (has_csr_view<I, V, Space, Matrix>()) {
    const csr_view<I, V, Space> view = view_of(A);
    if (is_canonical(function, context_for<decltype(view)>(function, exec), view)) return use(view);
  }
  use(view_of(canonical_copy<V, Space, I>(function, exec, A)));
}

// Calls apply(x, y) with pointers to different arrays of V, through copies if need be.
template <class V, class Context, class X, class Y, class Apply>
void on_distinct_pointers(const Context& context, const X& x, Y& y, Apply apply) {
  if constexpr (std::is_same_v<decltype(raw_cbegin(x)), const V*> &&
                std::is_same_v<decltype(raw_begin(y)), V*>) {
    if (!overlap(x, y)) return apply(raw_cbegin(x), raw_begin(y));
  }
  const auto result = make_scratch<V>(context, y.size());
  apply(scratch_copy<V>(context, x).data(), result.data());
  copy_elements(context, result, y);
}

/// Gives an operator its call and update_values. `Derived` has `apply(context, x, y)` on raw
/// pointers to different arrays, and `rebuild(exec, A)`.
template <class Derived, class ValueType, class MemorySpace>
class stored_operator : public emptied_by_move<linear_operator<ValueType, MemorySpace>>,
                        public trusted_operator<Derived> {
 public:
  /// Applies the operator to x, under a policy. y may be x. Threads may share the operator.
  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    const auto context = context_for<stored_operator, X, Y>(Derived::name, exec);
    require_product_shape(Derived::name, *this, x, y);
    if (x.size() == 0) return;
    on_distinct_pointers<ValueType>(context, x, y, [&](const ValueType* from, ValueType* to) {
      static_cast<const Derived&>(*this).apply(context, from, to);
    });
  }

  /// Applies the operator to x.
  template <class X, class Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(MemorySpace{}, x, y);
  }

  /// Computes the operator anew, with the same options, for a matrix of the same pattern, and keeps
  /// what depends on the pattern alone. It waits for the stream.
  /// \throws invalid_input_exception as the constructor does, or if what is kept does not fit.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    if (A.num_rows != this->num_rows || A.num_cols != this->num_cols) {
      fail(Derived::name, "the matrix was ", this->num_rows, " x ", this->num_cols, " but is now ",
           A.num_rows, " x ", A.num_cols);
    }
    const traced_range trace(Derived::name);
    static_cast<Derived&>(*this).rebuild(exec, A);
    context_for<stored_operator>(Derived::name, exec).wait();
  }

  /// `update_values` with no policy: it runs where the operator is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

 protected:
  /// Takes the matrix's shape, and computes the operator for the first time.
  template <class Policy, class Matrix>
  void build(const any_policy<Policy>& exec, const Matrix& A) {
    require_square(Derived::name, A);
    set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
    update_values(exec, A);
  }
};

CUSP_NAMESPACE_END
