// Hands the system to libcusp, which has the solver for the GPU and the CPU.
#pragma once

#include <cusp/compiled.h>

#include "report.h"
#include "system.h"

struct gpu_search {
  std::string name;  // Empty if there is no usable GPU.
  std::string reason;
};

// The ranks of one machine take its GPUs in turn.
inline gpu_search take_gpu(int local_rank) {
  int count = 0;
  const char* name = nullptr;
  if (cusp_count_gpus(&count) != CUSP_OK || cusp_gpu_name(local_rank % count, &name) != CUSP_OK ||
      cusp_set_device(local_rank % count) != CUSP_OK)
    return {"", cusp_last_error()};
  return {name, ""};
}

inline cusp::solver_attempt attempt_from(const cusp_report& given) {
  const cusp::solver_options named = cusp::parse_solver_options(
      std::string("method=") + given.method + " preconditioner=" + given.preconditioner);
  cusp::solver_attempt attempt{named.method,
                               named.preconditioner,
                               given.reason,
                               given.error,
                               static_cast<cusp::solver_status>(given.status),
                               static_cast<std::size_t>(given.iterations),
                               given.relative_residual,
                               given.scaled_residual,
                               given.setup_seconds,
                               given.solve_seconds,
                               {},
                               given.error_estimate,
                               static_cast<std::size_t>(given.block_size)};
  for (std::int64_t k = 0; k < given.checks; ++k)
    attempt.history.emplace_back(given.history[2 * k], given.history[2 * k + 1]);
  return attempt;
}

inline cusp::solver_report report_from(const cusp_report& given) {
  cusp::solver_report result;
  static_cast<cusp::solver_attempt&>(result) = attempt_from(given);
  result.tolerance = given.tolerance;
  result.error_tolerance = given.error_tolerance;
  result.null_space_dimension = given.null_space_dimension;
  result.removed_from_b = given.removed_from_b;
  for (int number = 0; number < given.attempts; ++number) {
    cusp_report one;
    cusp::compiled::check(cusp_last_attempt(number, &one));
    result.attempts.push_back(attempt_from(one));
  }
  return result;
}

inline std::int64_t count_of(std::size_t size) {
  return static_cast<std::int64_t>(size);
}

template <class V>
cusp_arrays arrays_of(const cusp::csr_matrix<int, V, cusp::host_memory>& A) {
  cusp_arrays described{};
  described.rows = count_of(A.num_rows);
  described.columns = count_of(A.num_cols);
  described.entries = count_of(A.num_entries);
  described.row_indices = A.row_offsets.data();
  described.column_indices = A.column_indices.data();
  described.values = A.values.data();
  described.value_type = std::is_same_v<V, double> ? CUSP_DOUBLE : CUSP_COMPLEX_DOUBLE;
  return described;
}

template <class V>
std::shared_ptr<cusp_matrix> matrix_of(const cusp::csr_matrix<int, V, cusp::host_memory>& A) {
  const cusp_arrays arrays = arrays_of(A);
  cusp_matrix* matrix = nullptr;
  cusp::compiled::check(cusp_matrix_create(&matrix, &arrays));
  return {matrix, cusp_matrix_destroy};
}

template <class Columns>
cusp_dense dense_of(const Columns& A) {
  return {count_of(A.num_rows), count_of(A.num_cols), A.values.data()};
}

template <class V>
cusp_hints hints_of(const loaded_system<V>& system) {
  return {dense_of(system.coordinates), {}, {}, arrays_of(system.gradient.local)};
}

template <class V>
cusp::solver_report solve(loaded_system<V>& system, const std::string& options,
                          const cluster& ranks) {
  using cusp::compiled::check;
  const cusp_arrays arrays = arrays_of(system.rows.local);
  const cusp_hints hints = hints_of(system);
  const V* const b = system.b.values.data();
  V* const x = system.x.values.data();
  cusp_report result;
  if (ranks.size > 1) {
    cusp_solver* solver = nullptr;
    check(cusp_solver_create_distributed(&solver, ranks.communicator, &arrays, options.c_str(),
                                         &hints));
    const std::shared_ptr<cusp_solver> owner(solver, cusp_solver_destroy);
    check(cusp_solver_solve(solver, 1, b, x, &result));
  } else {
    check(cusp_solve(matrix_of(system.rows.local).get(), options.c_str(), &hints,
                     count_of(system.b.num_cols), b, x, &result));
  }
  return report_from(result);
}
