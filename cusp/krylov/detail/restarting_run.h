// A solver_run that begins a new Krylov space after a failure that the matrix is not to blame for:
// numbers that left their type's range, an unlucky shadow residual, or a recurrence that drifted.
#pragma once

#include <cusp/krylov/detail/solver_run.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A monitor need not have an iteration limit, so restarts end once they stop lowering the residual.
template <class Real>
class restart_budget {
 public:
  bool allow(Real residual_norm) {
    constexpr int most_in_vain = 10;
    in_vain_ = residual_norm < least_ ? 0 : in_vain_ + 1;
    least_ = smaller(least_, residual_norm);
    return in_vain_ <= most_in_vain;
  }

 private:
  Real least_ = std::numeric_limits<Real>::infinity();
  int in_vain_ = 0;
};

template <template <class> class Scalars, class... Operands>
class restarting_run : public solver_run<Scalars, Operands...> {
  using base = solver_run<Scalars, Operands...>;
  using Real = typename base::Real;
  using base::options_, base::queue_, base::state_;
  static constexpr bool method_restarts = Scalars<typename base::V>::restarts;

 public:
  using base::base, base::exec;
  using typename base::vector;

  // The first call starts the solve. Each call says whether there is a Krylov space to iterate in.
  template <class B>
  bool attempt(const B& b, vector& r, vector& spare) {
    return attempt(b, r, spare, [&] { return measure_operators(r, spare); });
  }

  // As attempt, where measure() gives the operator_sizes along r.
  template <class B, class Measure>
  bool attempt(const B& b, vector& r, vector& spare, Measure measure) {
    if (!this->has_started_) {
      if (!this->start(b, r, spare)) return false;
      if (!may_underflow(state_.first_norm)) return true;
      rescale(r, state_.first_norm, measure);
      return begin_again(r);
    }
    has_moved_ = has_moved_ || queue_.reported != 0;
    if (has_drifted(b, r, spare)) return restart(b, r, spare);
    const bool broke_down = state_.failure == solver_status::breakdown;
    if (!broke_down && state_.failure != solver_status::not_finite) return false;
    const bool has_advanced = state_.stop_at != 0;
    const bool restarts = method_restarts && broke_down && has_advanced;
    if (!restarts && state_.is_rescaled) return false;
    if (restarts && options_.keeps_residual)
      return restarts_.allow(blas::nrm2(exec, r)) && begin_again(r);
    if (has_moved_ && options_.keeps_residual) return false;
    const Real norm = this->true_residual(b, r, spare);
    if (!is_worth_going_on(r, norm) || (restarts && !restarts_.allow(norm))) return false;
    const bool was_extreme = rescale(r, norm, measure);
    return (restarts || was_extreme || (broke_down && !has_advanced)) && begin_again(r);
  }

  // Begins a new Krylov space at the current x, whatever has ended the last.
  template <class B>
  bool restart(const B& b, vector& r, vector& spare) {
    const Real norm = this->true_residual(b, r, spare);
    if (!is_worth_going_on(r, norm)) return false;
    rescale(r, norm, [&] { return measure_operators(r, spare); });
    return begin_again(r);
  }

 private:
  operator_sizes<Real> measure_operators(const vector& r, vector& spare) {
    this->apply_operator(this->M, r, spare);
    vector image = this->make_vector();
    this->multiply(spare, image);
    return {blas::nrm2(exec, spare), blas::nrm2(exec, image)};
  }

  // Brings r and A M near 1, by powers of two. Returns whether either was far from that.
  // It does nothing if x would then leave its range.
  template <class Measure>
  [[gnu::cold]] bool rescale(vector& r, Real norm, Measure measure) {
    const Real per_unit = reciprocal_power_of_two(norm);
    blas::scal(exec, r, per_unit);
    const operator_sizes<Real> sizes = measure();
    const Real gain = reciprocal_power_of_two(sizes.product);
    state_.is_rescaled = true;
    if (!has_headroom(blas::nrmmax(exec, this->x), per_unit / gain)) {
      blas::scal(exec, r, 1 / per_unit);
      if (base::fuses_blas) state_.scale = per_unit;
      return false;
    }
    state_.gain = gain;
    state_.unit = 1 / per_unit;
    // Half of the preconditioner's scale goes to the norms, and half to the products with it.
    if (base::fuses_blas)
      state_.scale = reciprocal_power_of_two(std::sqrt(std::sqrt(sizes.preconditioner)));
    blas::scal(exec, this->x, per_unit / gain);
    return is_extreme(norm) || is_extreme(sizes.preconditioner) || is_extreme(sizes.product);
  }

  // A residual that has peaked far above its start keeps that peak's rounding error, so it may meet
  // the tolerance where the true one does not. If so, the monitor is shown the true one.
  template <class B>
  bool has_drifted([[maybe_unused]] const B& b, [[maybe_unused]] vector& r,
                   [[maybe_unused]] vector& spare) {
    if constexpr (method_restarts && base::fuses_monitor) {
      if (!options_.keeps_residual && this->monitor.converged() &&
          queue_.peak > 100 * state_.first_norm * state_.unit) {
        const Real norm = this->true_residual(b, r, spare);
        return norm > 10 * state_.tolerance && restarts_.allow(norm) && !this->ask_monitor(r, norm);
      }
    }
    return false;
  }

  bool is_worth_going_on(const vector& r, Real true_norm) {
    if (true_norm == 0 && this->ask_monitor(r, true_norm)) state_.failure = solver_status::running;
    return true_norm != 0 && is_finite(true_norm);
  }

  // Forgets the Krylov space.
  bool begin_again(const vector& r) {
    state_.first_norm = blas::nrm2(exec, r);
    state_.scalars = this->first_scalars;
    state_.stop_at = SIZE_MAX;
    state_.stopped_halfway = false;
    state_.failure = solver_status::running;
    queue_ = {};
    this->steps_.iteration = 0;
    this->steps_.store();
    return true;
  }

  bool has_moved_ = false;
  restart_budget<Real> restarts_;
};

CUSP_NAMESPACE_END
