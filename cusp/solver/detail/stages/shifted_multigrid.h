// Shifted multigrid, for Helmholtz's equation.
#pragma once

#include <cusp/precond/shifted_multigrid.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::shifted_multigrid_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return hold_as_stage<I>(precond::shifted_multigrid<V, Space, I>(in.exec, in.A));
  }
};
