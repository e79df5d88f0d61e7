// The two places where a solver's scalars can live, and how its steps run with each.
#pragma once

#include <cusp/krylov/detail/solver_traits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The state is in the vectors' memory, so steps are queued and none waits for the host.
template <class System, class State, class V = typename System::value_type>
class device_steps {
 public:
  State state;  // The host's copy, as of the last fetch().
  std::size_t iteration = 0;

  explicit device_steps(System& system) : system_(system), stored_(system.context, 1) {}

  void fetch() { state = detail::fetch(system_.context, stored_.data()); }
  void store() { system_.context.transfer(stored_.data(), &state, sizeof(State)); }
  State* stored() const { return stored_.data(); }

  // Passes alternate in direction, so that each begins with what the last left in the cache.
  template <class Step, class... Operands>
  void apply(const Operands&... operands) {
    backwards_ = !backwards_;
    for_each_element(system_.context, fused_step<Step, V, State>{stored(), iteration, backwards_},
                     operands...);
  }

  template <class Step>
  fused_epilogue<Step, V, State> epilogue(const V* other, V* y) {
    backwards_ = false;
    return {{stored(), iteration}, other, y, state.gain};
  }

 private:
  System& system_;
  scratch<State, typename System::context_type> stored_;
  bool backwards_ = false;
};

// The state is on the host, where each sum arrives anyway: from MPI, or from the user's BLAS.
template <class System, class State, class V = typename System::value_type>
class host_steps {
 public:
  State state;
  std::size_t iteration = 0;

  explicit host_steps(System& system) : system_(system) {}

  static void fetch() {}
  static void store() {}

  template <class Step, class... Operands>
  void apply(const Operands&... operands) {
    backwards_ = !backwards_;
    run<Step>([&] {
      if constexpr (System::fuses_blas) {
        const hosted_step<fused_step<Step, V, State>> step{with_scalars<Step>()};
        return system_.ranks.run_step(system_.context, step, local_operand(operands)...);
      } else {
        using blas = array_blas<V, std::remove_reference_t<decltype(system_.exec)>>;
        return Step::apply(blas{system_.exec}, state.scalars, operands.array...);
      }
    });
  }

  // y = A x for a distributed matrix, with the step on `other` and y as its epilogue.
  template <class Step>
  void multiply_and_apply(const V* x, V* y, const V* other) {
    backwards_ = false;
    run<Step>([&] {
      const hosted_step<fused_epilogue<Step, V, State>> epilogue{
          {with_scalars<Step>(), other, y, state.gain}};
      return distributed_access::multiply(system_.A, system_.context, system_.ranks, x, y,
                                          epilogue);
    });
  }

 private:
  template <class Step>
  fused_step<Step, V, State> with_scalars() const {
    return {nullptr, iteration, backwards_, state.scalars, {state.scale}};
  }

  // pass() does the step's work on the vectors, and returns its sum if it has one.
  template <class Step, class Pass>
  void run(Pass pass) {
    if (iteration >= state.stop_at) return;
    if constexpr (std::is_void_v<decltype(pass())>) {
      pass();
    } else {
      Step::finish(solver_control<State>{state, state.scalars, iteration}, pass());
    }
  }

  System& system_;
  bool backwards_ = false;
};

CUSP_NAMESPACE_END
