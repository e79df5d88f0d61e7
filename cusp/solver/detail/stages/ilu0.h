// ILU(0).
#pragma once

#include <cusp/precond/ilu0.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::ilu0_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return hold_as_stage<I>(precond::ilu0<V, Space>(in.exec, in.A));
  }
};
