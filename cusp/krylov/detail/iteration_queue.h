// Queues a solver's iterations ahead of their results, and then tells the monitor of each in order.
#pragma once

#include <cusp/krylov/detail/solver_traits.h>

#include <algorithm>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The iterations of one Krylov space.
template <class State>
struct iteration_queue {
  std::size_t queued = 0;
  std::size_t reported = 0;       // Those that the monitor has been told of.
  std::size_t batch_end = 0;      // The host waits for the results once this many are queued.
  typename State::real peak = 0;  // The largest residual norm that was reported.

  // Waiting stalls the GPU, and queuing too far wastes launches; half the iterations so far keeps
  // both small. A resident kernel ends with the solve by itself.
  template <class Monitor>
  std::size_t next_batch(const Monitor& monitor, bool is_resident) const {
    const std::size_t left = monitor.iteration_limit() - monitor.iteration_count() +
                             (State::checks == checks::before_counting ? 1 : 0);
    if (is_resident) return smaller(left, State::most_queued);
    const std::size_t wanted = smaller(left, std::clamp<std::size_t>(queued / 2, 2, 32));
    return queued < iterations_before_encoding
               ? smaller(wanted, iterations_before_encoding - queued)
               : wanted;
  }

  // A batch for costly iterations: two thirds of those that the best rate so far would need. It
  // ends at the `milestone`.
  template <class Monitor>
  std::size_t surely_needed(const Monitor& monitor, std::size_t milestone) const {
    if (queued < 2) return 1;
    const auto* const last = raw_cbegin(monitor.residuals) + monitor.residuals.size() - 1;
    const std::size_t checks_each = State::checks == checks::halfway_too ? 2 : 1;
    const auto gain_over = [&](std::size_t iterations) {
      const std::size_t span = smaller(checks_each * iterations, monitor.residuals.size() - 1);
      return std::log(*(last - span) / *last) / static_cast<double>(iterations);
    };
    const double gain = larger(gain_over(1), gain_over(smaller<std::size_t>(queued, 4)));
    const double needed = std::log(*last / monitor.tolerance()) / larger(gain, 0.5);
    std::size_t most = smaller(queued, monitor.iteration_limit() - monitor.iteration_count());
    if (queued < milestone) most = smaller(most, milestone - queued);
    if (!(needed > 3) || most == 0) return 1;
    return smaller(most, static_cast<std::size_t>(smaller(2 * needed / 3, 16.0)));
  }

  // Reports the iterations that have run, and says whether the solve is over. is_finished(norm)
  // asks the monitor, which has yet to see the norms from halfway if `has_halves`.
  template <class Monitor, class Ask>
  bool report(State& state, Monitor& monitor, bool has_halves, Ask is_finished) {
    while (reported < smaller(queued, state.stop_at)) {
      if (has_halves) is_finished(state.halfway_norm(reported));
      if (State::checks != checks::before_counting) ++monitor;
      peak = larger(peak, state.norm(reported));
      if (is_finished(state.norm(reported++))) {
        state.failure = solver_status::running;  // Nothing after this iteration counts.
        return true;
      }
      if (State::checks == checks::before_counting) ++monitor;
    }
    if (has_halves && state.stopped_halfway) is_finished(state.halfway_norm(reported));
    return state.stop_at <= queued;
  }
};

CUSP_NAMESPACE_END
