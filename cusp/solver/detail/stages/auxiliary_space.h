// The auxiliary-space preconditioner, from the hints.
#pragma once

#include <cusp/precond/auxiliary_space.h>
#include <cusp/solver/detail/bridge.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::auxiliary_space_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    if (!in.aids.gradient)
      fail(solver_name, "auxiliary_space needs the hints gradient and coordinates");
    return hold_as_stage<I>(precond::auxiliary_space<V, Space, I>(in.exec, in.A, *in.aids.gradient,
                                                                  in.aids.coordinates));
  }
};
