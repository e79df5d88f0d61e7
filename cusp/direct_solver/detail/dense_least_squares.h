// The shortest least-squares solution for a matrix of any shape and rank, by dense QR on the host.
//
// The rank is that of the equilibrated matrix, so no choice of units changes it. The residual and
// the length that are minimised are those of the matrix as it is.
#pragma once

#include <cusp/direct_solver/detail/householder_qr.h>

#include <cfloat>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class W>
class dense_least_squares {
 public:
  // A is CSR on the host, with no duplicates. `epsilon` is the precision of its entries.
  template <class Csr>
  dense_least_squares(const cpu_context& context, const Csr& A, double epsilon) {
    const double of_factors = 8 * DBL_EPSILON * std::sqrt(1.0 * larger(A.num_rows, A.num_cols));
    const double negligible = larger(of_factors, 2 * epsilon);
    std::vector<std::size_t> places(A.num_cols);
    std::iota(places.begin(), places.end(), 0);
    {
      const auto factor = [&](bool rows_first) {
        scales_ = equilibrate(A, rows_first);
        return householder_qr<W>(context, columns_of(A, places, A.num_cols, true), negligible);
      };
      householder_qr<W> balanced = factor(false);
      // Either order of scaling can hide some of the rank, but neither can add to it.
      if (balanced.rank() < smaller(A.num_rows, A.num_cols)) {
        const scales first = scales_;
        householder_qr<W> other = factor(true);
        if (other.rank() > balanced.rank()) {
          balanced = std::move(other);
        } else {
          scales_ = first;
        }
      }
      for (std::size_t k = 0; k < A.num_cols; ++k) places[balanced.column_at(k)] = k;
      for (std::size_t k = 0; k < balanced.rank(); ++k) basis_.push_back(balanced.column_at(k));
      if (basis_.size() < A.num_cols) shortest_ = {context, dependence(balanced, negligible), 0};
    }
    of_basis_ = {context, columns_of(A, places, basis_.size(), false), 0};
  }

  template <class Context>
  std::vector<W> solve(const Context&, const std::vector<W>& b) const {
    const std::vector<W> y = of_basis_.least_squares(b);
    if (basis_.size() < scales_.columns.size()) return shortest_.least_norm(y);
    std::vector<W> x(y.size());
    for (std::size_t k = 0; k < y.size(); ++k) x[basis_[k]] = y[k] * scales_.columns[basis_[k]];
    return x;
  }

 private:
  struct scales {
    std::vector<double> rows, columns;
  };

  template <class Csr, class Visit>
  static void for_each_entry_of(const Csr& A, Visit visit) {
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (auto k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k)
        visit(i, static_cast<std::size_t>(A.column_indices[k]), A.values[k]);
    }
  }

  // Sinkhorn's scaling, rounded to powers of two so that it is exact.
  template <class Csr>
  static scales equilibrate(const Csr& A, bool rows_first) {
    constexpr int passes = 20;
    scales result{std::vector<double>(A.num_rows, 1), std::vector<double>(A.num_cols, 1)};
    for (int pass = 0; pass < passes; ++pass) {
      const bool takes_rows = rows_first == (pass % 2 == 0);
      std::vector<double>& own = takes_rows ? result.rows : result.columns;
      std::vector<double> norms(own.size());
      for_each_entry_of(A, [&](std::size_t i, std::size_t j, const W& entry) {
        norms[takes_rows ? i : j] += cusp::abs(entry) * result.rows[i] * result.columns[j];
      });
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (std::isnormal(norms[i])) own[i] /= norms[i];
      }
    }
    for (auto* side : {&result.rows, &result.columns}) {
      for (double& scale : *side) scale = std::ldexp(1.0, std::ilogb(scale));
    }
    return result;
  }

  // The scaled columns whose place is before `count`.
  template <class Csr>
  dense_columns<W> columns_of(const Csr& A, const std::vector<std::size_t>& places,
                              std::size_t count, bool scales_rows) const {
    dense_columns<W> dense{A.num_rows, count};
    for_each_entry_of(A, [&](std::size_t i, std::size_t j, const W& entry) {
      if (places[j] < count)
        dense(i, places[j]) = entry * scales_.columns[j] * (scales_rows ? scales_.rows[i] : 1);
    });
    return dense;
  }

  // The adjoint of the matrix that takes any x to the coefficients of the basis's scaled columns.
  // Rounding errors are cleared from it, since the columns' scales could magnify them.
  dense_columns<W> dependence(const householder_qr<W>& balanced, double negligible) const {
    dense_columns<W> adjoint{scales_.columns.size(), basis_.size()};
    for (std::size_t k = 0; k < adjoint.rows; ++k) {
      const std::size_t j = balanced.column_at(k);
      if (k < basis_.size()) {
        adjoint(j, k) = 1 / scales_.columns[j];
        continue;
      }
      const std::vector<W> parts = balanced.combination(k);
      for (std::size_t m = 0; m < parts.size(); ++m) {
        if (cusp::abs(parts[m]) > negligible)
          adjoint(j, m) = cusp::conj(parts[m]) / scales_.columns[j];
      }
    }
    return adjoint;
  }

  scales scales_;
  std::vector<std::size_t> basis_;  // Independent columns that span the range.
  householder_qr<W> of_basis_, shortest_;
};

CUSP_NAMESPACE_END
