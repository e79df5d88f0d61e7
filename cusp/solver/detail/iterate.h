// Calls the Krylov method that is chosen at run time, and watches its progress.
#pragma once

#include <cusp/krylov/bicg.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/cr.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>
#include <cusp/solver/detail/set_up.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Any method that needs no adjoint.
template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void iterate(const Policy& exec, method_kind method, std::size_t restart, const Matrix& A, X& x,
             const B& b, Monitor& monitor, const Preconditioner& M) {
  if (method == method_kind::cg) return krylov::cg(exec, A, x, b, monitor, M);
  if (method == method_kind::cr) return krylov::cr(exec, A, x, b, monitor, M);
  if (method == method_kind::minres) return krylov::minres(exec, A, x, b, monitor, M);
  if (method == method_kind::bicgstab) return krylov::bicgstab(exec, A, x, b, monitor, M);
  krylov::gmres(exec, A, x, b, restart, monitor, M);
}

// The identity and a diagonal keep their types, by which the methods fuse them.
template <class I, class V, class Space>
void iterate(const context_in<Space>& context, const solver_set_up<I, V, Space>& set_up,
             std::size_t restart, const csr_matrix<I, V, Space>& A, range<V*> solution,
             range<const V*> right, monitor<V>& monitor) {
  const auto exec = policy_of(context);
  auto x = view_in<Space>(solution);
  const auto b = view_in<Space>(right);
  const method_kind method = set_up.choice.method;
  const bool is_plain = set_up.choice.preconditioner == preconditioner_kind::none;
  const auto& At = set_up.A_adjoint;
  if (method == method_kind::bicg) {
    krylov::bicg(exec, A, At, x, b, monitor, set_up.M, set_up.M_adjoint);
  } else if (method == method_kind::lsqr) {
    is_plain && !set_up.scales_columns
        ? krylov::lsqr(exec, A, At, x, b, monitor)
        : krylov::lsqr(exec, A, At, x, b, monitor, set_up.M, set_up.M_adjoint);
  } else if (is_plain) {
    iterate(exec, method, restart, A, x, b, monitor, identity_operator<V, any_memory>());
  } else if (set_up.M.diagonal() != nullptr) {
    iterate(exec, method, restart, A, x, b, monitor, *set_up.M.diagonal());
  } else {
    iterate(exec, method, restart, A, x, b, monitor, set_up.M);
  }
}

// Says when a method is not worth going on with.
class progress_watch {
 public:
  progress_watch(const candidate& choice, std::size_t restart, double target)
      : patience_(choice.patience),
        budget_(choice.budget),
        target_(target),
        is_gamble_(choice.is_gamble),
        may_level_off_(choice.method == method_kind::lsqr),
        stale_span_(choice.method == method_kind::gmres ? 20 * larger<std::size_t>(restart, 50)
                                                        : SIZE_MAX) {}

  bool is_hopeless(std::size_t iteration, double norm) {
    least_.resize(iteration + 1, least_.empty() ? norm : least_.back());
    const double least = least_.back() = smaller(least_.back(), norm);
    if (norm <= target_) return false;
    // GMRES never loses ground, so once it stands still for many cycles it will not recover.
    if (iteration > stale_span_ && least > 0.999 * least_[iteration - stale_span_]) return true;
    if (patience_ == HUGE_VAL) return false;
    if (may_level_off_) return static_cast<double>(iteration) > budget_;
    if (norm > 1e10 * least_.front()) return true;
    if (static_cast<double>(iteration) < patience_) return false;
    const double before = least_[iteration / 2];
    if (!is_gamble_ && least > 0.99 * before) return true;
    // Krylov methods speed up after a plateau, so the better of two rates counts: that of all the
    // iterations so far, and that of their second half.
    const double gained = larger(std::log(least_.front() / least), 2 * std::log(before / least));
    return std::log(least / target_) * static_cast<double>(iteration) > budget_ * gained;
  }

 private:
  double patience_, budget_, target_;
  bool is_gamble_;
  bool may_level_off_;  // At the least residual, so that its rate says nothing.
  std::size_t stale_span_;
  std::vector<double> least_;  // The least residual up to each iteration.
};

CUSP_NAMESPACE_END
