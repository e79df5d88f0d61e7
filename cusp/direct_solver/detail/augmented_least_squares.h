// Least squares for a sparse matrix of full rank that is not square, by an exact factorisation of
//
//   [ alpha I  T ]
//   [ T^H      0 ]
//
// where T is A if that is tall and A^H if it is wide, with its columns scaled. Unlike the normal
// equations, this loses nothing to heavy rows.
//
// With a damping d, alpha is d and the zero block is -d I. That is Tikhonov's regularisation, which
// takes any rank. A square A counts as wide, so that x stays in the range of A^H.
#pragma once

#include <cusp/direct_solver.h>
#include <cusp/graph/detail/matching.h>
#include <cusp/transpose.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct tikhonov_damping {
  double size = 0;     // Relative to the largest entry.
  bool scales = true;  // Scaled rows keep the solutions of A x = b, but weight its least squares.
};

template <class W, class Space>
class augmented_least_squares {
 public:
  augmented_least_squares(const char* function, const context_in<Space>& context,
                          const factor_matrix<W>& A, direct_options options,
                          tikhonov_damping damping = {})
      : is_tall_(A.num_rows > A.num_cols),
        damping_(damping),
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

  // The same factors serve A^H.
  augmented_least_squares adjoint() const {
    augmented_least_squares other = *this;
    other.is_tall_ = !is_tall_;
    return other;
  }

 private:
  factor_matrix<W> joined(const char* function, const factor_matrix<W>& T,
                          const factor_matrix<W>& adjoint) {
    for (std::size_t j = 0; j < scales_.size(); ++j)
      scales_[j] = largest_in_row(adjoint, j, [](int) { return 1.0; });
    if (!damping_.scales)
      scales_.assign(scales_.size(), double{*std::max_element(scales_.begin(), scales_.end())});
    for (double& scale : scales_) scale = scale == 0 ? 1 : std::ldexp(1.0, -std::ilogb(scale));
    const double alpha = damping_.size != 0 ? damping_.size : undamped_alpha(T);
    const std::size_t order = long_side_ + scales_.size();
    // With a std::size_t here, nvcc writes the next call in a form that g++ refuses.
    const auto entries = (damping_.size != 0 ? order : long_side_) + 2 * T.num_entries;
    require_index_range<int>(function, order, order, entries);
    factor_matrix<W> K(order, order, entries);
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
      if (damping_.size != 0) add(long_side_ + j, -damping_.size);
      K.row_offsets[long_side_ + j + 1] = count;
    }
    return K;
  }

  // The condition is best where alpha is near the least singular value.
  double undamped_alpha(const factor_matrix<W>& T) const {
    double alpha = 1;
    for (std::size_t i = 0; i < long_side_; ++i) {
      const double size = largest_in_row(T, i, [&](int j) { return scales_[j]; });
      if (size != 0) alpha = smaller(alpha, size / 100);
    }
    return alpha;
  }

  template <class Scale>
  static double largest_in_row(const factor_matrix<W>& A, std::size_t row, Scale scale) {
    double largest = 0;
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
      largest = larger(largest, cusp::abs(A.values[k]) * scale(A.column_indices[k]));
    return largest;
  }

  bool is_tall_;
  tikhonov_damping damping_;
  std::size_t long_side_;
  std::vector<double> scales_;
  direct_solver<W, Space> factors_;
};

CUSP_NAMESPACE_END
