// Algebraic multigrid.
#pragma once

#include <cusp/precond/amg.h>
#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline precond::amg_options multigrid_options(const solver_options& options) {
  precond::amg_options own = options.amg;
  if (own.block_size == 0) own.block_size = options.block_size;
  return own;
}

template <class I, class V, class Space>
class amg_stage final : public held_stage<I, precond::amg<I, V, Space>> {
 public:
  amg_stage(precond::amg<I, V, Space> given, bool is_of_system_matrix)
      : amg_stage::held_stage(std::move(given)), is_of_system_matrix_(is_of_system_matrix) {}

  stage_pointer<I, V, Space> adjoint(const context_in<Space>& context) const override {
    return std::make_shared<amg_stage>(this->M.adjoint(policy_of(context)), false);
  }

  lent_matrix<optimized_matrix<I, V, Space>> lend() const override {
    auto lent = borrower::from(&this->M);
    lent.is_vouched_for = is_of_system_matrix_;
    return lent;
  }

  std::size_t block_size() const override { return this->M.chosen_options().block_size; }
  void print(std::ostream& out) const override { this->M.print(out); }

 private:
  bool is_of_system_matrix_;
};

CUSP_NAMESPACE_END

struct cusp::detail::amg_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    precond::amg<I, V, Space> M(multigrid_options(in.options));
    const auto& modes = in.aids.modes;
    modes.num_cols == 0 ? M.initialize(in.exec, in.A) : M.initialize(in.exec, in.A, modes);
    return std::make_shared<amg_stage<I, V, Space>>(std::move(M), in.is_system_matrix);
  }
};
