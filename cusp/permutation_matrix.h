/// \file
/// Permutations as matrices.
#pragma once

#include <cusp/detail/matrix/row_arrays.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class MemorySpace>
class permutation_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

// Rows and columns are moved if asked. The result is sorted, and may replace A.
template <class Context, class Permutation, class Matrix, class Target>
void permute_sparse(const char* function, const Context& context, const Permutation& P,
                    const Matrix& A, bool rows_too, bool columns_too, Target& target) {
  if ((rows_too && A.num_rows != P.num_rows) || (columns_too && A.num_cols != P.num_rows) ||
      P.permutation.size() != P.num_rows) {
    fail(function, "a permutation of ", P.permutation.size(), " elements does not fit a ",
         A.num_rows, " x ", A.num_cols, " matrix");
  }
  require_indices_below(function, context, "permutation", P.permutation, P.num_rows);
  const auto& entries = as_coo(function, context, A);
  const auto moved = [&](const auto& indices, bool moves) {
    using I = typename Matrix::index_type;
    const auto used = prefix(indices, entries.num_entries);
    return moves ? scratch_copy<I>(context, gathered(P.permutation, used))
                 : scratch_copy<I>(context, used);
  };
  const auto rows = moved(entries.row_indices, rows_too),
             columns = moved(entries.column_indices, columns_too);
  const auto values =
      scratch_copy<value_t<Matrix>>(context, prefix(entries.values, entries.num_entries));
  sort_entries(function, context, true, rows, columns, values);
  store_result(context, coo_over(A.num_rows, A.num_cols, rows, columns, values), target);
}

/// The array and members that permutation_matrix and permutation_matrix_view share.
template <class Array, class IndexType, class MemorySpace>
class permutation_base : public matrix_base<IndexType, IndexType, MemorySpace, permutation_format> {
 public:
  using permutation_array_type = Array;                          ///< The type of permutation.
  using container = permutation_matrix<IndexType, MemorySpace>;  ///< The owning type.

  Array permutation;  ///< Row i has its one in column permutation[i].

  /// Sets the order and the array's size.
  void resize(std::size_t order) {
    require_index_range<IndexType>("cusp::permutation_matrix", order, order, 0);
    permutation.resize(order);
    set_shape(*this, order, order, order);
  }

  /// Moves entry (i, j) of A to (permutation[i], permutation[j]), and sorts the entries.
  template <class Matrix>
  void symmetric_permute(Matrix&& A) const {
    const char* const function = "cusp::permutation_matrix::symmetric_permute";
    const auto context =
        context_for<permutation_base, Matrix>(function, default_policy<permutation_base, Matrix>{});
    permute_sparse(function, context, *this, A, true, true, A);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A permutation over an array that lives elsewhere.
template <class Array, class IndexType = typename Array::value_type,
          class MemorySpace = detail::space_t<Array>>
class permutation_matrix_view : public detail::permutation_base<Array, IndexType, MemorySpace> {
 public:
  using view = permutation_matrix_view;        ///< A view's view is its own type.
  using const_view = permutation_matrix_view;  ///< A view's view is its own type.

  /// A view of nothing.
  permutation_matrix_view() = default;
  /// A view of an array or array view.
  permutation_matrix_view(std::size_t order, Array permutation)
      : permutation_matrix_view::permutation_base{{order, order, order}, permutation} {}
  /// A view of a permutation matrix or of another view.
  template <class Matrix,
            detail::if_viewable<Matrix, permutation_format, permutation_matrix_view> = 0>
  permutation_matrix_view(Matrix&& P) : permutation_matrix_view(P.num_rows, P.permutation) {}
};

/// A matrix with a single 1 in each row and column. With p its array:
///
/// | Call | Result |
/// |---|---|
/// | `multiply(P, x, y)` | `y[i] = x[p[i]]` |
/// | `multiply(x, P, y)` | `y[p[i]] = x[i]` |
/// | `multiply(P, A, B)` | Row i of the sparse A moves to row `p[i]`, unlike a vector's elements. |
/// | `multiply(A, P, B)` | Column j moves to column `p[j]`. |
template <class IndexType, class MemorySpace>
class permutation_matrix
    : public detail::emptied_by_move<
          detail::permutation_base<array1d<IndexType, MemorySpace>, IndexType, MemorySpace>> {
  using indices = array1d<IndexType, MemorySpace>;

 public:
  using view = permutation_matrix_view<typename indices::view>;  ///< A view that can write.
  using const_view = permutation_matrix_view<typename indices::const_view>;  ///< A read-only view.

  /// Names this permutation type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = permutation_matrix<IndexType, OtherSpace>;  ///< The permutation in OtherSpace.
  };

  /// Order 0.
  permutation_matrix() = default;
  /// The identity.
  permutation_matrix(std::size_t order) {
    this->resize(order);
    this->permutation = counting_array<IndexType>(order);
  }
  /// A copy of an array in any space.
  /// \throws invalid_input_exception if its size is not `order`.
  template <class Array>
  permutation_matrix(std::size_t order, const Array& permutation) {
    if (permutation.size() != order) {
      detail::fail("cusp::permutation_matrix", "the order is ", order, " but the array has ",
                   permutation.size(), " elements");
    }
    this->permutation = permutation;
    this->resize(order);
  }
  /// A copy of a permutation or view in any space.
  template <class Matrix, std::enable_if_t<detail::has_format<Matrix, permutation_format>, int> = 0>
  permutation_matrix(const Matrix& other) : permutation_matrix(other.num_rows, other.permutation) {}

  /// Exchanges two permutations without copying an element.
  void swap(permutation_matrix& other) { std::swap(*this, other); }
};

/// A permutation view of an array or array view.
template <class Array>
permutation_matrix_view<detail::view_t<Array>> make_permutation_matrix_view(std::size_t order,
                                                                            Array&& permutation) {
  return {order, permutation};
}

/// A view of a permutation matrix or view. That of a `const` one is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_permutation_matrix_view(Matrix&& P) {
  return P;
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
