// SuperLU's factors of a square matrix, or of the augmented system of any other.
#pragma once

#include <cusp/solver/detail/stages/least_squares.h>

#ifdef CUSP_HAS_SUPERLU
#  include <cusp/direct_solver.h>
#  include <cusp/direct_solver/detail/augmented_least_squares.h>
#endif

struct cusp::detail::direct_factory {
#ifdef CUSP_HAS_SUPERLU
  static constexpr bool is_available = true;

  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    direct_options options = in.options.direct;
    options.operation_limit = smaller(options.operation_limit, in.choice.operation_limit);
    if (in.A.num_rows == in.A.num_cols)
      return hold_as_stage<I>(direct_solver<V, Space>(in.exec, in.A, options));
    using factors = augmented_least_squares<promoted_t<V, double>>;
    return std::make_shared<least_squares_stage<I, V, Space, factors>>(in.A, solver_name,
                                                                       copy_to_host(in), options);
  }
#else
  static constexpr bool is_available = false;

  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>&) {
    fail(solver_name, "the direct method needs SuperLU, and this program was built without it");
  }
#endif
};
