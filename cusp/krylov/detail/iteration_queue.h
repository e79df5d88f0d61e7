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
