// Decides from a solve's types how much of it can be fused and queued. Only exact types count: a
// subclass may override anything.
#pragma once

#include <cusp/krylov/detail/solver_product.h>
#include <cusp/krylov/detail/steps.h>
#include <cusp/linear_operator.h>
#include <cusp/monitor.h>
#include <cusp/multiply.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

template <class ValueType, class MemorySpace>
class diagonal;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Operator>
constexpr bool is_identity = false;
template <class V, class M, class I>
inline constexpr bool is_identity<identity_operator<V, M, I>> = true;

template <class Operator>
constexpr bool is_diagonal = false;
template <class V, class M>
inline constexpr bool is_diagonal<precond::diagonal<V, M>> = true;

template <class Operator>
constexpr bool is_library_operator =
    has_format<Operator, known_format> || is_identity<Operator> || is_diagonal<Operator> ||
    is_costly_preconditioner<Operator> || is_distributed<Operator>;

// The diagonal preconditioner's weights, and null for the identity.
template <class Preconditioner>
auto weights_of([[maybe_unused]] const Preconditioner& M) {
  if constexpr (is_diagonal<Preconditioner>) {
    return raw_cbegin(M.reciprocals());
  } else {
    return nullptr;
  }
}

template <class Monitor, class Real>
constexpr bool is_library_monitor = false;
template <template <class> class Monitor, class V>
inline constexpr bool is_library_monitor<Monitor<V>, real_t<V>> =
    is_one_of<Monitor<V>, monitor<V>, default_monitor<V>, verbose_monitor<V>,
              convergence_monitor<V>>;

template <class V>
monitor<V>* as_monitor(monitor<V>* derived_monitor) {
  return derived_monitor;
}
inline std::nullptr_t as_monitor(...) {
  return nullptr;
}

template <class Monitor>
constexpr bool is_derived_monitor =
    !std::is_null_pointer_v<decltype(as_monitor(std::declval<Monitor*>()))>;

// Whether a monitor's own finished() takes a policy.
template <class Monitor, class Policy, class Vector, class = void>
constexpr bool takes_policy = false;
template <class Monitor, class Policy, class Vector>
inline constexpr bool takes_policy<Monitor, Policy, Vector,
                                   std::void_t<decltype(std::declval<Monitor&>().finished(
                                       std::declval<Policy&>(), std::declval<Vector&>()))>> = true;

// A monitor of the user's gets the norm as a host array.
template <class V, class Monitor, class Real>
bool is_finished_at(Monitor& monitor, Real norm) {
  using array = array1d<V, host_memory>;
  if constexpr (is_library_monitor<Monitor, Real>) {
    return monitor.record(norm);
  } else if constexpr (takes_policy<Monitor, host_memory, const array>) {
    host_memory exec;
    return monitor.finished(exec, array(1, norm));
  } else {
    return monitor.finished(array(1, norm));
  }
}

// An array view that owns scratch memory.
template <class V, class Space, class Context,
          class Pointer =
              std::conditional_t<std::is_same_v<Space, device_memory>, thrust::device_ptr<V>, V*>>
class pooled_array : public array1d_view<Pointer> {
 public:
  pooled_array() = default;
  explicit pooled_array(scratch<V, Context> storage)
      : array1d_view<Pointer>(Pointer(storage.begin()), Pointer(storage.end())),
        storage_(std::move(storage)) {}

 private:
  scratch<V, Context> storage_;
};

template <class Policy, class Matrix, class X, class Monitor, class Preconditioner, class... Others>
struct solver_traits {
  using context_type = decltype(context_for<Matrix, X>("", std::declval<Policy&>()));
  using space = std::conditional_t<std::is_same_v<context_type, cpu_context>,
                                   default_policy<Matrix, X>, device_memory>;
  // A user's operator may accept vectors of its own value type only.
  using value_type = std::conditional_t<is_library_operator<Matrix>,
                                        promoted_t<value_t<Matrix>, value_t<X>>, value_t<Matrix>>;
  static_assert(std::is_floating_point_v<real_t<value_type>>, "solvers need floating-point values");
  static constexpr bool is_spread = is_distributed<X>;
  static_assert(is_spread == is_distributed<Matrix> || has_format<Matrix, unknown_format>,
                "the matrix and the vectors must all be distributed, or none of them");
  using array = std::conditional_t<is_spread, distributed::array1d<value_type, space>,
                                   array1d<value_type, space>>;

  template <class Operator>
  static constexpr bool applies_unseen =
      is_library_operator<Operator> &&
      !is_replaced<hooks::multiply_hook, Policy, const Operator, const array, array>;

  static constexpr bool fuses = !array_blas<value_type, Policy>::template is_replaced_on<array>;
  static constexpr bool fuses_product =
      fuses && applies_unseen<Matrix> &&
      (is_contiguous_csr<Matrix>() || has_format<Matrix, optimized_format>);
  static constexpr bool skips_preconditioner =
      fuses && applies_unseen<Preconditioner> && is_identity<Preconditioner>;
  static constexpr bool fuses_preconditioner =
      fuses && applies_unseen<Preconditioner> && is_diagonal<Preconditioner>;
  // Or else the host keeps it.
  static constexpr bool keeps_state_nearby = fuses && !is_spread;
  // The stopping test can run beside the vectors.
  static constexpr bool tests_itself = fuses && is_library_monitor<Monitor, real_t<value_type>>;
  static constexpr bool reports = is_derived_monitor<Monitor>;
  // No code of the user's sees the solve.
  static constexpr bool is_unseen = tests_itself && applies_unseen<Matrix> &&
                                    applies_unseen<Preconditioner> &&
                                    (applies_unseen<Others> && ...);
  static constexpr bool on_gpu = !std::is_same_v<context_type, cpu_context>;
  // Iterations can be queued ahead of their results, and those past the last one cost little.
  static constexpr bool queues = is_unseen && (on_gpu || is_spread) &&
                                 !is_costly_preconditioner<Preconditioner> &&
                                 !is_distributed<Preconditioner>;
  static constexpr bool may_reside =
      on_gpu && fuses_product && (skips_preconditioner || fuses_preconditioner);

  // Users' code is promised array1d.
  using part = std::conditional_t<is_unseen, pooled_array<value_type, space, context_type>,
                                  array1d<value_type, space>>;
  using vector = std::conditional_t<!is_unseen, array,
                                    std::conditional_t<is_spread, spread_array<part>, part>>;
};

CUSP_NAMESPACE_END
