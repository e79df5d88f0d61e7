// Checks a solver's options, before it passes over any failure as a method's own.
#pragma once

#include <cusp/precond/amg/detail/decisions.h>
#include <cusp/solver/options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline std::size_t iteration_limit(const solver_options& options, std::size_t order) {
  return options.max_iterations.value_or(std::clamp<std::size_t>(10 * order, 1000, 100000));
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
  const bool is_exact = o.method == method_kind::direct || o.method == method_kind::qr;
  if (is_exact && has_preconditioner)
    fail(function, "the ", to_string(o.method), " method takes no preconditioner");
  const bool takes_any_shape =
      is_exact || o.method == method_kind::automatic || o.method == method_kind::lsqr;
  if (rows != columns && (has_preconditioner || !takes_any_shape)) {
    fail(function, "the matrix is ", rows, " x ", columns,
         ", but a preconditioner, or any method but lsqr, qr and direct, needs a square one");
  }
  amg_decisions::check(function, o.amg, rows, 0);
}

CUSP_NAMESPACE_END
