// The virtual call of any_operator, and how it reaches each kind of operator.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/backend/kernel_chain.h>
#include <cusp/detail/matrix/safe_indices.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/multiply.h>

#include <functional>
#include <memory>
#include <mutex>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, class Space>
struct operator_interface {
  virtual ~operator_interface() = default;
  virtual void apply(const context_in<Space>& context, range<const V*> x, range<V*> y) const = 0;
};

template <class Stored, class V, class Space>
class held_operator final : public operator_interface<V, Space> {
  using Context = context_in<Space>;
  // std::make_tuple turns a std::reference_wrapper into the reference.
  using holder = decltype(std::make_tuple(std::declval<Stored>()));
  using Operator = std::decay_t<std::tuple_element_t<0, holder>>;
  static_assert(!is_distributed<Operator>, "any_operator holds operators of one process");

 public:
  explicit held_operator(Stored A) : held_(std::move(A)) {
    require_safe_indices("cusp::any_operator", context_for<array1d<V, Space>>("", Space{}), get());
  }

  const Operator& get() const { return std::get<0>(held_); }

  void apply(const Context& context, range<const V*> x, range<V*> y) const override {
    using from = array1d_view<pointer_in<Space, const V>>;
    using to = array1d_view<pointer_in<Space, V>>;
    auto exec = policy_of(context);
    if constexpr (is_library_operator<Operator>) {
      cusp::multiply(exec, get(), x, y);
    } else if constexpr (std::is_invocable_v<Operator&, decltype(exec)&, const from&, to&>) {
      // The fill also keeps the user's first kernel from starting before ours have ended.
      const auto gap = kernel_chain::gap();
      fill_elements(context, y, V{});
      cusp::multiply(exec, get(), view_in<Space>(x), view_in<Space>(y));
    } else {
      const auto gap = kernel_chain::gap();
      const std::lock_guard<std::mutex> lock(mutex_);
      resize_unfilled(x_, x.size());
      resize_work_array(context, y_, y.size());
      copy_elements(context, x, x_);
      cusp::multiply(exec, get(), x_, y_);
      require_same_size("cusp::any_operator", y_, y);
      copy_elements(context, y_, y);
      context.wait();  // The next call may be on another stream.
    }
  }

 private:
  holder held_;
  mutable std::mutex mutex_;
  mutable array1d<V, Space> x_, y_;
};

CUSP_NAMESPACE_END
