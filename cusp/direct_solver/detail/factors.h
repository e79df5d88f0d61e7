// The numeric factors of a matrix, and the solves with them. Threads may share them.
#pragma once

#include <cusp/direct_solver/detail/analysis.h>
#include <cusp/direct_solver/detail/refinement.h>
#include <cusp/iterator/random_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class factor_health : std::uint8_t { regular, singular, unstable };

// Which of A, its transpose, its conjugate and its adjoint a solve is with.
struct operand_form {
  bool is_transposed = false;
  bool is_conjugated = false;
};

template <class T>
struct scale_columns {
  T* x;
  const double* scales;
  std::size_t order;
  bool conjugates;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    x[k] = (conjugates ? cusp::conj(x[k]) : x[k]) * scales[k < order ? k : k % order];
  }
};

template <class T>
struct pivot_totals {
  std::size_t negative = 0;
  std::size_t pairs = 0;
  double log_modulus = 0;
  T sign = T(1);

  CUSP_HOST_DEVICE pivot_totals operator+(const pivot_totals& other) const {
    return {negative + other.negative, pairs + other.pairs, log_modulus + other.log_modulus,
            sign * other.sign};
  }
};

template <class T>
struct totals_of_front {
  CUSP_HOST_DEVICE pivot_totals<T> operator()(const front<T>& F) const {
    pivot_totals<T> totals{0, 0, 0, T(F.is_odd ? -1 : 1)};
    for (const pivot<T>* d = F.pivots(); d != F.pivots() + F.eliminated; ++d) {
      if (d->partner == -1) continue;
      const bool is_pair = d->partner == 1;
      const T determinant =
          is_pair ? d[0].value * d[1].value - d[0].beside * d[1].beside : d->value;
      const bool is_negative = real_part(determinant) < 0;
      const std::size_t negative = is_negative ? 1 : is_pair && real_part(d->value) < 0 ? 2 : 0;
      const double modulus = cusp::abs(determinant);
      totals = totals + pivot_totals<T>{negative, is_pair, ::log(modulus), determinant / modulus};
    }
    return totals;
  }
};

struct largest_magnitude {
  template <class T>
  CUSP_HOST_DEVICE two_maxima operator()(const T& x) const {
    return {is_finite(x) ? magnitude(x) : HUGE_VAL};
  }
};

// The next right-hand side of an inverse iteration: a random one, or else from the last solution.
template <class T>
struct next_probe {
  const T* solution;
  double factor;
  bool conjugates;
  T* b;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const T next = solution ? solution[i] * real_t<T>(factor) : from_random_bits<T>(mix_bits(i));
    b[i] = conjugates ? cusp::conj(next) : next;
  }
};

template <class T, class Context>
class direct_factors {
 public:
  std::shared_ptr<const direct_analysis<Context>> analysis;
  scaled_values<T, Context> A;
  factor_health health = factor_health::singular;

  // The matrix has its scales, which this applies.
  direct_factors(const char* function, const Context& context,
                 std::shared_ptr<const direct_analysis<Context>> given,
                 scaled_values<T, Context> matrix, const direct_options& options)
      : analysis(std::move(given)),
        A(std::move(matrix)),
        storage_(context, analysis->budget(function, context, options, analysis->predicted.bytes,
                                           analysis->predicted.operations)),
        fronts_(persistent(context), analysis->tree.fronts.size()) {
    A.apply_scales(context);
    outcome_ = analysis->schedule.factor(context,
                                         factor_job<T, Context>{{all(), pattern(), A.values.data()},
                                                                analysis->tree,
                                                                analysis->kind,
                                                                options.pivot_threshold,
                                                                storage_});
    if (!outcome_.is_singular) health = examine(context);
  }

  const pattern_view& pattern() const { return analysis->pattern->in_context; }

