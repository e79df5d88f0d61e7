// What the built-in smoothers multiply each row's residual by.
#pragma once

#include <cusp/multilevel/cycle_options.h>
#include <cusp/precond/amg/detail/operands.h>
#include <cusp/precond/detail/chebyshev_steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr bool uses_spectral_radius(smoother_kind kind) {
  return kind == smoother_kind::jacobi || kind == smoother_kind::chebyshev;
}

// The scalars of sweep k, where `radius` is the spectral radius of D^-1 A.
inline chebyshev_weights sweep_scalars(smoother_kind kind, double radius, std::size_t k) {
  if (kind == smoother_kind::chebyshev) return chebyshev_step_weights(radius / 10, 1.1 * radius, k);
  return {0, kind == smoother_kind::jacobi ? 4 / (3 * radius) : 1};
}

// An eigenvalue of D^-1 A whose error Jacobi's or Chebyshev's sweeps remove entirely.
inline double root_of_sweeps(const cycle_options& options, double radius) {
  const double centre = 1 / sweep_scalars(options.smoother, radius, 0).weight;
  if (options.smoother == smoother_kind::jacobi) return centre;
  const double quarter_turn = std::acos(0.0);
  return centre -
         (1.1 * radius - centre) * std::cos(quarter_turn / static_cast<double>(options.sweeps));
}

// D^-1, except that a decoupled row is solved exactly. Its column may not be empty, as where a
// boundary row was set to the identity, and CG would not bear an error in it.
template <class I, class V>
struct jacobi_weight {
  raw_rows<I, V> A;
  const V* reciprocals;
  real_t<V> root;

  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    return is_decoupled(A, row) ? root * reciprocals[row] : reciprocals[row];
  }
};

// Weights from the sum of a row's moduli, which bounds the spectrum. Fine-coarse relaxation has the
// F-points' weights first and then the C-points', and counts only the entries within a point's set.
template <class I, class V>
struct weigh_by_row_sum {
  raw_rows<I, V> A;
  const V* reciprocals;
  const char* is_coarse;  // Null if all points are relaxed together.
  V* weights;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    using Real = real_t<V>;
    Real others = 0;
    for (auto k = A.rows[row] + lanes.member, last = A.rows[row + 1]; k < last; k += lanes.size) {
      const std::size_t column = A.columns[k];
      if (column != row && (is_coarse == nullptr || is_coarse[column] == is_coarse[row]))
        others += cusp::abs(A.values[k] * reciprocals[row]);
    }
    others = lanes.sum(others);
    if (lanes.member != 0) return;
    // Any factor below 2 converges.
    const V weight = reciprocals[row] * smaller(Real(1), Real(1.7) / (1 + others));
    if (is_coarse == nullptr) {
      weights[row] = weight;
    } else {
      weights[row] = is_coarse[row] != 0 ? V{} : weight;
      weights[A.num_rows + row] = is_coarse[row] != 0 ? weight : V{};
    }
  }
};

template <class Context, class I, class V, class Plan>
void find_smoother_weights(const Context& context, const cycle_options& options,
                           const raw_rows<I, V>& A, const V* reciprocals, Plan& plan) {
  const bool is_split = options.smoother == smoother_kind::fine_coarse && !plan.is_coarse.empty();
  resize_unfilled(plan.weights, A.num_rows * std::size_t{is_split ? 2U : 1U});
  if (uses_spectral_radius(options.smoother)) {
    const auto root = static_cast<real_t<V>>(root_of_sweeps(options, plan.spectral_radius));
    copy_elements(context, tabulated(A.num_rows, jacobi_weight<I, V>{A, reciprocals, root}),
                  plan.weights);
  } else {
    for_each_row(
        context, A,
        weigh_by_row_sum<I, V>{A, reciprocals, is_split ? raw_cbegin(plan.is_coarse) : nullptr,
                               raw_begin(plan.weights)});
  }
}

CUSP_NAMESPACE_END
