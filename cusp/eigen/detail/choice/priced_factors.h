// Whether a Hermitian pencil's factors are worth their price, which is estimated at first and exact
// after their analysis.
#pragma once

#include <cusp/eigen/detail/choice/shifted_factors.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class priced_factors {
 public:
  std::string why_none;  // Empty while they may be had.

  explicit priced_factors(eigenproblem<I, V, Space>& problem) : problem_(problem) {
    if (!problem.has_entries()) why_none = "an operator cannot be factored";
  }

  // The model's seconds for so many factorisations and solves.
  double seconds(double factorizations, double solves) const {
    if (!why_none.empty()) return HUGE_VAL;
    const factor_price price(problem_.facts);
    const double each =
        price.solve / 2 + problem_.product_seconds(problem_.M) + 80 * problem_.vector_seconds();
    return (factors_ ? 0 : price.analysis) + factorizations * price.of_new_values() + solves * each;
  }

  // Whether they cost less than that. It analyses the matrix if they seem to.
  bool cost_less(double factorizations, double solves, double limit) {
    return seconds(factorizations, solves) < limit && get() != nullptr &&
           seconds(factorizations, solves) < limit;
  }

  // They are null if they would pass a limit.
  shifted_factors<I, V, Space>* get() {
    if (!factors_ && why_none.empty()) {
      // At this shift the diagonal is large, and no row is empty by chance.
      const V shift = -0.37 * problem_.operators.typical_value();
      try {
        factors_.emplace(problem_, *problem_.K.entries, problem_.M.entries.get(), shift, true);
      } catch (const runtime_exception& refusal) {
        give_up(refusal);
      }
    }
    return factors_ ? &*factors_ : nullptr;
  }

  void give_up(const runtime_exception& refusal) {
    const std::string text = refusal.what();
    why_none = text.substr(text.find(": ") + 2);
    factors_.reset();
  }

 private:
  eigenproblem<I, V, Space>& problem_;
  std::optional<shifted_factors<I, V, Space>> factors_;
};

CUSP_NAMESPACE_END
