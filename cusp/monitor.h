/// \file
/// The stopping rule and record of an iterative solve.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/krylov/detail/row_scaling.h>
#include <cusp/solver_status.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)
struct monitor_access;
CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Stops a solver when ||b - A x|| <= absolute + relative * ||b||, or at an iteration limit, and
/// keeps what happened. A monitor that is used again keeps counting, but follows the new b.
///
/// A monitor of your own needs only `bool finished(r)` and a prefix `++`.
/// \snippet read_and_solve.cpp monitor
template <class ValueType>
class monitor {
 public:
  using Real = typename norm_type<ValueType>::type;  ///< The type of norms and tolerances.

  /// The type in which norms are taken in, so that a `float` monitor can judge a `double` solve.
  using Wide = std::common_type_t<Real, double>;

  array1d<Real, host_memory> residuals;  ///< The residual norm at every check so far.

  /// A monitor for the right-hand side `b`. A verbose one reports each check on `std::cout`.
  /// \throws invalid_input_exception if a tolerance is negative or NaN.
  template <class Vector,
            std::enable_if_t<detail::is_array<Vector> || detail::is_distributed<Vector>, int> = 0>
  monitor(const Vector& b, std::size_t iteration_limit = 500, Real relative_tolerance = Real(1e-5),
          Real absolute_tolerance = 0, bool verbose = false)
      : monitor(detail::default_policy<Vector>{}, b, iteration_limit, relative_tolerance,
                absolute_tolerance, verbose) {}

  /// A monitor that takes the norm of `b` under a policy.
  template <class Policy, class Vector>
  monitor(const any_policy<Policy>& exec, const Vector& b, std::size_t iteration_limit = 500,
          Real relative_tolerance = Real(1e-5), Real absolute_tolerance = 0, bool verbose = false)
      : relative_tolerance_(relative_tolerance),
        absolute_tolerance_(absolute_tolerance),
        iteration_limit_(iteration_limit),
        verbose_(verbose) {
    set_b_norm(blas::nrm2(exec, b));
    if (!(relative_tolerance >= 0) || !(absolute_tolerance >= 0)) {
      detail::fail("cusp::monitor", "tolerances cannot be negative or NaN, but are ",
                   relative_tolerance, " (relative) and ", absolute_tolerance, " (absolute)");
    }
    if (verbose) print_heading();
  }

  /// Records the norm of the residual `r`, and says whether to stop.
  template <class Vector>
  bool finished(const Vector& r) {
    return monitor::finished(detail::default_policy<Vector>{}, r);
  }

  /// `finished` under a policy.
  template <class Policy, class Vector>
  bool finished(const any_policy<Policy>& exec, const Vector& r) {
    // GMRES shows only a norm here, and its residuals to see_residual.
    if (r.size() != 1) see_residual(exec, r);
    return record(blas::nrm2(exec, r));
  }

  /// Makes the tolerance hold for the scaled system too, in which each row is divided by the sum of
  /// its moduli in the sparse matrix A. Without that, a few huge rows, such as those of a penalty,
  /// hide the error in all the others. A solver then waits for the GPU in every iteration.
  /// \snippet recipes.cpp scale_rows
  template <class Policy, class Matrix, class Vector>
  void scale_rows(const any_policy<Policy>& exec, const Matrix& A, const Vector& b) {
    detail::row_scaling rows(exec, A);
    scaled_.b = rows.norm_of(exec, b);
    rows_ = std::move(rows);
  }

  /// `scale_rows` with no policy: it runs where the operands are.
  template <class Matrix, class Vector>
  void scale_rows(const Matrix& A, const Vector& b) {
    scale_rows(detail::default_policy<Matrix, Vector>{}, A, b);
  }

  /// Whether scale_rows was called.
  bool scales_rows() const { return static_cast<bool>(rows_); }

  /// Counts an iteration.
  void operator++() { ++iteration_count_; }

