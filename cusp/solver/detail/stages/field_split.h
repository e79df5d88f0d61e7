// A field split.
#pragma once

#include <cusp/precond/field_split.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::field_split_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return hold_as_stage<I>(
        precond::field_split<V, Space, I>(in.exec, in.A, in.options.field_split));
  }
};
