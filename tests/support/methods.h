// Every Krylov method behind one call.
#pragma once

#include <cusp/krylov/bicg.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cr.h>
#include <cusp/krylov/fgmres.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/diagonal.h>

#include "support/systems.h"

enum class method : std::uint8_t { cr, minres, bicg, bicgstab, gmres, fgmres, lsqr };
constexpr method every_method[] = {method::cr,    method::minres, method::bicg, method::bicgstab,
                                   method::gmres, method::fgmres, method::lsqr};

template <class Policy, class Matrix, class Vector, class Monitor, class Preconditioner>
void solve_by(method m, Policy&& exec, const Matrix& A, const Matrix& At, Vector& x,
              const Vector& b, Monitor& monitor, const Preconditioner& M) {
  namespace krylov = cusp::krylov;
  if (m == method::cr) krylov::cr(exec, A, x, b, monitor, M);
  if (m == method::minres) krylov::minres(exec, A, x, b, monitor, M);
  if (m == method::bicg) krylov::bicg(exec, A, At, x, b, monitor, M, M);
  if (m == method::bicgstab) krylov::bicgstab(exec, A, x, b, monitor, M);
  if (m == method::gmres) krylov::gmres(exec, A, x, b, 20, monitor, M);
  if (m == method::fgmres) krylov::fgmres(exec, A, x, b, 20, monitor, M);
  if (m == method::lsqr) krylov::lsqr(exec, A, At, x, b, monitor, M, M);
}

template <class V>
struct solved {
  device_array<V> x;
  cusp::monitor<V> monitor;
  double residual;
};

// Real systems go without a preconditioner and complex ones with Jacobi, which keeps the kernels
// few.
template <class V>
solved<V> solve_plainly(method m, const cusp::coo_matrix<int, V, host>& given,
                        const std::vector<V>& right, double tolerance = 1e-8,
                        std::size_t limit = 500, V guess = V{}) {
  using csr = cusp::csr_matrix<int, V, device>;
  const csr A = given, At = adjoint_of(given);
  const device_array<V> b = right;
  solved<V> result{device_array<V>(A.num_cols, guess), cusp::monitor<V>(b, limit, tolerance), 0};
  if constexpr (std::is_arithmetic_v<V>) {
    solve_by(m, device(), A, At, result.x, b, result.monitor,
             cusp::identity_operator<V, cusp::any_memory>());
  } else {
    solve_by(m, device(), A, At, result.x, b, result.monitor,
             cusp::precond::diagonal<V, device>(A));
  }
  result.residual = reference_residual(given, result.x, right);
  return result;
}
