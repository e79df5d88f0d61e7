// Bridson's sparse approximate inverse.
#pragma once

#include <cusp/precond/ainv.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::ainv_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return hold_as_stage<I>(
        precond::nonsym_bridson_ainv<V, Space>(in.exec, in.A, V(0.01), -1, true, 5));
  }
};
