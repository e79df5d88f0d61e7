// The iteration x += M (b - A x), with a solver's checks and verdict.
#pragma once

#include <cusp/krylov/detail/solver_run.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct report_norm : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const R& r) {
    return blas.squared_nrm2(r);
  }
};

template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void iterate_stationary(const char* function, Policy& exec, const Matrix& A, X& x, const B& b,
                        Monitor& monitor, const Preconditioner& M) {
  solver_run<no_scalars, Policy, Matrix, X, Monitor, Preconditioner> run(function, exec, A, x, b,
                                                                         monitor, M, {true, true});
  auto r = run.make_vector(), change = run.make_vector();
  for (const bool has_work = run.start(b, r, change); has_work && run.next(r);) {
    run.precondition(r, change);
    blas::axpy(exec, change, x, 1);
    run.residual(b, r, change);
    run.template apply<report_norm>(reads(r));
  }
  run.conclude(b, r, change);
}

CUSP_NAMESPACE_END