  // Replaces the columns of x, which are adjacent, by their solutions.
  void solve(const Context& context, T* x, std::size_t columns, operand_form form,
             std::size_t steps, double tolerance) const {
    constexpr std::size_t at_once = 32;
    const std::size_t order = pattern().order;
    const double* const scales[] = {A.row_scales.data(), A.column_scales.data()};
    // The transpose of a Hermitian matrix is its conjugate.
    if (analysis->kind == symmetry::hermitian && is_complex<T> && form.is_transposed)
      form = {false, !form.is_conjugated};
    for (std::size_t first = 0; first < columns; first += at_once) {
      const range<T*> group{x + first * order, smaller(at_once, columns - first) * order};
      for_each_index(
          context, group.size(),
          scale_columns<T>{group.first, scales[form.is_transposed], order, form.is_conjugated});
      solve_scaled(context, group, form.is_transposed, steps, tolerance);
      for_each_index(
          context, group.size(),
          scale_columns<T>{group.first, scales[!form.is_transposed], order, form.is_conjugated});
    }
  }

  // Those of the scaled matrix.
  pivot_totals<T> totals(const Context& context) const {
    pivot_totals<T> sum = sum_elements(context, totals_of_front<T>{}, reads(fronts_));
    if (analysis->has_odd_matching) sum.sign = -sum.sign;
    return sum;
  }

  direct_statistics statistics() const {
    direct_statistics result = analysis->predicted;
    result.factor_entries = outcome_.entries;
    result.operations = outcome_.operations;
    result.bytes = storage_.bytes();
    result.largest_front = outcome_.largest_front;
    result.delayed_pivots = outcome_.delays;
    return result;
  }

 private:
  forest<T> all() const { return {analysis->tree_in_context, fronts_.data()}; }

  scaled_system<T, Context> system(const Context& context, bool is_transposed) const {
    return {context, pattern(), A.values.data(), is_transposed};
  }

  void substitute(const Context& context, T* x, int columns, bool is_transposed) const {
    const auto work = make_scratch<T>(context, outcome_.work_size * columns);
    const int first_side = is_transposed && analysis->kind == symmetry::none;
    const std::size_t order = pattern().order;
    analysis->schedule.solve(
        context,
        front_substitution<T>{all(), x, order, work.data(), outcome_.work_size, first_side},
        columns);
  }

  void solve_scaled(const Context& context, range<T*> x, bool is_transposed, std::size_t steps,
                    double tolerance) const {
    const auto b = steps == 0 ? scratch<T, Context>() : scratch_copy<T>(context, x);
    const auto once = [&](T* v, int count) { substitute(context, v, count, is_transposed); };
    const auto columns = static_cast<int>(x.size() / pattern().order);
    once(x.first, columns);
    system(context, is_transposed).refine(b.data(), x.first, columns, steps, tolerance, once);
  }

  // Rounding mostly hides a singular matrix's zero pivot, but a random b is outside its range. If
  // that leaves a doubt, a step of inverse iteration takes the worst b there is.
  factor_health examine(const Context& context) const {
    const std::size_t order = pattern().order;
    const auto b = make_scratch<T>(context, order);
    const auto x = make_scratch<T>(context, order);
    const auto r = make_scratch<T>(context, order);
    double size = 1;
    double residual = 0;
    for (const bool is_first : {true, false}) {
      // The second solve is with the adjoint, which is A itself or else the conjugate of A^T.
      const bool is_transposed = !is_first && analysis->kind != symmetry::hermitian;
      for_each_index(
          context, order,
          next_probe<T>{is_first ? nullptr : x.data(), 1 / size, is_transposed, b.data()});
      copy_elements(context, b, x);
      solve_scaled(context, {x.data(), order}, is_transposed, is_first ? 0 : 10, DBL_EPSILON);
      residual = system(context, is_transposed).residual(b.data(), x.data(), r.data()).second;
      size = sum_elements(context, largest_magnitude{}, reads(x)).first;
      if (size == HUGE_VAL) return factor_health::singular;
      if (is_first && size < 1e9 && residual < 1e-9 * std::sqrt(size))
        return factor_health::regular;
    }
    if (residual > 1e-13 * (size + 1)) return factor_health::unstable;
    return residual + DBL_EPSILON * size > 0.1 ? factor_health::singular : factor_health::regular;
  }

  factor_storage<Context> storage_;
  scratch<front<T>, Context> fronts_;
  factor_outcome outcome_;
};

CUSP_NAMESPACE_END
