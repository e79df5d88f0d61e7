// The constrained pressure residual preconditioner.
#pragma once

#include <cusp/precond/cpr.h>
#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline precond::cpr_options cell_options(const solver_options& options) {
  precond::cpr_options own = options.cpr;
  if (own.block_size == 0) own.block_size = options.block_size;
  return own;
}

template <class I, class V, class Space>
struct cpr_stage final : held_stage<I, precond::cpr<V, Space, I>> {
  using cpr_stage::held_stage::held_stage;

  std::size_t block_size() const override { return this->M.block_size(); }
};

CUSP_NAMESPACE_END

struct cusp::detail::cpr_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return std::make_shared<cpr_stage<I, V, Space>>(
        precond::cpr<V, Space, I>(in.exec, in.A, cell_options(in.options)));
  }
};
