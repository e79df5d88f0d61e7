// IC(0), with the least shift that keeps its pivots positive.
#pragma once

#include <cusp/precond/ic0.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::ic0_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    for (double shift = 0;; shift = larger(1e-3, 4 * shift)) {
      try {
        return hold_as_stage<I>(precond::ic0<V, Space>(in.exec, in.A, shift));
      } catch (const invalid_input_exception&) {
        if (shift > 1) throw;
      }
    }
  }
};
