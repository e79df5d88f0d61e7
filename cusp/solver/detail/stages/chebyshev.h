// The Chebyshev polynomial preconditioner.
#pragma once

#include <cusp/precond/chebyshev.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::chebyshev_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return hold_as_stage<I>(precond::chebyshev<V, Space>(in.exec, in.A));
  }
};
