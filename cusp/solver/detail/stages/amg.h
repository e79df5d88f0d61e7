// Algebraic multigrid.
#pragma once

#include <cusp/precond/amg.h>
#include <cusp/solver/detail/stages/by_node.h>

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

  interleaved_map<V> interleaved(const context_in<Space>& context,
                                 const csr_view<I, V, Space>& system) const override {
    const auto copy = std::make_shared<csr_matrix<I, V, Space>>();
    if (!is_of_system_matrix_) cusp::convert(policy_of(context), *this->M.A_ptr, *copy);
    const raw_rows<I, V> finest = is_of_system_matrix_ ? rows_of(system) : rows_of(*copy);
    return [this, context, finest, copy](std::size_t width, const V* b, V* x) {
      cycle_interleaved<I, V, Space>(context, this->M, {width, finest}, b, x);
    };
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
    const precond::amg_options options = multigrid_options(in.options);
    const auto& modes = in.aids.modes;
    if (in.components == 1 || options.block_size != 0 || !takes_nodes(options))
      return set_up(in, in.A, modes, options, in.is_system_matrix);
    const node_order order{in.components, in.A.num_rows / in.components};
    array2d<V, Space> by_node;
    if (modes.num_cols != 0) {
      cusp::copy(in.exec, modes, by_node);
      if (!in.aids.are_modes_by_node)
        copy_elements(in.exec.context, gathered(modes.values, order.sources(modes.pitch)),
                      by_node.values);
    }
    precond::amg_options of_nodes = options;
    of_nodes.block_size = in.components;
    return std::make_shared<by_node_stage<I, V, Space>>(
        order,
        set_up(in, view_of(order.reordered(in.exec.context, in.A)), by_node, of_nodes, false));
  }

 private:
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> set_up(const stage_input<I, V, Space>& in,
                                           const csr_view<I, V, Space>& A,
                                           const array2d<V, Space>& modes,
                                           const precond::amg_options& options,
                                           bool is_system_matrix) {
    precond::amg<I, V, Space> M(options);
    modes.num_cols == 0 ? M.initialize(in.exec, A) : M.initialize(in.exec, A, modes);
    return std::make_shared<amg_stage<I, V, Space>>(std::move(M), is_system_matrix);
  }
};
