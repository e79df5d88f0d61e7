// Dense Householder QR on the host. It sorts the rows by size and pivots the columns, which keeps
// it stable whatever the rows' weights (Cox and Higham, 1998).
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/cpu/elements.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// By columns.
template <class W>
struct dense_columns {
  std::size_t rows = 0, columns = 0;
  std::vector<W> values = std::vector<W>(rows * columns);

  W& operator()(std::size_t i, std::size_t j) { return values[j * rows + i]; }
  const W& operator()(std::size_t i, std::size_t j) const { return values[j * rows + i]; }
};

template <class W>
class householder_qr {
 public:
  householder_qr() = default;

  // It stops at the first pivot that is no larger than `negligible` times the first.
  householder_qr(const cpu_context& context, dense_columns<W> A, double negligible)
      : A_(std::move(A)), rows_(A_.rows), columns_(A_.columns) {
    sort_rows();
    std::iota(columns_.begin(), columns_.end(), 0);
    std::vector<double> norms(A_.columns);
    for (std::size_t j = 0; j < A_.columns; ++j) norms[j] = norm_below(0, j);
    for (std::size_t k = 0; k < smaller(A_.rows, A_.columns); ++k) {
      const std::size_t pivot = std::max_element(norms.begin() + k, norms.end()) - norms.begin();
      if (norms[pivot] <= (k == 0 ? 0 : negligible * cusp::abs(A_(0, 0)))) break;
      std::swap_ranges(&A_(0, k), &A_(0, k) + A_.rows, &A_(0, pivot));
      std::swap(columns_[k], columns_[pivot]);
      make_reflector(k, norms[pivot]);
      const std::size_t each = 1 + elements_per_chunk / A_.rows;
      context.for_each_chunk(divide_up(A_.columns - k - 1, each), [&](std::size_t chunk) {
        const std::size_t first = k + 1 + chunk * each;
        for (std::size_t j = first; j < smaller(A_.columns, first + each); ++j) {
          reflect(k, &A_(0, j));
          norms[j] = norm_below(k + 1, j);
        }
      });
    }
  }

  std::size_t rank() const { return weights_.size(); }

  // The column that pivoting has put in place k.
  std::size_t column_at(std::size_t k) const { return columns_[k]; }

  // The column in place k, which is past the rank, as a combination of those before the rank.
  std::vector<W> combination(std::size_t k) const {
    return solve_triangle({&A_(0, k), &A_(0, k) + rank()});
  }

  // A solution of min |b - A x|, with zeros for the columns that are past the rank.
  std::vector<W> least_squares(const std::vector<W>& b) const {
    std::vector<W> y(A_.rows);
    for (std::size_t i = 0; i < A_.rows; ++i) y[i] = b[rows_[i]];
    for (std::size_t k = 0; k < rank(); ++k) reflect(k, y.data());
    y = solve_triangle(std::move(y));
    std::vector<W> x(A_.columns);
    for (std::size_t k = 0; k < rank(); ++k) x[columns_[k]] = y[k];
    return x;
  }

  // The shortest solution of A^H x = b.
  std::vector<W> least_norm(const std::vector<W>& b) const {
    std::vector<W> y(A_.rows);
    for (std::size_t k = 0; k < rank(); ++k) {
      W rest = b[columns_[k]];
      for (std::size_t i = 0; i < k; ++i) rest -= cusp::conj(A_(i, k)) * y[i];
      y[k] = rest / cusp::conj(A_(k, k));
    }
    for (std::size_t k = rank(); k-- != 0;) reflect(k, y.data());
    std::vector<W> x(A_.rows);
    for (std::size_t i = 0; i < A_.rows; ++i) x[rows_[i]] = y[i];
    return x;
  }

 private:
  void sort_rows() {
    std::vector<double> sizes(A_.rows);
    for (std::size_t j = 0; j < A_.columns; ++j) {
      for (std::size_t i = 0; i < A_.rows; ++i) sizes[i] = larger(sizes[i], cusp::abs(A_(i, j)));
    }
    std::iota(rows_.begin(), rows_.end(), 0);
    std::stable_sort(rows_.begin(), rows_.end(),
                     [&](std::size_t a, std::size_t b) { return sizes[a] > sizes[b]; });
    for (std::size_t j = 0; j < A_.columns; ++j) {
      const std::vector<W> column(&A_(0, j), &A_(0, j) + A_.rows);
      for (std::size_t i = 0; i < A_.rows; ++i) A_(i, j) = column[rows_[i]];
    }
  }

  // The second pass is for squares that leave the range of `double`.
  double norm_below(std::size_t first, std::size_t j) const {
    double squares = 0;
    for (std::size_t i = first; i < A_.rows; ++i) squares += squared_modulus(A_(i, j));
    if (squares > 1e-280 && squares < 1e280) return std::sqrt(squares);
    double norm = 0;
    for (std::size_t i = first; i < A_.rows; ++i) norm = std::hypot(norm, cusp::abs(A_(i, j)));
    return norm;
  }

  // The reflector is I - weight v v^H, where v is 1 at the diagonal and is stored below it.
  void make_reflector(std::size_t k, double norm) {
    const double size = cusp::abs(A_(k, k));
    const W phase = size == 0 ? W(1) : A_(k, k) / size;
    const W first = phase * (size + norm);
    for (std::size_t i = k + 1; i < A_.rows; ++i) A_(i, k) /= first;
    A_(k, k) = -phase * norm;
    weights_.push_back((size + norm) / norm);
  }

  void reflect(std::size_t k, W* y) const {
    const W* const v = &A_(0, k);
    W product = y[k];
    for (std::size_t i = k + 1; i < A_.rows; ++i) product += cusp::conj(v[i]) * y[i];
    product *= weights_[k];
    y[k] -= product;
    for (std::size_t i = k + 1; i < A_.rows; ++i) y[i] -= product * v[i];
  }

  std::vector<W> solve_triangle(std::vector<W> y) const {
    for (std::size_t k = rank(); k-- != 0;) {
      y[k] /= A_(k, k);
      for (std::size_t i = 0; i < k; ++i) y[i] -= A_(i, k) * y[k];
    }
    return y;
  }

  dense_columns<W> A_;
  std::vector<std::size_t> rows_, columns_;
  std::vector<double> weights_;
};

CUSP_NAMESPACE_END
