// Jacobi, and no preconditioner at all.
#pragma once

#include <cusp/precond/diagonal.h>
#include <cusp/solver/detail/stage.h>
#include <cusp/transpose.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct make_positive_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = cusp::abs(value);
  }
};

template <class I, class V, class Space>
class diagonal_stage final : public stage<I, V, Space> {
 public:
  // With no weights it is the identity.
  explicit diagonal_stage(std::size_t order, array1d<V, Space> weights = {})
      : stage<I, V, Space>(order, order),
        weights_(std::move(weights)),
        fused_(order, weights_.empty() ? nullptr : raw_cbegin(weights_)) {}

  void apply(const context_in<Space>& context, const V* x, V* y) const override {
    fused_(policy_of(context), range<const V*>{x, this->num_rows}, range<V*>{y, this->num_rows});
  }

  stage_pointer<I, V, Space> adjoint(const context_in<Space>& context) const override {
    array1d<V, Space> weights;
    allocate_unfilled(weights, weights_.size());
    copy_elements(context, weights_, weights);
    for_each_element(context, conjugate_step{}, updates(weights));
    return std::make_shared<diagonal_stage>(this->num_rows, std::move(weights));
  }

  interleaved_map<V> interleaved(const context_in<Space>& context,
                                 const csr_view<I, V, Space>&) const override {
    return [this, context](std::size_t width, const V* x, V* y) {
      for_each_place(context, this->num_rows, width,
                     weigh_rows_step<V>{raw_cbegin(weights_), 1, x, y});
    };
  }

  bool is_cheap() const override { return true; }
  const diagonal_or_identity<V, Space>* diagonal() const override { return &fused_; }

 private:
  array1d<V, Space> weights_;
  diagonal_or_identity<V, Space> fused_;
};

CUSP_NAMESPACE_END

struct cusp::detail::identity_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return std::make_shared<diagonal_stage<I, V, Space>>(in.A.num_cols);
  }
};

struct cusp::detail::jacobi_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    auto weights = nonzero_diagonal<V, Space>("cusp::precond::diagonal", in.exec, in.A, true);
    // MINRES needs a definite preconditioner.
    if (in.choice.method == method_kind::minres)
      for_each_element(in.exec.context, make_positive_step{}, updates(weights));
    return std::make_shared<diagonal_stage<I, V, Space>>(in.A.num_cols, std::move(weights));
  }
};
