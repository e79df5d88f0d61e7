// The factored fronts of a scaled matrix, in one precision.
#pragma once

#include <cusp/direct_solver/detail/analysis.h>
#include <cusp/direct_solver/detail/scaling.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct pivot_totals {
  std::size_t negative = 0;
  double log_modulus = 0;
  T sign = T(1);

  CUSP_HOST_DEVICE pivot_totals operator+(const pivot_totals& other) const {
    return {negative + other.negative, log_modulus + other.log_modulus, sign * other.sign};
  }
};

template <class T>
struct totals_of_front {
  using Wide = promoted_t<T, double>;

  CUSP_HOST_DEVICE pivot_totals<Wide> operator()(const front<T>& F) const {
    pivot_totals<Wide> totals{0, 0, Wide(F.is_odd ? -1 : 1)};
    for (const pivot<T>* d = F.pivots(); d != F.pivots() + F.eliminated; ++d) {
      if (d->partner == -1) continue;
      const bool is_pair = d->partner == 1;
      const Wide determinant =
          is_pair ? d[0].value * d[1].value - d[0].beside * d[1].beside : d->value;
      const bool is_negative = real_part(determinant) < 0;
      const std::size_t negative = is_negative ? 1 : is_pair && real_part(d->value) < 0 ? 2 : 0;
      const double modulus = cusp::abs(determinant);
      totals = totals + pivot_totals<Wide>{negative, ::log(modulus), determinant / modulus};
    }
    return totals;
  }
};

template <class T, class Context>
class numeric_fronts {
 public:
  factor_outcome outcome;

  // The analysis must outlive it.
  numeric_fronts(const char* function, const Context& context,
                 const direct_analysis<Context>& analysis, const T* values,
                 const direct_options& options, bool trusts_plan)
      : analysis_(analysis),
        storage_(context, analysis.template budget<T>(function, context, options)),
        fronts_(persistent(context), analysis.tree.fronts.size()) {
    outcome = analysis.schedule.factor(
        context, factor_job<T, Context>{{all(), analysis.pattern->view, values},
                                        analysis.tree,
                                        analysis.kind,
                                        options.pivot_threshold,
                                        storage_,
                                        trusts_plan});
  }

  void substitute(const Context& context, T* x, int columns, bool is_transposed) const {
    const auto work = make_scratch<T>(context, outcome.work_size * columns);
    const int first_side = is_transposed && analysis_.kind == symmetry::none;
    const std::size_t order = analysis_.pattern->view.order;
    analysis_.schedule.solve(
        context, outcome,
        front_substitution<T>{all(), x, order, work.data(), outcome.work_size, first_side},
        columns);
  }

  auto totals(const Context& context) const {
    auto sum = sum_elements(context, totals_of_front<T>{}, reads(fronts_));
    if (analysis_.has_odd_matching) sum.sign = -sum.sign;
    return sum;
  }

  direct_statistics statistics() const {
    direct_statistics result = analysis_.predicted;
    result.precision = is_single<T> ? factor_precision::single : factor_precision::full;
    result.factor_entries = outcome.entries;
    result.operations = outcome.operations;
    result.bytes = storage_.bytes();
    result.largest_front = outcome.largest_front;
    result.delayed_pivots = outcome.delays;
    return result;
  }

 private:
  forest<T> all() const { return {analysis_.tree_in_context, fronts_.data()}; }

  const direct_analysis<Context>& analysis_;
  factor_storage<Context> storage_;
  scratch<front<T>, Context> fronts_;
};

CUSP_NAMESPACE_END
