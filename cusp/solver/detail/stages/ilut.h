// ILUT, as tight as the plan asks.
#pragma once

#include <cusp/precond/ilut.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::ilut_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    const precond::ilut_options& given = in.options.ilut;
    const double tightening = in.choice.ilut_tightening;
    // Fill that the user did not ask for stays within a few gigabytes.
    const double most_fill = larger(given.fill, 2e8 / static_cast<double>(in.A.num_entries));
    const precond::ilut_options options{
        given.drop_tolerance / tightening,
        smaller(given.fill * std::pow(tightening, 0.25), most_fill)};
    return hold_as_stage<I>(precond::ilut<V, Space>(in.exec, in.A, options));
  }
};
