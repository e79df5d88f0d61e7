// One method's try at one right-hand side. It iterates, judges the true residual with and without
// the rows' scales, and solves for corrections while those help.
#pragma once

#include <cusp/solver/detail/system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The residual may be this many times the tolerance once its rows are scaled. Rough coefficients
// alone, as a reservoir has, make it over 10 times.
constexpr double room_for_scaled_rows = 100;

// The squares of norms, each relative to that of b.
struct residual_squares {
  double plain = 0, scaled = 0;
  double plain_terms = 0, scaled_terms = 0;  // Of |A| |x|, roughly, which bounds rounding errors.

  CUSP_HOST_DEVICE residual_squares operator+(const residual_squares& other) const {
    return {plain + other.plain, scaled + other.scaled, plain_terms + other.plain_terms,
            scaled_terms + other.scaled_terms};
  }
};

struct measure_residual_step {
  double b_norm, scaled_b_norm;

  template <class V>
  CUSP_HOST_DEVICE residual_squares operator()(const V& r, const V& x, double row_norm) const {
    const auto square = [](double value) { return value * value; };
    const double size = cusp::abs(r);
    return {square(size / b_norm), row_norm == 0 ? 0 : square(size / row_norm / scaled_b_norm),
            square(cusp::abs(x) * row_norm / b_norm), square(cusp::abs(x) / scaled_b_norm)};
  }
};

// The rounding errors of huge rows would otherwise be all that a correction sees.
struct drop_rounding_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& x, double row_norm, V& r) const {
    if (cusp::abs(r) <= rounding_noise<real_t<V>>() * row_norm * cusp::abs(x)) r = V{};
  }
};

// A Jacobi sweep over the fixed rows.
template <class I, class V>
struct solve_fixed_row_step {
  raw_rows<I, V> A;
  std::size_t first_own;
  const V *b, *x;

