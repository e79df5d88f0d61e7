// The factors of a square matrix, or of the augmented system of any other.
#pragma once

#include <cusp/direct_solver/detail/augmented_least_squares.h>
#include <cusp/solver/detail/stages/least_squares.h>

struct cusp::detail::direct_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    direct_options options = in.options.direct;
    options.operation_limit = smaller(options.operation_limit, in.choice.operation_limit);
    if (in.A.num_rows == in.A.num_cols) {
      if (is_on_gpu<in_space<Space>> && options.coordinates.empty())
        options.coordinates = points_of(in);
      return hold_as_stage<I>(direct_solver<V, Space>(in.exec, in.A, options));
    }
    using factors = augmented_least_squares<promoted_t<V, double>, Space>;
    return std::make_shared<least_squares_stage<I, V, Space, factors>>(
        in.A, solver_name, in.exec.context, copy_to_host(in), options);
  }

  // Those of the hints, if they suit this matrix.
  template <class I, class V, class Space>
  static std::vector<std::array<double, 3>> points_of(const stage_input<I, V, Space>& in) {
    const auto& given = in.aids.coordinates;
    if (given.num_rows == 0 || in.A.num_rows % given.num_rows != 0) return {};
    const auto values = fetch_all(in.exec.context, raw_cbegin(given.values), given.values.size());
    if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); }))
      return {};
    std::vector<std::array<double, 3>> points(given.num_rows);
    for (std::size_t node = 0; node < points.size(); ++node) {
      std::copy_n(values.begin() + node * given.pitch, smaller<std::size_t>(3, given.num_cols),
                  points[node].begin());
    }
    return points;
  }
};
