/// \file
/// An operator whose type is chosen at run time.
#pragma once

#include <cusp/any_operator/detail/held_operator.h>

CUSP_NAMESPACE_BEGIN

/// Holds any matrix, preconditioner or callable behind one virtual call, so that a solver is
/// compiled once for all of them. The call follows its policy's stream, and a solver queues its
/// steps as it would around the operator itself. Copies share what is held, and threads may share
/// one if they may share what it holds.
///
/// A callable sets y = A x, in one of two forms:
///
/// | Form | x and y are | Cost |
/// |---|---|---|
/// | `operator()(exec, x, y)` | Views, for work on the stream of `exec` | No copy and no wait |
/// | `operator()(x, y)` | array1d | Two copies, and a wait for the GPU |
///
/// If it is a solver's matrix, it may be called a few more times after the last iteration.
/// \snippet any_operator.cpp any_operator
template <class ValueType, class MemorySpace>
class any_operator : public detail::emptied_by_move<linear_operator<ValueType, MemorySpace>>,
                     public detail::trusted_operator<any_operator<ValueType, MemorySpace>> {
 public:
  /// Holds nothing, and has the shape 0 x 0.
  any_operator() = default;

  /// Copies or moves `A`, and takes its shape if it has one. Pass `std::cref(A)` to refer to an
  /// object that outlives this one.
  /// \throws format_exception if A is a matrix with an index out of range.
  template <class Operator, std::enable_if_t<!std::is_base_of_v<any_operator, Operator>, int> = 0>
  any_operator(Operator A) {
    const auto held =
        std::make_shared<detail::held_operator<Operator, ValueType, MemorySpace>>(std::move(A));
    if constexpr (detail::has_shape<decltype(held->get())>) {
      this->num_rows = held->get().num_rows;
      this->num_cols = held->get().num_cols;
    }
    is_cheap_ = detail::operator_cost::is_cheap(held->get());
    is_ours_ = detail::operator_cost::is_ours(held->get());
    held_ = held;
  }

  /// Holds a callable that has no shape of its own, which a solver's matrix needs.
  template <class Operator>
  any_operator(std::size_t rows, std::size_t columns, Operator A) : any_operator(std::move(A)) {
    this->resize(rows, columns, 0);
  }

  /// Whether it holds nothing.
  bool empty() const { return !held_; }

  /// y = A x, under a policy. y may be x.
  /// \throws invalid_input_exception if the shapes do not match.
  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    using namespace detail;
    const char* const function = "cusp::any_operator";
    const auto context = context_for<any_operator, X, Y>(function, exec);
    if (!held_ || this->num_rows != 0 || this->num_cols != 0)
      require_product_shape(function, *this, x, y);
    if (y.size() == 0) return;
    on_distinct_pointers<ValueType>(context, x, y, [&](const ValueType* from, ValueType* to) {
      held_->apply(context, {from, x.size()}, {to, y.size()});
    });
  }

  /// y = A x, on the default stream.
  template <class X, class Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(MemorySpace{}, x, y);
  }

 private:
  friend struct detail::operator_cost;

  std::shared_ptr<const detail::operator_interface<ValueType, MemorySpace>> held_;
  bool is_cheap_ = false;
  bool is_ours_ = false;
};

CUSP_NAMESPACE_END