  CUSP_HOST_DEVICE void operator()(std::size_t row, const row_traits& traits, V& next) const {
    const std::size_t middle = first_own + row;
    next = x[middle];
    if (traits.kind != equation_kind::fixed) return;
    V rest = b[row];
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      if (static_cast<std::size_t>(A.columns[k]) != middle) rest -= A.values[k] * x[A.columns[k]];
    }
    next = rest / entry_at(A, row, middle);
  }
};

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class attempt_run {
  using set_up_type = typename Examined::set_up_type;
  using Real = real_t<V>;
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

 public:
  // b_norm is the norm of b, and is finite and not zero.
  attempt_run(const context_in<Space>& context, const Examined& matrix,
              const solver_options& options, range<const V*> b, double b_norm, range<V*> x)
      : context_(context),
        exec_(policy_of(context)),
        matrix_(matrix),
        options_(options),
        b_(b),
        x_(x),
        b_norm_(b_norm),
        tolerance_(larger(*options.tolerance + options.absolute_tolerance / b_norm, 1e-100)),
        is_square_(matrix.facts.rows == matrix.facts.columns),
        scales_(options.scale_rows && is_square_ && !matrix.facts.has_even_rows()) {}

  void run(const set_up_type& set_up, solver_attempt& result) {
    const matrix_facts& facts = matrix_.facts;
    if (is_square_ && facts.count(equation_kind::fixed) != 0 && facts.coupled() != 0)
      solve_fixed_rows();
    solver_status ending = solver_status::converged;
    if (!facts.has_null_space && set_up.choice.method != method_kind::direct)
      ending = iterate(set_up, b_, b_norm_, tolerance_, x_, result);
    if (scales_ || facts.has_null_space || !(true_residual_ <= tolerance_)) measure();
    for (double before = HUGE_VAL; excess() > 1 && excess() < before / 2 && has_met(ending);) {
      before = excess();
      ending = correct(set_up, result);
      measure();
    }
    result.relative_residual = true_residual_;
    if (scales_) result.scaled_residual = std::sqrt(squares_.scaled);
    result.status = verdict(ending);
  }

  // Whether the residual is no more than rounding explains, so that no method could lower it much.
  bool is_at_rounding_level() const {
    return squares_.plain < 1 && std::sqrt(squares_.plain / squares_.plain_terms) < 10 * epsilon;
  }

  double removed_from_b() const { return removed_; }

 private:
  static bool has_met(solver_status ending) {
    return ending == solver_status::converged || ending == solver_status::precision_limit;
  }

  // `ending` is how the method's last call ended.
  solver_status verdict(solver_status ending) const {
    if (!is_finite(true_residual_)) return solver_status::not_finite;
    if (excess() > 1) return has_met(ending) ? solver_status::precision_limit : ending;
    return true_residual_ <= tolerance_ ? solver_status::converged : solver_status::least_squares;
  }

  // What is left of the tolerance for the part of the residual that can be lowered.
  double plain_target() const {
    if (removed_ > 0.99 * tolerance_) return tolerance_;
    return std::sqrt((tolerance_ - removed_) * (tolerance_ + removed_));
  }

  double plain_excess() const {
    const double residual = is_measured_ ? std::sqrt(squares_.plain) : true_residual_;
    return residual == 0 ? 0 : residual / plain_target();
  }

  double scaled_excess() const {
    if (!scales_ || squares_.scaled == 0) return 0;
    return std::sqrt(squares_.scaled) / larger(room_for_scaled_rows * tolerance_,
                                               10 * epsilon * std::sqrt(squares_.scaled_terms));
  }

  // The factor by which the residual is too large.
  double excess() const { return larger(plain_excess(), scaled_excess()); }

  // Boundary values go in first. That leaves a system whose other rows set the residual's size, and
  // on which CG works even if the boundary's columns were left in.
  void solve_fixed_rows() {
    const auto next = make_scratch<V>(context_, x_.size());
    const auto known = matrix_.with_ghosts(context_, {x_.first, x_.size()});
    for_each_element(context_,
                     solve_fixed_row_step<typename Examined::matrix_type::index_type, V>{
                         rows_of(matrix_.own_rows()), matrix_.first_own(), b_.first,
                         known.size() != 0 ? known.data() : x_.first},
                     reads(positions(x_.size())), reads(matrix_.rows.traits), writes(next));
    copy_elements(context_, next, x_);
  }

  // Leaves in r_ the part of b - A x that lies in the matrix's range.
  void measure() {
    matrix_.null_space.remove_from(context_, x_);
    if (!std::exchange(is_measured_, true)) r_ = make_scratch<V>(context_, b_.size());
    matrix_.multiply(context_, {x_.first, x_.size()}, prefix(r_, r_.size()));
    blas::axpby(exec_, b_, r_, r_, V(1), V(-1));
    if (matrix_.outside_range || !is_square_) true_residual_ = norm_of(r_) / b_norm_;
    if (!is_square_) {
      squares_.plain = true_residual_ * true_residual_;
      return;
    }
    if (matrix_.outside_range) remove_outside_range();
    if (scaled_b_norm_ == 0) scaled_b_norm_ = scales_ ? scaled_b_norm() : 1;
    squares_ = matrix_.sum(sum_elements(context_, measure_residual_step{b_norm_, scaled_b_norm_},
                                        reads(r_), reads(x_), reads(matrix_.rows.norms)));
    if (!matrix_.outside_range) true_residual_ = std::sqrt(squares_.plain);
  }

  template <class Vector>
  double norm_of(const Vector& v) const {
    return matrix_.norm(context_, {raw_cbegin(v), v.size()});
  }

  double scaled_b_norm() const {
    return norm_of(divided_by_norms(context_, b_, raw_cbegin(matrix_.rows.norms)));
  }

  void remove_outside_range() {
    const auto outside = scratch_copy<V>(context_, r_);
    matrix_.outside_range->remove_from(context_, prefix(r_, r_.size()));
    blas::axpy(exec_, r_, outside, V(-1));
    removed_ = norm_of(outside) / b_norm_;
  }

  // Solves A e = r as far as the tolerance needs, and adds e to x.
  solver_status correct(const set_up_type& set_up, solver_attempt& result) {
    if (plain_excess() <= 1) {
      for_each_element(context_, drop_rounding_step{}, reads(x_), reads(matrix_.rows.norms),
                       updates(r_));
    }
    // Once more, since the rounding errors of a large part outside the range may exceed the target.
    if (matrix_.outside_range) matrix_.outside_range->remove_from(context_, prefix(r_, r_.size()));
    const range<const V*> r{r_.data(), r_.size()};
    const auto change = filled(context_, x_.size(), V{});
    solver_status ending = solver_status::converged;
    if (set_up.choice.method == method_kind::direct) {
      if (result.iterations == *options_.max_iterations) return solver_status::iteration_limit;
      if constexpr (Examined::is_whole) set_up.M(exec_, r, change);
      ++result.iterations;
    } else {
      // A scaled residual that must fall aims at the tolerance itself. A later correction aims a
      // little lower, since the one before has missed.
      const bool is_first = result.iterations == 0;
      const bool aims_scaled = is_first || scaled_excess() > 1;
      const double needed =
          larger(plain_excess(), aims_scaled ? room_for_scaled_rows * scaled_excess() : 0);
      const double margin = is_first ? 1 : 0.3;
      ending = iterate(set_up, r, norm_of(r), larger(margin / needed, epsilon * epsilon),
                       prefix(change, change.size()), result);
    }
    blas::axpy(exec_, change, x_, V(1));
    return ending;
  }

  // Lowers the residual to `share` of the norm of `right`.
  solver_status iterate(const set_up_type& set_up, range<const V*> right, double right_norm,
                        double share, range<V*> solution, solver_attempt& result) {
    // The relative tolerance also says when LSQR takes a matrix for singular, and a loose one would
    // call a solvable system's residual the least there is.
    const bool tests_singularity = set_up.choice.method == method_kind::lsqr && is_square_;
    const double relative = tests_singularity ? smaller(share, larger(1e-8, 10 * epsilon)) : share;
    monitor<V> monitor(exec_, range<const V*>{}, *options_.max_iterations - result.iterations,
                       static_cast<Real>(relative),
                       static_cast<Real>((share - relative) * right_norm));
    progress_watch watch(set_up.choice, options_.restart, share * right_norm);
    bool is_given_up = false;
    monitor.on_progress([&](std::size_t iteration, double norm) {
      result.history.emplace_back(result.iterations + iteration, norm / b_norm_);
      if (options_.on_progress) options_.on_progress(result.iterations + iteration, norm / b_norm_);
      if (iteration >= monitor.iteration_limit() || !watch.is_hopeless(iteration, norm)) return;
      is_given_up = true;
      monitor.stop();
    });
    monitor.use_unit_norm();  // So that it takes its tolerance from the method's right-hand side.
    matrix_.iterate(context_, set_up, options_.restart, solution, right, monitor);
    result.iterations += monitor.iteration_count();
    true_residual_ = monitor.true_residual_norm() / b_norm_;
    return is_given_up ? solver_status::stagnation : monitor.status();
  }

  context_in<Space> context_;
  context_policy<context_in<Space>> exec_;
  const Examined& matrix_;
  const solver_options& options_;
  range<const V*> b_;
  range<V*> x_;
  double b_norm_;
  double tolerance_;  // It is never 0, so that it can divide.
  bool is_square_, scales_;
  bool is_measured_ = false;
  double scaled_b_norm_ = 0;
  double true_residual_ = HUGE_VAL;  // Like the next two, it is relative to b.
  double removed_ = 0;
  residual_squares squares_;
  scratch<V, context_in<Space>> r_;
};

CUSP_NAMESPACE_END