  /// Forgets the count, the norms and the status, and takes a new right-hand side.
  template <class Vector>
  void reset(const Vector& b) {
    set_b_norm(blas::nrm2(b));
    see_right_side(detail::default_policy<Vector>{}, b);
    last_b_norm_.reset();
    forget_verdict();
    iteration_count_ = 0;
    residuals.clear();
  }

  /// How the solve ended. It is `converged` only if the true residual is within 10 times the
  /// tolerance.
  solver_status status() const {
    if (verdict_ != solver_status::running) return verdict_;
    if (!detail::is_finite(wide_residual()) || !detail::is_finite(wide_right_side()))
      return solver_status::not_finite;
    if (converged()) return solver_status::converged;
    return iteration_count_ >= iteration_limit_ ? solver_status::iteration_limit
                                                : solver_status::running;
  }

  /// Whether the last recorded norm meets the tolerance, and the true residual bears that out.
  ///
  /// It forgives more than status() does, for `float` programs that ask a little too much: a true
  /// residual of up to 100 times the tolerance, if that is also under a thousandth of ||b||.
  bool converged() const {
    if (verdict_ == solver_status::not_finite || !has_recorded_enough()) return false;
    return verdict_ != solver_status::precision_limit ||
           (is_truly_within(forgiven) && true_norm_ <= wide_right_side() / 1000);
  }

  /// The last recorded norm, which a solver updates by a recurrence.
  Real residual_norm() const { return r_norm; }
  /// The norm of b - A x, computed once when the solver returned; NaN before that.
  Real true_residual_norm() const { return static_cast<Real>(true_norm_); }
  /// The last residual's norm over that of b, with the rows scaled; NaN without scale_rows. Once a
  /// solver has returned, it is that of the true residual.
  Real scaled_relative_residual() const {
    return static_cast<Real>(scaled_.last == 0 ? 0 : scaled_.last / scaled_.b);
  }
  /// absolute_tolerance() + relative_tolerance() * ||b||.
  Real tolerance() const { return absolute_tolerance_ + relative_tolerance_ * b_norm; }
  /// The part of the tolerance that scales with b.
  Real relative_tolerance() const { return relative_tolerance_; }
  /// The part of the tolerance that does not.
  Real absolute_tolerance() const { return absolute_tolerance_; }
  /// The iterations so far.
  std::size_t iteration_count() const { return iteration_count_; }
  /// The count at which a solver stops.
  std::size_t iteration_limit() const { return iteration_limit_; }
  /// Lowers the limit to the count so far. From on_progress, that ends the solve.
  void stop() { iteration_limit_ = iteration_count_; }
  /// Turns the report of each check on or off.
  void set_verbose(bool verbose = true) { verbose_ = verbose; }
  /// Whether each check is reported.
  bool is_verbose() const { return verbose_; }

  /// Calls `progress(iteration_count, norm)` at every check. This keeps a solver on its fast path,
  /// where the calls come in bursts, after their iterations have run.
  void on_progress(std::function<void(std::size_t, Real)> progress) {
    progress_ = std::move(progress);
  }

  /// The last norm over the one before; NaN with fewer than two.
  Real immediate_rate() const {
    return residuals.size() < 2 ? not_computed : residuals.back() / residuals[residuals.size() - 2];
  }

  /// (last norm / first norm)^(1 / the number of norms); NaN with none.
  Real geometric_rate() const {
    if (residuals.empty()) return not_computed;
    return std::pow(residuals.back() / residuals.front(), 1 / static_cast<Real>(residuals.size()));
  }

  /// The mean ratio of a norm to the one before; NaN with fewer than two.
  Real average_rate() const {
    if (residuals.size() < 2) return not_computed;
    Real sum = 0;
    for (std::size_t i = 1; i < residuals.size(); ++i) sum += residuals[i] / residuals[i - 1];
    return sum / static_cast<Real>(residuals.size() - 1);
  }

