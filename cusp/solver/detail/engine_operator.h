// The one type of operator for which the engine's Krylov methods are compiled.
#pragma once

#include <cusp/detail/backend/kernel_chain.h>
#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/multiply.h>
#include <cusp/solver/detail/bridge.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, class Space>
class engine_operator : public linear_operator<V, Space>,
                        public chosen_at_run_time,
                        public trusted_operator<engine_operator<V, Space>> {
 public:
  engine_operator(std::size_t rows, std::size_t columns) { set_shape(*this, rows, columns, 0); }
  engine_operator(const engine_operator&) = delete;
  virtual ~engine_operator() = default;

  // y = A x, for different arrays.
  virtual void apply(const context_in<Space>& context, const V* x, V* y) const = 0;
  // See operator_cost.
  virtual bool is_cheap() const { return false; }
  virtual bool is_ours() const { return true; }

  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    const auto context = context_for<engine_operator>(solver_name, exec);
    if (y.size() == 0) return;
    on_distinct_pointers<V>(context, x, y, [&](const V* from, V* to) { apply(context, from, to); });
  }
};

template <class I, class V, class Space>
class csr_operator final : public engine_operator<V, Space> {
 public:
  explicit csr_operator(csr_matrix<I, V, Space> given)
      : engine_operator<V, Space>(given.num_rows, given.num_cols), A(std::move(given)) {}

  void apply(const context_in<Space>& context, const V* x, V* y) const override {
    cusp::multiply(policy_of(context), view_of(A), range{x, A.num_cols}, range{y, A.num_rows});
  }
  bool is_cheap() const override { return true; }

  const csr_matrix<I, V, Space> A;
};

// A function of the user's, as an engine_operator or a class that derives from it.
template <class Base>
class user_operator : public Base {
  using V = typename Base::value_type;

 public:
  user_operator(std::size_t rows, std::size_t columns, engine_callable function)
      : Base(rows, columns), function_(std::move(function)) {}

  void apply(const context_in<typename Base::memory_space>& context, const V* x,
             V* y) const override {
    // The fill also keeps the user's first kernel from starting before ours have ended.
    const auto gap = kernel_chain::gap();
    [[maybe_unused]] const auto unpooled = stop_pooling(context);
    fill_elements(context, range<V*>{y, this->num_rows}, V{});
    function_(untyped(context), x, y);
  }
  bool is_ours() const override { return false; }

 private:
  engine_callable function_;
};

// The matrix of the engine's methods. If it is matrix-free, its own entries are none.
template <class I, class V, class Space>
struct system_matrix : csr_view<I, V, Space>, may_be_matrix_free {
  using view_type = csr_view<I, V, Space>;

  std::shared_ptr<const void> owner;  // Of the arrays, unless they are borrowed.
  std::shared_ptr<const engine_operator<V, Space>> callable, callable_adjoint;
  std::shared_ptr<const system_matrix> approximation;  // Of the callable, to precondition from.

  explicit system_matrix(const view_type& entries, std::shared_ptr<const void> owner = {})
      : view_type(entries), owner(std::move(owner)) {}

  static std::shared_ptr<system_matrix> owning(csr_matrix<I, V, Space> A) {
    const auto kept = std::make_shared<const csr_matrix<I, V, Space>>(std::move(A));
    return std::make_shared<system_matrix>(view_of(*kept), kept);
  }

  // Those that preconditioners are made from.
  const view_type& known_entries() const { return approximation ? *approximation : *this; }
};

CUSP_NAMESPACE_END
