/// \file
/// The dense solver that CUSP's programs name for the last level of a hierarchy.
#pragma once

#include <cusp/array2d.h>
#include <cusp/linear_operator.h>

#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// Solves with a small matrix by LU factors with row exchanges, on the host.
template <class ValueType, class MemorySpace>
class lu_solver : public emptied_by_move<linear_operator<ValueType, MemorySpace>> {
 public:
  /// A solver of order 0, to be assigned to.
  lu_solver() = default;

  /// Factorises a square matrix in any format and space.
  /// \throws runtime_exception if it is singular.
  template <class Matrix, if_matrix<Matrix> = 0>
  lu_solver(const Matrix& A)
      : lu_solver::emptied_by_move(A.num_rows, A.num_cols, A.num_entries),
        lu_(A),
        order_(A.num_rows) {
    require_square("cusp::detail::lu_solver", A);
    const std::size_t n = order_.size();
    std::iota(order_.begin(), order_.end(), 0);
    for (std::size_t c = 0; c < n; ++c) {
      std::size_t best = c;
      for (std::size_t i = c; i < n; ++i)
        best = cusp::abs(lu_(i, c)) > cusp::abs(lu_(best, c)) ? i : best;
      if (lu_(best, c) == ValueType{})
        fail<runtime_exception>("cusp::detail::lu_solver", "the matrix is singular in column ", c);
      if (best != c) {
        std::swap_ranges(&lu_(c, 0), &lu_(c, 0) + n, &lu_(best, 0));
        std::swap(order_[c], order_[best]);
      }
      for (std::size_t i = c + 1; i < n; ++i) {
        const ValueType factor = lu_(i, c) /= lu_(c, c);
        for (std::size_t j = c + 1; j < n; ++j) lu_(i, j) -= factor * lu_(c, j);
      }
    }
  }

  /// x = A^-1 b.
  template <class B, class X>
  void operator()(const B& b, X&& x) const {
    require_same_size("cusp::detail::lu_solver", order_, b);
    const array1d<ValueType, host_memory> right = b;
    array1d<ValueType, host_memory> y(order_.size());
    for (std::size_t i = 0; i < y.size(); ++i) {
      y[i] = right[order_[i]];
      for (std::size_t j = 0; j < i; ++j) y[i] -= lu_(i, j) * y[j];
    }
    for (std::size_t i = y.size(); i-- != 0; y[i] /= lu_(i, i)) {
      for (std::size_t j = i + 1; j < y.size(); ++j) y[i] -= lu_(i, j) * y[j];
    }
    blas::copy(y, x);
  }

 private:
  array2d<ValueType, host_memory> lu_;
  std::vector<std::size_t> order_;
};

CUSP_NAMESPACE_END
