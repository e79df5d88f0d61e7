// Least squares for a sparse matrix of full rank that is not square, by an exact factorisation of
//
//   [ alpha I  T ]
//   [ T^H      0 ]
//
// where T is A if that is tall and A^H if it is wide, with its columns scaled. Unlike the normal
// equations, this loses nothing to heavy rows.
#pragma once

#include <cusp/direct_solver.h>
#include <cusp/graph/detail/matching.h>
#include <cusp/transpose.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class W, class Space>
class augmented_least_squares {
 public:
  augmented_least_squares(const char* function, const context_in<Space>& context,
                          const factor_matrix<W>& A, direct_options options)
      : is_tall_(A.num_rows > A.num_cols),
        long_side_(larger(A.num_rows, A.num_cols)),
        scales_(smaller(A.num_rows, A.num_cols)) {
    factor_matrix<W> adjoint;
    cusp::adjoint(A, adjoint);
    options.permutation.clear();
    if (options.ordering == ordering_kind::given) options.ordering = ordering_kind::automatic;
    factors_ = {policy_of(context),
                is_tall_ ? joined(function, A, adjoint) : joined(function, adjoint, A), options};
  }

  std::vector<W> solve(const context_in<Space>& context, const std::vector<W>& b) const {
    std::vector<W> both(long_side_ + scales_.size());
    const auto scale_short_side = [&] {
      for (std::size_t j = 0; j < scales_.size(); ++j) both[long_side_ + j] *= scales_[j];
    };
    std::copy(b.begin(), b.end(), both.begin() + (is_tall_ ? 0 : long_side_));
    scale_short_side();
    const auto sent = send_all(context, both);
    factors_(policy_of(context), sent, sent);
    both = fetch_all(context, sent.data(), sent.size());
    scale_short_side();
    const auto middle = both.begin() + long_side_;
    return is_tall_ ? std::vector<W>(middle, both.end()) : std::vector<W>(both.begin(), middle);
  }

 private:
  factor_matrix<W> joined(const char* function, const factor_matrix<W>& T,
                          const factor_matrix<W>& adjoint) {
    for (std::size_t j = 0; j < scales_.size(); ++j) {
      const double size = largest_in_row(adjoint, j, [](int) { return 1.0; });
      scales_[j] = size == 0 ? 1 : std::ldexp(1.0, -std::ilogb(size));
    }
    // The condition is best where alpha is near the least singular value.
    double alpha = 1;
    for (std::size_t i = 0; i < long_side_; ++i) {
      const double size = largest_in_row(T, i, [&](int j) { return scales_[j]; });
      if (size != 0) alpha = smaller(alpha, size / 100);
    }
    const std::size_t order = long_side_ + scales_.size();
    require_index_range<int>(function, order, order, long_side_ + 2 * T.num_entries);
    factor_matrix<W> K(order, order, long_side_ + 2 * T.num_entries);
    int count = 0;
    const auto add = [&](std::size_t column, const W& value) {
      K.column_indices[count] = static_cast<int>(column);
      K.values[count++] = value;
    };
    for (std::size_t i = 0; i < long_side_; ++i) {
      add(i, alpha);
      for (int k = T.row_offsets[i]; k < T.row_offsets[i + 1]; ++k)
        add(long_side_ + T.column_indices[k], T.values[k] * scales_[T.column_indices[k]]);
      K.row_offsets[i + 1] = count;
    }
    for (std::size_t j = 0; j < scales_.size(); ++j) {
      for (int k = adjoint.row_offsets[j]; k < adjoint.row_offsets[j + 1]; ++k)
        add(adjoint.column_indices[k], adjoint.values[k] * scales_[j]);
      K.row_offsets[long_side_ + j + 1] = count;
    }
    return K;
  }

  template <class Scale>
  static double largest_in_row(const factor_matrix<W>& A, std::size_t row, Scale scale) {
    double largest = 0;
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
      largest = larger(largest, cusp::abs(A.values[k]) * scale(A.column_indices[k]));
    return largest;
  }

  bool is_tall_;
  std::size_t long_side_;
  std::vector<double> scales_;
  direct_solver<W, Space> factors_;
};

CUSP_NAMESPACE_END
