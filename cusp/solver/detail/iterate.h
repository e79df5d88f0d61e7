// Calls the Krylov method that is chosen at run time. Each is compiled once, and CG twice.
#pragma once

#include <cusp/krylov/bicg.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/cr.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>
#include <cusp/solver/detail/stage.h>

struct cusp::detail::cg_factory {
  template <class Call>
  static void iterate(const Call& c) {
    // Only CG fuses a diagonal into its steps. The others need it only to run in one kernel.
    if (const auto* diagonal = c.M.diagonal())
      return krylov::cg(c.exec, c.A, c.x, c.b, c.monitor, *diagonal);
    krylov::cg(c.exec, c.A, c.x, c.b, c.monitor, c.M);
  }
};

struct cusp::detail::cr_factory {
  template <class Call>
  static void iterate(const Call& c) {
    krylov::cr(c.exec, c.A, c.x, c.b, c.monitor, c.M);
  }
};

struct cusp::detail::minres_factory {
  template <class Call>
  static void iterate(const Call& c) {
    krylov::minres(c.exec, c.A, c.x, c.b, c.monitor, c.M);
  }
};

struct cusp::detail::bicgstab_factory {
  template <class Call>
  static void iterate(const Call& c) {
    krylov::bicgstab(c.exec, c.A, c.x, c.b, c.monitor, c.M);
  }
};

struct cusp::detail::gmres_factory {
  template <class Call>
  static void iterate(const Call& c) {
    krylov::gmres(c.exec, c.A, c.x, c.b, c.restart, c.monitor, c.M);
  }
};

struct cusp::detail::bicg_factory {
  template <class Call>
  static void iterate(const Call& c) {
    if constexpr (Call::has_adjoints)
      krylov::bicg(c.exec, c.A, *c.A_adjoint, c.x, c.b, c.monitor, c.M, *c.M_adjoint);
  }
};

struct cusp::detail::lsqr_factory {
  template <class Call>
  static void iterate(const Call& c) {
    if constexpr (Call::has_adjoints)
      krylov::lsqr(c.exec, c.A, *c.A_adjoint, c.x, c.b, c.monitor, c.M, *c.M_adjoint);
  }
};

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class X, class B, class Preconditioner, class V = value_t<X>,
          class Space = typename Matrix::memory_space>
struct krylov_call {
  static constexpr bool has_adjoints = !is_distributed<Matrix>;

  context_policy<context_in<Space>> exec;
  const Matrix& A;
  X& x;
  const B& b;
  cusp::monitor<V>& monitor;
  const Preconditioner& M;
  std::size_t restart;
  // They are null unless the method needs them.
  const engine_operator<V, Space>* A_adjoint = nullptr;
  const engine_operator<V, Space>* M_adjoint = nullptr;

  void run(method_kind method) const {
    visit_row(method_table, method, [&](const auto& row) { this->run_row(row); });
  }

 private:
  template <class Factory>
  void run_row(const krylov_row<Factory>&) const {
    Factory::iterate(*this);
  }
  static void run_row(const table_row<method_kind>&) {}
};

CUSP_NAMESPACE_END
