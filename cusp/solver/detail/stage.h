// A stage is a preconditioner or a factorisation behind one virtual interface. Each has a file
// under stages/, and a row in methods.h.
#pragma once

#include <cusp/detail/backend/interleaved.h>
#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/detail/operator/lent_matrix.h>
#include <cusp/optimize.h>
#include <cusp/solver/detail/candidate.h>
#include <cusp/solver/detail/engine_operator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct weight_or_one {
  const V* weights;
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t i) const {
    return weights == nullptr ? V(1) : weights[i];
  }
};

// Jacobi or the identity as one type, which the methods fuse as they do precond::diagonal.
template <class V, class Space>
class diagonal_or_identity : public linear_operator<V, Space> {
 public:
  explicit diagonal_or_identity(std::size_t order = 0, const V* weights = nullptr)
      : weights_(weights) {
    set_shape(*this, order, order, 0);
  }

  auto reciprocals() const { return tabulated(this->num_rows, weight_or_one<V>{weights_}); }

  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    const auto context = context_for<diagonal_or_identity>(solver_name, exec);
    for_each_element(context, xmy_step{}, reads(reciprocals()), reads(x), writes(y));
  }

 private:
  const V* weights_;
};

template <class V, class Space>
inline constexpr bool is_diagonal<diagonal_or_identity<V, Space>> = true;

template <class I, class V, class Space>
class stage : public engine_operator<V, Space>, public trusted_operator<stage<I, V, Space>> {
 public:
  using pointer = std::shared_ptr<stage>;
  using engine_operator<V, Space>::engine_operator;

  // The conjugate transpose from this set-up, or null if that needs one of its own.
  virtual pointer adjoint(const context_in<Space>&) const { return nullptr; }
  // Takes new values of the same pattern. Returns false if it is as quickly made anew.
  virtual bool update_values(const context_in<Space>&, const csr_view<I, V, Space>&) {
    return false;
  }

  // The rest are optional hooks.
  virtual void note_old_values() {}  // It is a preconditioner for other values from now on.
  virtual const diagonal_or_identity<V, Space>* diagonal() const { return nullptr; }
  virtual lent_matrix<optimized_matrix<I, V, Space>> lend() const { return {nullptr, 0}; }
  virtual std::size_t block_size() const { return 0; }
  // It is empty unless the stage gains from taking several vectors at once. It lives no longer than
  // the stage and the system's matrix.
  virtual interleaved_map<V> interleaved(const context_in<Space>&,
                                         const csr_view<I, V, Space>&) const {
    return {};
  }
  virtual void print(std::ostream&) const {}
};

template <class I, class V, class Space>
using stage_pointer = std::shared_ptr<stage<I, V, Space>>;

// What the user gave beside the matrix and the options.
template <class I, class V, class Space>
struct solver_aids {
  array2d<V, Space> modes;  // Multigrid's near-nullspace vectors.
  array2d<V, Space> null_space;
  array2d<real_t<V>, Space> coordinates;
  std::vector<int> fields;
  stage_pointer<I, V, Space> preconditioner;
  std::shared_ptr<const csr_matrix<I, V, Space>> gradient = {};
  bool are_modes_by_node = false;  // As those from the coordinates are, in any order of the matrix.
};

// What a factory makes its stage from.
template <class I, class V, class Space>
struct stage_input {
  context_policy<context_in<Space>> exec;
  const csr_view<I, V, Space>& A;  // It has sorted rows and no duplicates.
  const candidate& choice;
  const solver_options& options;
  const solver_aids<I, V, Space>& aids;
  bool is_system_matrix = false;  // Whether the method will multiply by A itself.
  std::size_t components = 1;     // See matrix_structure.
};

template <class Operator, class = void>
constexpr bool offers_adjoint = false;
template <class Operator>
inline constexpr bool
    offers_adjoint<Operator, std::void_t<decltype(std::declval<Operator>().adjoint())>> = true;

// The stage of a public preconditioner.
template <class I, class Operator, class V = value_t<Operator>,
          class Space = typename Operator::memory_space>
class held_stage : public stage<I, V, Space> {
 public:
  explicit held_stage(Operator given)
      : stage<I, V, Space>(given.num_rows, given.num_cols), M(std::move(given)) {}

  void apply(const context_in<Space>& context, const V* x, V* y) const override {
    M(policy_of(context), range<const V*>{x, this->num_cols}, range<V*>{y, this->num_rows});
  }

  stage_pointer<I, V, Space> adjoint(
      [[maybe_unused]] const context_in<Space>& context) const override {
    if constexpr (offers_adjoint<Operator>) {
      return std::make_shared<held_stage>(M.adjoint(policy_of(context)));
    } else {
      return nullptr;
    }
  }

  bool update_values(const context_in<Space>& context, const csr_view<I, V, Space>& A) override {
    M.update_values(policy_of(context), A);
    return true;
  }

  Operator M;
};

template <class I, class Operator>
auto hold_as_stage(Operator M) {
  return std::make_shared<held_stage<I, Operator>>(std::move(M));
}

CUSP_NAMESPACE_END
