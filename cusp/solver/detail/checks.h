// Checks a solver's options, before it passes over any failure as a method's own.
#pragma once

#include <cusp/direct_solver/detail/checks.h>
#include <cusp/precond/amg/detail/decisions.h>
#include <cusp/solver/detail/bridge.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline std::size_t iteration_limit(const solver_options& options, std::size_t order) {
  return options.max_iterations.value_or(std::clamp<std::size_t>(10 * order, 1000, 100000));
}

inline solver_options changed_by(solver_options options, const solve_options& changes) {
  if (changes.tolerance) options.tolerance = changes.tolerance;
  if (changes.absolute_tolerance) options.absolute_tolerance = *changes.absolute_tolerance;
  if (changes.error_tolerance) options.error_tolerance = changes.error_tolerance;
  if (changes.max_iterations) options.max_iterations = changes.max_iterations;
  if (changes.callback) options.callback = changes.callback;
  return options;
}

inline void check_options(const char* function, const solver_options& o, std::size_t rows,
                          std::size_t columns) {
  const std::pair<const char*, double> sizes[] = {
      {"tolerance", o.tolerance.value_or(0)},
      {"error_tolerance", o.error_tolerance.value_or(0)},
      {"absolute_tolerance", o.absolute_tolerance},
      {"ilut.drop_tolerance", o.ilut.drop_tolerance},
      {"ilut.fill", o.ilut.fill},
      {"direct.memory_limit", o.direct.memory_limit},
      {"direct.operation_limit", o.direct.operation_limit}};
  for (const auto& [name, value] : sizes) {
    if (!std::isgreaterequal(value, 0.0))
      fail(function, name, " cannot be negative or NaN, but is ", value);
  }
  if (o.restart == 0) fail(function, "restart must be at least 1");
  const bool has_preconditioner = o.preconditioner > preconditioner_kind::none;
  const auto& method = row_of(o.method);
  if (method.has(trait::is_exact) && has_preconditioner)
    fail(function, "the ", method.name, " method takes no preconditioner");
  if (rows != columns && (has_preconditioner || !method.has(trait::takes_any_shape))) {
    fail(function, "the matrix is ", rows, " x ", columns,
         ", but a preconditioner, or any method but lsqr, qr and direct, needs a square one");
  }
  amg_decisions::check(function, o.amg, rows, 0);
  check_direct_options(function, o.direct, columns);
}

inline void check_operator(const solver_options& o, const engine_matrix& A) {
  const auto& method = row_of(o.method);
  const auto& preconditioner = row_of(o.preconditioner);
  if (!A.apply) return;
  if (method.has(trait::needs_entries))
    fail(solver_name, "the method ", method.name, " needs a matrix, not an operator");
  if (preconditioner.has(trait::needs_entries) && !A.has_entries)
    fail(solver_name, "the preconditioner ", preconditioner.name,
         " needs a matrix to be made from");
  if (A.apply_adjoint) return;
  if (method.has(trait::needs_adjoint))
    fail(solver_name, "the method ", method.name, " needs the operator's adjoint");
  if (A.rows != A.columns)
    fail(solver_name, "the operator is ", A.rows, " x ", A.columns, ", so it needs its adjoint");
}

// Refuses options that need what the user has not given.
inline void check_operands(const solver_options& o, const engine_matrix& A,
                           const engine_hints& hints) {
  const auto& method = row_of(o.method);
  const auto& preconditioner = row_of(o.preconditioner);
  const bool is_user = o.preconditioner == preconditioner_kind::user;
  if (is_user && !hints.preconditioner)
    fail(solver_name, "preconditioner=user needs a preconditioner of yours");
  if (hints.preconditioner) {
    if (!is_user && o.preconditioner != preconditioner_kind::automatic)
      fail(solver_name, "you gave a preconditioner, but the options name ", preconditioner.name);
    if (method.has(trait::is_exact))
      fail(solver_name, "the ", method.name, " method takes no preconditioner");
    if (A.rows != A.columns)
      fail(solver_name, "the matrix is ", A.rows, " x ", A.columns,
           ", but a preconditioner needs a square one");
    if (method.has(trait::needs_adjoint) && !hints.preconditioner_adjoint)
      fail(solver_name, "the method ", method.name, " needs the preconditioner's adjoint");
  }
  check_operator(o, A);
}

CUSP_NAMESPACE_END
