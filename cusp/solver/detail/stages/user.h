// The user's own preconditioner.
#pragma once

#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class user_stage final : public user_operator<stage<I, V, Space>> {
 public:
  user_stage(std::size_t order, engine_callable given, engine_callable its_adjoint)
      : user_stage::user_operator(order, order, given),
        given_(std::move(given)),
        adjoint_(std::move(its_adjoint)) {}

  stage_pointer<I, V, Space> adjoint(const context_in<Space>&) const override {
    return adjoint_ ? std::make_shared<user_stage>(this->num_rows, adjoint_, given_) : nullptr;
  }

 private:
  engine_callable given_, adjoint_;
};

CUSP_NAMESPACE_END

struct cusp::detail::user_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    return in.aids.preconditioner;
  }
};
