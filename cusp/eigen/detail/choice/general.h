// The eigenpairs of any pencil, by Krylov-Schur on M^-1 K or on the inverse of K - shift M.
#pragma once

#include <cusp/eigen/detail/choice/general_operator.h>
#include <cusp/eigen/detail/choice/results.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class general_choice {
  using Context = context_in<Space>;
  using Z = complex<double>;
  using part = eigen::part;

 public:
  explicit general_choice(eigenproblem<I, V, Space>& problem)
      : problem_(problem),
        options_(problem.options),
        context_(problem.context),
        operators_({eigen_name, context_, problem.order()}, complex_map(context_, problem.K.map),
                   complex_map(context_, problem.M.map)),
        target_(options_.shift.value_or(0), options_.imaginary_shift),
        inverts_(needs_shift(options_.which) ||
                 (is_by_imaginary_part(options_.which) && (options_.shift || target_ != Z{}))) {
    operators_.epsilon = problem.operators.epsilon;
    check();
  }

  eigenpairs<Z, Context> run() {
    try {
      inverts_ ? op_.invert_at(target_) : op_.take_standard_form();
      problem_.report.status = search();
    } catch (const inner_solve_failure& failure) {
      problem_.report.reason = failure.cause;
      problem_.report.status = solver_status::breakdown;
    }
    if (problem_.report.status == solver_status::not_finite)
      return eigenpairs<Z, Context>::not_finite(context_, problem_.order(), options_.count);
    pairs_.vectors.length = problem_.order();
    problem_.report.tolerance = tolerance_.held();
    return std::move(pairs_);
  }

 private:
  void check() const {
    using method = eigen::method_kind;
    if (options_.which == part::both_ends || options_.which == part::interval ||
        options_.skip_zero || problem_.hints.null_space.columns != 0 ||
        problem_.hints.gradient.columns != 0)
      fail(eigen_name, "both ends, an interval and a null space need a Hermitian problem");
    if (options_.method == method::lanczos || options_.method == method::lobpcg)
      fail(eigen_name, "the method ", to_string(options_.method), " needs a Hermitian problem");
    if (options_.method == method::shift_invert && !inverts_)
      fail(eigen_name, "shift_invert needs a shift, unless the problem is Hermitian");
  }

  Z eigenvalue(const Z& theta) const { return inverts_ ? op_.in_use + 1.0 / theta : theta; }

  double rank(const Z& theta) const {
    // A theta of the shift that was asked for, which the one in use may have left.
    const Z z = inverts_ ? theta / (1.0 + theta * (op_.in_use - target_)) : theta;
    if (!is_finite(z)) return -HUGE_VAL;
    const double imaginary = is_complex<V> || target_.imag() != 0 ? z.imag() : std::abs(z.imag());
    switch (options_.which) {
      case part::smallest:
      case part::below:
        return z.real();
      case part::largest:
      case part::above:
        return -z.real();
      case part::smallest_imaginary:
        return imaginary;
      case part::largest_imaginary:
        return -imaginary;
      default:
        return -cusp::abs(inverts_ ? z : z - target_);
    }
  }

  solver_status search() {
    // An unsymmetric value's error is of first order in its residual, so it iterates further.
    schur_goal goal{options_.count,
                    smaller<std::size_t>(options_.count, 2),
                    options_.subspace,
                    std::pow(smaller(*options_.tolerance, 0.1), 1.5),
                    operators_.epsilon,
                    inverts_,
                    [this](const Z& theta) { return rank(theta); }};
    for (int failures = 0, moves = 0;;) {
      const solver_status status = iterate(goal);
      if (status == solver_status::not_finite) return status;
      const bool have_passed = measure();
      if (status != solver_status::converged) return status;
      if (!have_passed && moves++ == 0 && leave_nearest_value()) continue;
      if (!have_passed) {
        if (++failures == 3)
          return tolerance_.settle_for_less() && measure() ? status
                                                           : solver_status::precision_limit;
        goal.tolerance /= 1000;
        op_.refines = true;
      } else if (most_copies() >= goal.width && goal.width < options_.count) {
        goal.width = smaller(2 * goal.width, options_.count);
      } else {
        return status;
      }
    }
  }

  // A repeat starts from the last vectors.
  solver_status iterate(const schur_goal& goal) {
    const bool is_first = pairs_.values.empty();
    if (op_.on_own && (is_first || !is_complex<V>)) {
      const auto& space = problem_.operators;
      auto guesses = columns_of("the guess", space, problem_.hints.guess);
      if constexpr (!is_complex<V>) {
        if (!is_first) guesses = space.make_block(2 * pairs_.vectors.count);
        for (std::size_t j = 0; j < pairs_.vectors.count; ++j) {
          for_each_element(context_, split_parts_step{}, reads(pairs_.vectors[j]),
                           writes(guesses[2 * j]), writes(guesses[2 * j + 1]));
        }
      }
      const solver_status status = iterate_in(space, op_.on_own, goal, guesses);
      if (status != solver_status::breakdown) return status;
      op_.on_own = {};
    }
    return iterate_in<Z>(operators_, op_.on_complex, goal, pairs_.vectors);
  }

  template <class T>
  solver_status iterate_in(const vector_space<T, Context>& space, const block_map<T>& op,
                           const schur_goal& goal, const vector_block<T>& guesses) {
    metric_basis<T, Context> start(space, {});
    copy_block(context_, guesses, start.next(guesses.count));
    start.append(guesses.count);
    krylov_schur<T, Context> method;
    const solver_status status =
        method.run(space, op, goal, start.vectors(0, start.size()), problem_.progress);
    if (status == solver_status::breakdown || status == solver_status::not_finite) return status;
    pairs_.vectors = std::move(method.vectors);
    pairs_.values.clear();
    for (const Z& theta : method.thetas) {
      // The rest are the infinite values of a singular M.
      if (inverts_ && cusp::abs(theta) <= 1e-15 * cusp::abs(method.thetas[0]) && problem_.M.map)
        break;
      pairs_.values.push_back(eigenvalue(theta));
    }
    pairs_.vectors.count = pairs_.values.size();
    return status;
  }

  // Takes the true residuals, and returns whether all pass.
  bool measure() {
    const auto accuracy = operators_.measure(pairs_.vectors, pairs_.values);
    bool have_passed = true;
    pairs_.residuals.clear();
    for (std::size_t j = 0; j < accuracy.size(); ++j) {
      pairs_.residuals.push_back(accuracy[j].residual);
      have_passed &= tolerance_.passes(cusp::abs(pairs_.values[j]), accuracy[j]);
    }
    return have_passed;
  }

  // The rounding errors of a value that is very near the shift hide the others.
  bool leave_nearest_value() {
    if (!op_.has_factors() || pairs_.values.empty()) return false;
    double nearest = HUGE_VAL;
    double farthest = 0;
    for (const Z& value : pairs_.values) {
      nearest = smaller(nearest, cusp::abs(value - op_.in_use));
      farthest = larger(farthest, cusp::abs(value - op_.in_use));
    }
    if (!(nearest < 1e-3 * farthest)) return false;
    op_.invert_at(target_ - 0.0137 * farthest);
    return true;
  }

  // As in deflated_searches.h, those of the last value do not count.
  std::size_t most_copies() const {
    const auto& values = pairs_.values;
    std::size_t most = 0;
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double close =
          100 * (pairs_.residuals[j] + operators_.epsilon * operators_.typical_value()) +
          tolerance_.held() * cusp::abs(values[j]);
      const auto is_copy = [&](const Z& other) { return cusp::abs(other - values[j]) <= close; };
      if (!is_copy(values.back()))
        most = larger<std::size_t>(most, std::count_if(values.begin(), values.end(), is_copy));
    }
    return most;
  }

  eigenproblem<I, V, Space>& problem_;
  const eigen::options& options_;
  const Context& context_;
  pencil<Z, Context> operators_;
  eigen_tolerance tolerance_ = problem_.tolerance();
  Z target_;
  bool inverts_;
  general_operator<I, V, Space> op_{problem_, operators_};
  eigenpairs<Z, Context> pairs_;
};

CUSP_NAMESPACE_END