  /// Summarises the solve on `std::cout`.
  /// \throws runtime_exception if iterations have been counted but the solve has not ended.
  void print() const {
    if (iteration_count_ == 0) {
      std::cout << "Monitor configured with " << tolerance() << " tolerance and iteration limit "
                << iteration_limit_ << std::endl;
      return;
    }
    if (status() == solver_status::running) {
      detail::fail<runtime_exception>("cusp::monitor::print", "the solve has not ended");
    }
    if (converged()) {
      std::cout << "Solver converged to " << tolerance() << " tolerance";
    } else if (status() == solver_status::iteration_limit) {
      std::cout << "Solver reached iteration limit " << iteration_limit_ << " before converging";
    } else {
      std::cout << "Solver stopped (" << status() << ", true residual " << true_norm_
                << ") before converging";
    }
    std::cout << " to (" << r_norm << " final residual)\n"
              << "Ran " << iteration_count_ << " iterations with a final residual of " << r_norm
              << "\ngeometric convergence factor : " << geometric_rate()
              << "\nimmediate convergence factor : " << immediate_rate()
              << "\naverage convergence factor   : " << average_rate() << std::endl;
  }

 protected:
  /// \name State
  /// Subclasses that were written for CUSP use these names.
  /// \{
  Real r_norm = std::numeric_limits<Real>::max();
  Real b_norm = 0;
  Real relative_tolerance_;
  Real absolute_tolerance_;
  std::size_t iteration_limit_;
  std::size_t iteration_count_ = 0;
  /// \}

 private:
  friend struct detail::monitor_access;

  // Takes a solver's b before begin, if the rows are scaled.
  template <class Policy, class Vector>
  void see_right_side([[maybe_unused]] const any_policy<Policy>& exec,
                      [[maybe_unused]] const Vector& b) {
    if constexpr (!detail::is_distributed<Vector>) {
      if (rows_) scaled_.b = rows_.norm_of(exec, b);
    }
  }

  // Takes the residual `unit` times `r`, whose norm comes next, if the rows are scaled.
  template <class Policy, class Vector>
  void see_residual([[maybe_unused]] const any_policy<Policy>& exec,
                    [[maybe_unused]] const Vector& r, [[maybe_unused]] Wide unit = 1) {
    if constexpr (!detail::is_distributed<Vector>) {
      if (rows_) scaled_.last = unit * rows_.norm_of(exec, r);
    }
  }

  // Takes a solver's first word: the norms of its b and of its first residual.
  //
  // The tolerance follows this b if it is not the last solve's. In the first solve it stays with
  // the constructor's vector, which may be another on purpose, unless that is over 10 times both
  // norms.
  void begin(Wide given_b_norm, Wide first_residual_norm) {
    const bool is_stale =
        last_b_norm_ ? *last_b_norm_ != given_b_norm
                     : wide_right_side() > far_above * std::max(given_b_norm, first_residual_norm);
    if (is_stale) set_b_norm(given_b_norm);
    last_b_norm_ = given_b_norm;
    forget_verdict();
    is_solving_ = true;
  }

  // Records a residual norm that a solver already has, and says whether to stop.
  bool record(Wide norm) {
    if (std::exchange(owes_ending_, false) && is_within(1, norm) == converged()) print_ending();
    forget_verdict();
    wide_r_norm_ = norm;
    scaled_.recorded = scaled_.last;
    r_norm = static_cast<Real>(norm);
    detail::append_number(residuals, r_norm);
    show_progress(r_norm);
    const bool stop = status() != solver_status::running;
    if (verbose_) print_check(norm, stop);
    return stop;
  }

  // Takes a solver's last word: the norm of b - A x, and `failure` if it could not go on.
  void conclude(Wide true_residual_norm, solver_status failure = solver_status::running) {
    const bool is_unsaid = std::exchange(owes_ending_, false) || status() == solver_status::running;
    is_solving_ = false;
    true_norm_ = true_residual_norm;
    if (!detail::is_finite(true_norm_)) {
      verdict_ = solver_status::not_finite;
    } else if (has_recorded_enough()) {
      verdict_ =
          is_truly_within(far_above) ? solver_status::converged : solver_status::precision_limit;
    } else {
      verdict_ = failure;
    }
    if (verbose_ && is_unsaid) print_ending();
  }

