// The solve itself, the same for the GPU and the CPU.
#pragma once

#include <cusp/solver.h>

#include "problem.h"

#ifdef CUSP_SOLVE_HAS_MPI
#  include "ranks_solve.h"
#endif

template <class Space, class V>
static cusp::solver_report solve_with(const linear_system& system,
                                      const cusp::solver_options& options) {
  const auto view = [](auto* first, std::size_t size) {
    return cusp::make_array1d_view(first, first + size);
  };
  const auto columns = [&](auto* first, std::size_t rows, std::size_t count) {
    return cusp::make_array2d_view(rows, count, rows, view(first, rows * count),
                                   cusp::column_major());
  };
  const auto A = cusp::make_csr_matrix_view(
      system.rows, system.columns, system.entries, view(system.row_offsets, system.rows + 1),
      view(system.column_indices, system.entries),
      view(static_cast<const V*>(system.values), system.entries));
  const auto* const right = static_cast<const V*>(system.b);
  auto* const left = static_cast<V*>(system.x);
#ifdef CUSP_SOLVE_HAS_MPI
  if (!system.plan.methods.empty()) {
    return solve_on_ranks<Space>(A, view(left, system.rows), view(right, system.rows), system.plan,
                                 options);
  }
#endif
  using vectors = cusp::array2d<V, Space, cusp::column_major>;
  auto result = columns(left, system.columns, system.right_hand_sides);
  vectors x = result;
  const vectors b = columns(right, system.rows, system.right_hand_sides);
  cusp::solver_hints<V, Space> hints;
  hints.coordinates = columns(system.coordinates, system.nodes, system.dimensions);
  cusp::solver_report report = cusp::solve(A, x, b, options, hints);
  cusp::copy(x, result);
  return report;
}

template <class Space>
static cusp::solver_report solve_in(const linear_system& system,
                                    const cusp::solver_options& options) {
  return system.is_complex ? solve_with<Space, cusp::complex<double>>(system, options)
                           : solve_with<Space, double>(system, options);
}
