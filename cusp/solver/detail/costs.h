// What a method or a preconditioner costs beside its iterations, in iterations of CG with Jacobi. A
// cost of infinity says that it does not suit the matrix.
#pragma once

#include <cusp/solver/detail/facts.h>

namespace cusp::detail {

inline double work_of_iteration(const matrix_facts& A) {
  return static_cast<double>(A.entries + 6 * A.rows);
}

// For what costs little, or is only ever asked for by name, or keeps to a limit by itself.
inline double cost_of_nothing(const matrix_facts&) {
  return 0;
}

inline double cost_of_jacobi(const matrix_facts& A) {
  return A.has_full_diagonal() ? 0 : HUGE_VAL;
}

// Its set-up and its solve. Beside the part that grows with the matrix, it has the GPU's launches
// or the CPU's dense inverse.
inline double cost_of_multigrid(const matrix_facts& A) {
  if (!A.has_full_diagonal()) return HUGE_VAL;
  const double work = work_of_iteration(A);
  const double iteration_seconds = A.is_on_gpu ? 6e-6 + 1.8e-12 * work : 1e-9 * work;
  const double fixed_seconds = A.is_on_gpu ? 6e-3 : 1e-9 * std::pow(smaller(A.coupled(), 300.0), 3);
  return 130 + fixed_seconds / iteration_seconds;
}

// On one rank's block it is no use.
inline double cost_of_field_split(const matrix_facts& A) {
  return A.is_distributed || !(A.has_fields || A.is_like_saddle_point()) ? HUGE_VAL : 0;
}

inline double dense_qr_operations(std::size_t rows, std::size_t columns) {
  return 6.0 * static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(smaller(rows, columns));
}

inline double cost_of_dense_qr(const matrix_facts& A) {
  const double operations = dense_qr_operations(A.rows, A.columns);
  return operations > 3e11 ? HUGE_VAL : operations / (2 * work_of_iteration(A));
}

}  // namespace cusp::detail