  // Takes the norm of b to be 1, for an eigensolver, which has no b.
  void use_unit_norm() {
    set_b_norm(1);
    last_b_norm_ = 1;
    forget_verdict();
  }

  // Calls the function of on_progress, during long work that comes between two checks.
  void show_progress(Real norm) const {
    if (progress_) progress_(iteration_count_, norm);
  }

  static constexpr Real not_computed = std::numeric_limits<Real>::quiet_NaN();
  static constexpr Real far_above = 10;
  static constexpr Real forgiven = 100;

  // A norm as it was taken, if Real cannot hold it and no subclass has replaced it since.
  static Wide unrounded(Real kept, Wide taken) {
    return !std::isnormal(kept) && static_cast<Real>(taken) == kept ? taken : kept;
  }
  Wide wide_residual() const { return unrounded(r_norm, wide_r_norm_); }
  Wide wide_right_side() const { return unrounded(b_norm, wide_b_norm_); }

  [[gnu::noinline]] bool is_within(Real factor, Wide norm) const {
    if (!detail::is_finite(norm) || !detail::is_finite(wide_right_side())) return false;
    // Where Real holds both norms, solvers test against tolerance() too, and must agree to the bit.
    if (static_cast<Real>(norm) == norm && wide_right_side() == b_norm)
      return norm <= factor * tolerance();
    return norm <= factor * (absolute_tolerance_ + relative_tolerance_ * wide_right_side());
  }

  bool is_scaled_within(Real factor, Wide scaled_norm) const {
    return !rows_ || scaled_norm == 0 ||
           is_within(factor, scaled_norm / scaled_.b * wide_right_side());
  }
  [[gnu::noinline]] bool has_recorded_enough() const {
    return is_within(1, wide_residual()) && is_scaled_within(1, scaled_.recorded);
  }
  [[gnu::noinline]] bool is_truly_within(Real factor) const {
    return is_within(factor, true_norm_) && is_scaled_within(factor, scaled_.last);
  }

  void set_b_norm(Wide norm) {
    wide_b_norm_ = norm;
    b_norm = static_cast<Real>(norm);
  }

  void forget_verdict() {
    r_norm = std::numeric_limits<Real>::max();
    verdict_ = solver_status::running;
    true_norm_ = not_computed;
  }

  [[gnu::cold]] void print_heading() const {
    std::cout << "Solver will continue until residual norm " << relative_tolerance_
              << " or reaching " << iteration_limit_ << " iterations \n"
              << "  Iteration Number  | Residual Norm" << std::endl;
  }

  [[gnu::cold]] void print_check(Wide norm, bool stops) {
    std::cout << detail::concatenate("       ", std::setw(10), iteration_count_, "       ",
                                     std::setw(10), std::scientific, norm)
              << std::endl;
    owes_ending_ = stops && is_solving_;  // The true residual has yet to have its say.
    if (stops && !is_solving_) print_ending();
  }

  [[gnu::cold]] void print_ending() const {
    std::cout << (converged() ? "Successfully converged after " : "Failed to converge after ")
              << iteration_count_ << " iterations." << std::endl;
  }

  bool verbose_;
  solver_status verdict_ = solver_status::running;
  bool is_solving_ = false;
  bool owes_ending_ = false;
  bool reads_x_ = false;  // Whether the function of on_progress does.
  Wide wide_r_norm_ = 0;
  Wide wide_b_norm_ = 0;
  Wide true_norm_ = not_computed;
  std::optional<Wide> last_b_norm_;
  detail::row_scaling rows_;
  detail::scaled_norms<Wide> scaled_;
  std::function<void(std::size_t, Real)> progress_;
};

CUSP_NAMESPACE_END

#include <cusp/legacy/monitors.h>
