// The numeric factors of a matrix, and the solves with them. Threads may share them.
#pragma once

#include <cusp/direct_solver/detail/numeric_fronts.h>
#include <cusp/direct_solver/detail/refinement.h>
#include <cusp/iterator/random_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Doubtful factors are ill-conditioned, but usable.
enum class factor_health : std::uint8_t { regular, doubtful, singular, unstable };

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

struct convert_scaled {
  double factor;

  template <class From, class To>
  CUSP_HOST_DEVICE void operator()(const From& from, To& to) const {
    to = static_cast<To>(static_cast<promoted_t<From, double>>(from) * factor);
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

  // The matrix has its scales, which this applies. `earlier` is null, or has the same analysis.
  direct_factors(const char* function, const Context& context,
                 std::shared_ptr<const direct_analysis<Context>> given,
                 scaled_values<T, Context> matrix, const direct_options& options,
                 const direct_factors* earlier)
      : analysis(std::move(given)),
        A(std::move(matrix)),
        function_(function),
        options_{options.memory_limit, options.operation_limit} {
    options_.pivot_threshold = options.pivot_threshold;
    A.apply_scales(context);
    if (analysis->suits_single(options) && (!earlier || earlier->single_)) {
      const auto rounded = scratch_copy<in_single<T>>(context, A.values);
      single_.emplace(function, context, *analysis, rounded.data(), options, trusts_plan(earlier));
      health = factor_health::regular;
      if (!single_->outcome.is_singular && does_single_suffice(context)) return;
      single_.reset();
    }
    full_.emplace(function, context, *analysis, A.values.data(), options, trusts_plan(earlier));
    health = full_->outcome.is_singular ? factor_health::singular : examine(context);
  }

  const pattern_view& pattern() const { return analysis->pattern->view; }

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
  pivot_totals<T> totals(const Context& context) const { return full(context).totals(context); }

  // Factors under which refinement converges have A's inertia.
  std::size_t negative_pivots(const Context& context) const {
    return single_ ? single_->totals(context).negative : totals(context).negative;
  }

  direct_statistics statistics() const {
    return single_ ? single_->statistics() : full_->statistics();
  }

 private:
  static bool trusts_plan(const direct_factors* earlier) {
    return earlier && (earlier->single_ ? earlier->single_->outcome : earlier->full_->outcome)
                          .has_kept_to_plan;
  }

  // Beside fronts in single precision, they are made when they are first needed.
  const numeric_fronts<T, Context>& full(const Context& context) const {
    if (!single_) return *full_;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!full_) full_.emplace(function_, context, *analysis, A.values.data(), options_, false);
    if (full_->outcome.is_singular)
      fail<singular_matrix>(function_, "the matrix is singular to working precision");
    return *full_;
  }

  scaled_system<T, Context> system(const Context& context, bool is_transposed) const {
    return {context, pattern(), A.values.data(), is_transposed};
  }

  // Each column is scaled into the range of a float.
  void substitute_in_single(const Context& context, T* x, int columns, bool is_transposed) const {
    const std::size_t order = pattern().order;
    const auto rounded = make_scratch<in_single<T>>(context, order * columns);
    const auto column = [&](auto* first, int c) { return range{first + c * order, order}; };
    std::vector<int> exponents(columns);
    for (int c = 0; c < columns; ++c) {
      const double size = sum_elements(context, largest_magnitude{}, reads(column(x, c))).first;
      exponents[c] = std::clamp(exponent_of(size), -1022, 1022);
      for_each_element(context, convert_scaled{power_of_two(-exponents[c])}, reads(column(x, c)),
                       writes(column(rounded.data(), c)));
    }
    single_->substitute(context, rounded.data(), columns, is_transposed);
    for (int c = 0; c < columns; ++c) {
      for_each_element(context, convert_scaled{power_of_two(exponents[c])},
                       reads(column(rounded.data(), c)), writes(column(x, c)));
    }
  }

  // Returns the backward error.
  double solve_and_refine(const Context& context, bool in_single_precision, const T* b, range<T*> x,
                          bool is_transposed, std::size_t steps, double tolerance) const {
    const auto once = [&](T* v, int count) {
      in_single_precision ? substitute_in_single(context, v, count, is_transposed)
                          : full(context).substitute(context, v, count, is_transposed);
    };
    const auto columns = static_cast<int>(x.size() / pattern().order);
    once(x.first, columns);
    return system(context, is_transposed).refine(b, x.first, columns, steps, tolerance, once);
  }

  void solve_scaled(const Context& context, range<T*> x, bool is_transposed, std::size_t steps,
                    double tolerance) const {
    const auto b = steps == 0 ? scratch<T, Context>() : scratch_copy<T>(context, x);
    if (single_) {
      const double error =
          solve_and_refine(context, true, b.data(), x, is_transposed, steps, tolerance);
      if (steps < steps_for_single || error <= 2 * tolerance) return;
      copy_elements(context, b, x);
    }
    solve_and_refine(context, false, b.data(), x, is_transposed, steps, tolerance);
  }

  bool does_single_suffice(const Context& context) const {
    const std::size_t order = pattern().order;
    const auto b = make_scratch<T>(context, order);
    for_each_index(context, order, next_probe<T>{nullptr, 1, false, b.data()});
    const auto x = scratch_copy<T>(context, b);
    const double error = solve_and_refine(context, true, b.data(), {x.data(), order}, false,
                                          steps_for_single, refined_error);
    return error <= refined_error &&
           sum_elements(context, largest_magnitude{}, reads(x)).first < 1e9;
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
    return residual + DBL_EPSILON * size > 0.1 ? factor_health::singular : factor_health::doubtful;
  }

  const char* function_;
  direct_options options_;  // Only those that the numeric factorisation reads.
  std::optional<numeric_fronts<in_single<T>, Context>> single_;
  mutable std::optional<numeric_fronts<T, Context>> full_;
  mutable std::mutex mutex_;
};

CUSP_NAMESPACE_END
