// Decides from a solve's types how much of it can be fused and queued.
#pragma once

#include <cusp/detail/operator/trust.h>
#include <cusp/krylov/detail/monitor_traits.h>
#include <cusp/krylov/detail/solver_matrix.h>
#include <cusp/krylov/detail/steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The diagonal preconditioner's weights, and null for the identity.
template <class Preconditioner>
auto weights_of([[maybe_unused]] const Preconditioner& M) {
  if constexpr (is_diagonal<Preconditioner>) {
    return raw_cbegin(M.reciprocals());
  } else if constexpr (is_chosen_at_run_time<Preconditioner>) {
    return weights_of(*M.diagonal());
  } else {
    return nullptr;
  }
}

// Whether weights_of may be called.
template <class Preconditioner>
bool has_weights([[maybe_unused]] const Preconditioner& M) {
  if constexpr (is_chosen_at_run_time<Preconditioner>) {
    return M.diagonal() != nullptr;
  } else {
    return true;
  }
}

// An array view that owns scratch memory.
template <class V, class Space, class Context>
class pooled_array : public array1d_view<pointer_in<Space, V>> {
 public:
  pooled_array() = default;
  explicit pooled_array(scratch<V, Context> storage)
      : pooled_array::array1d_view(view_in<Space>(prefix(storage, storage.size()))),
        storage_(std::move(storage)) {}

 private:
  scratch<V, Context> storage_;
};

// `Others` are the further operators that the method applies, such as an adjoint.
template <class Policy, class Matrix, class X, class Monitor, class Preconditioner, class... Others>
struct solver_traits {
  using context_type = decltype(context_for<Matrix, X>("", std::declval<Policy&>()));
  using space = std::conditional_t<std::is_same_v<context_type, cpu_context>,
                                   default_policy<Matrix, X>, device_memory>;
  // A user's operator may accept vectors of its own value type only.
  using value_type = std::conditional_t<is_library_operator<Matrix>,
                                        promoted_t<value_t<Matrix>, value_t<X>>, value_t<Matrix>>;
  using array = std::conditional_t<is_distributed<X>, distributed::array1d<value_type, space>,
                                   array1d<value_type, space>>;
  static_assert(std::is_floating_point_v<real_t<value_type>>, "solvers need floating-point values");
  static_assert(is_distributed<X> == is_distributed<Matrix> || has_format<Matrix, unknown_format>,
                "the matrix and the vectors must all be distributed, or none of them");

  // Whether applying the operator runs none of the user's code.
  template <class Operator>
  static constexpr bool trusts =
      is_library_operator<Operator> &&
      !is_replaced<hooks::multiply_hook, Policy, const Operator, const array, array>;

  // A step is one pass over its vectors, because the policy replaces no BLAS routine.
  static constexpr bool fuses_blas =
      !array_blas<value_type, Policy>::template is_replaced_on<array>;
  // The step after a product with the matrix is the epilogue of its SpMV.
  static constexpr bool fuses_spmv =
      fuses_blas && trusts<Matrix> &&
      (is_contiguous_csr<Matrix>() || has_format<Matrix, optimized_format>);
  static constexpr bool skips_preconditioner =
      fuses_blas && trusts<Preconditioner> && is_identity<Preconditioner>;
  static constexpr bool fuses_preconditioner =
      fuses_blas && trusts<Preconditioner> && is_diagonal<Preconditioner>;
  // The steps apply the stopping rule themselves, and the monitor is told the norms afterwards.
  static constexpr bool fuses_monitor =
      fuses_blas && is_library_monitor<Monitor, real_t<value_type>>;
  // None of the user's code sees the solve.
  static constexpr bool is_trusted =
      fuses_monitor && trusts<Matrix> && trusts<Preconditioner> && (trusts<Others> && ...);

  // The work vectors. The user's code is promised array1d, and ours takes pooled memory.
  using local_vector = std::conditional_t<is_trusted, pooled_array<value_type, space, context_type>,
                                          array1d<value_type, space>>;
  using vector = std::conditional_t<
      !is_trusted, array,
      std::conditional_t<is_distributed<X>, distributed_array<local_vector>, local_vector>>;
};

// The base of an iteration that asks the host between its steps.
struct asks_host {};

// Whether a small system of these types can run inside one kernel.
template <class Traits, class Iteration = std::false_type, class Preconditioner = std::false_type>
constexpr bool may_reside = !std::is_same_v<typename Traits::context_type, cpu_context> &&
                            Traits::fuses_spmv && !std::is_base_of_v<asks_host, Iteration> &&
                            (Traits::skips_preconditioner || Traits::fuses_preconditioner ||
                             is_chosen_at_run_time<Preconditioner>);

CUSP_NAMESPACE_END
