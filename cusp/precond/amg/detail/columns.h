// The vectors that a cycle works on: one, or several interleaved ones, for which it reads each
// level once.
#pragma once

#include <cusp/detail/backend/interleaved.h>
#include <cusp/precond/amg/detail/coarse_solver.h>
#include <cusp/precond/amg/detail/cycle_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct one_column {
  static constexpr std::size_t width = 1;

  // The first sweep, from zero.
  template <class Context, class V>
  static void start(const Context& context, std::size_t rows, const chebyshev_epilogue<V>& sweep,
                    const V* b, V* x) {
    start_chebyshev(context, rows, sweep.reciprocals, sweep.weight, b, x);
  }

  template <class Context, class Plan, class Matrix, class V>
  static void multiply(const Context& context, const Plan& plan, const Matrix& A,
                       const cycle_epilogue<V>& epilogue) {
    plan.multiply(context, A, epilogue);
  }

  template <class Context, class Solver, class V>
  static void solve(const Context& context, Solver& solver, std::size_t rows, const V* b, V* x) {
    solve_coarsest(context, solver, rows, b, x);
  }
};

template <class I, class V>
struct interleaved_columns {
  std::size_t width;
  raw_rows<I, V> finest;  // The hierarchy's own copy is encoded for one vector.

  template <class Context>
  void start(const Context& context, std::size_t rows, const chebyshev_epilogue<V>& sweep,
             const V* b, V* x) const {
    for_each_place(context, rows, width, weigh_rows_step<V>{sweep.reciprocals, sweep.weight, b, x});
  }

  // The matrix is now a small part of the bytes, so it is read as plain CSR, and not rounded.
  template <class Context, class Plan, class Matrix>
  void multiply(const Context& context, const Plan&, const Matrix& A,
                const cycle_epilogue<V>& epilogue) const {
    interleaved_spmm(context, rows_of(A), epilogue.own.x, width, epilogue);
  }

  template <class Context, class Solver>
  void solve(const Context& context, const Solver& solver, std::size_t, const V* b, V* x) const {
    solver.apply_interleaved(context, width, b, x);
  }
};

CUSP_NAMESPACE_END
