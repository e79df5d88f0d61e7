// The factors of a square matrix, or of the augmented system of any other.
#pragma once

#include <cusp/direct_solver/detail/augmented_least_squares.h>
#include <cusp/solver/detail/stages/least_squares.h>

struct cusp::detail::direct_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    direct_options options = in.options.direct;
    options.operation_limit = smaller(options.operation_limit, in.choice.operation_limit);
    if (in.A.num_rows == in.A.num_cols)
      return hold_as_stage<I>(direct_solver<V, Space>(in.exec, in.A, options));
    using factors = augmented_least_squares<promoted_t<V, double>, Space>;
    return std::make_shared<least_squares_stage<I, V, Space, factors>>(
        in.A, solver_name, in.exec.context, copy_to_host(in), options);
  }
};
