/// \file
/// The stopping rule and record of an iterative solve.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/solver_status.h>

#include <cmath>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>

CUSP_NAMESPACE_BEGIN

/// Stops a solver when ||b - A x|| <= absolute + relative * ||b||, or at an iteration limit, and
/// keeps what happened. Solvers never reset it: a monitor that is used again keeps counting.
///
/// A monitor of your own needs only `bool finished(r)` and a prefix `++`.
/// \snippet read_and_solve.cpp monitor
template <class ValueType>
class monitor {
 public:
  using Real = typename norm_type<ValueType>::type;  ///< The type of norms and tolerances.

  array1d<Real, host_memory> residuals;  ///< The residual norm at every check so far.

  /// A monitor for the right-hand side `b`. A verbose one reports each check on `std::cout`.
  /// \throws invalid_input_exception if a tolerance is negative or NaN.
  template <class Vector,
            std::enable_if_t<detail::is_array<Vector> || detail::is_distributed<Vector>, int> = 0>
  monitor(const Vector& b, std::size_t iteration_limit = 500, Real relative_tolerance = Real(1e-5),
          Real absolute_tolerance = 0, bool verbose = false)
      : monitor(detail::default_policy<Vector>{}, b, iteration_limit, relative_tolerance,
                absolute_tolerance, verbose) {}

  /// The same, with the norm of `b` taken under a policy.
  template <class Policy, class Vector>
  monitor(const any_policy<Policy>& exec, const Vector& b, std::size_t iteration_limit = 500,
          Real relative_tolerance = Real(1e-5), Real absolute_tolerance = 0, bool verbose = false)
      : b_norm(static_cast<Real>(blas::nrm2(exec, b))),
        relative_tolerance_(relative_tolerance),
        absolute_tolerance_(absolute_tolerance),
        iteration_limit_(iteration_limit),
        verbose_(verbose) {
    if (!(relative_tolerance >= 0) || !(absolute_tolerance >= 0)) {
      detail::fail("cusp::monitor", "tolerances cannot be negative or NaN, but are ",
                   relative_tolerance, " (relative) and ", absolute_tolerance, " (absolute)");
    }
    if (verbose) {
      std::cout << "Solver will continue until residual norm " << relative_tolerance
                << " or reaching " << iteration_limit << " iterations \n"
                << "  Iteration Number  | Residual Norm" << std::endl;
    }
  }

  /// Records the norm of the residual `r`, and says whether to stop.
  template <class Vector>
  bool finished(const Vector& r) {
    return record(static_cast<Real>(blas::nrm2(r)));
  }

  /// The same, under a policy.
  template <class Policy, class Vector>
  bool finished(const any_policy<Policy>& exec, const Vector& r) {
    return record(static_cast<Real>(blas::nrm2(exec, r)));
  }

  /// Records a residual norm that a solver already has, and says whether to stop.
  bool record(Real norm) {
    r_norm = norm;
    residuals.push_back(norm);
    verdict_ = solver_status::running;
    true_norm_ = not_computed;
    if (progress_) progress_(iteration_count_, norm);
    const bool stop = status() != solver_status::running;
    if (verbose_) {
      std::cout << detail::concatenate("       ", std::setw(10), iteration_count_, "       ",
                                       std::setw(10), std::scientific, norm)
                << std::endl;
      if (stop) print_ending();
    }
    return stop;
  }

  /// Takes a solver's last word: the norm of b - A x, and `failure` if it could not go on.
  void conclude(Real true_residual_norm, solver_status failure = solver_status::running) {
    const bool was_running = status() == solver_status::running;
    true_norm_ = true_residual_norm;
    if (!detail::is_finite(true_norm_)) {
      verdict_ = solver_status::not_finite;
    } else if (converged()) {
      verdict_ = true_norm_ > far_above * tolerance() ? solver_status::precision_limit
                                                      : solver_status::converged;
    } else {
      verdict_ = failure;
    }
    if (verbose_ && was_running) print_ending();
  }

  /// Takes the norm of b to be 1, for an eigensolver, which has no b.
  void use_unit_norm() { b_norm = 1; }

  /// Counts an iteration.
  void operator++() { ++iteration_count_; }

  /// Forgets the count, the norms and the status, and takes a new right-hand side.
  template <class Vector>
  void reset(const Vector& b) {
    b_norm = static_cast<Real>(blas::nrm2(b));
    r_norm = std::numeric_limits<Real>::max();
    iteration_count_ = 0;
    verdict_ = solver_status::running;
    true_norm_ = not_computed;
    residuals.clear();
  }

  /// How the solve ended. Unlike converged(), this takes the true residual into account.
  solver_status status() const {
    if (verdict_ != solver_status::running) return verdict_;
    if (!detail::is_finite(r_norm) || !detail::is_finite(b_norm)) return solver_status::not_finite;
    if (converged()) return solver_status::converged;
    return iteration_count_ >= iteration_limit_ ? solver_status::iteration_limit
                                                : solver_status::running;
  }

  /// Whether the last recorded norm meets the tolerance.
  bool converged() const {
    return r_norm <= tolerance() && detail::is_finite(r_norm) && detail::is_finite(b_norm);
  }
  /// The last recorded norm, which a solver updates by a recurrence.
  Real residual_norm() const { return r_norm; }
  /// The norm of b - A x, computed once when the solver returned; NaN before that.
  Real true_residual_norm() const { return true_norm_; }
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
    if (status() == solver_status::converged) {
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
  Real b_norm;
  Real relative_tolerance_;
  Real absolute_tolerance_;
  std::size_t iteration_limit_;
  std::size_t iteration_count_ = 0;
  /// \}

 private:
  static constexpr Real not_computed = std::numeric_limits<Real>::quiet_NaN();
  static constexpr Real far_above = 10;

  void print_ending() const {
    std::cout << (converged() ? "Successfully converged after " : "Failed to converge after ")
              << iteration_count_ << " iterations." << std::endl;
  }

  bool verbose_;
  solver_status verdict_ = solver_status::running;
  Real true_norm_ = not_computed;
  std::function<void(std::size_t, Real)> progress_;
};

CUSP_NAMESPACE_END

#include <cusp/legacy/monitors.h>
