// Which operators the solvers trust. A trusted one takes any contiguous vectors and works on the
// policy's stream. Only exact types count, because a subclass may override anything.
#pragma once

#include <cusp/detail/array/raw_view.h>
#include <cusp/detail/backend/ranks.h>
#include <cusp/linear_operator.h>

CUSP_NAMESPACE_BEGIN_IN(precond)
template <class ValueType, class MemorySpace>
class diagonal;
CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN
template <class ValueType, class MemorySpace>
class any_operator;
CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

// An operator of the library's derives from this, and names its own type.
template <class Exact>
struct trusted_operator {};

// The base of an operator of cusp::solver's, whose type says nothing of what it does. It has the
// members is_cheap(), is_ours() and diagonal().
struct chosen_at_run_time {};

template <class Operator>
constexpr bool is_chosen_at_run_time = std::is_base_of_v<chosen_at_run_time, Operator>;

// The base of a CSR view whose member `callable`, unless it is null, takes the entries' place.
struct may_be_matrix_free {};

template <class Operator>
constexpr bool is_identity = false;
template <class V, class M, class I>
inline constexpr bool is_identity<identity_operator<V, M, I>> = true;

template <class Operator>
constexpr bool is_diagonal = false;
template <class V, class M>
inline constexpr bool is_diagonal<precond::diagonal<V, M>> = true;

template <class Operator>
constexpr bool is_any_operator = false;
template <class V, class M>
inline constexpr bool is_any_operator<any_operator<V, M>> = true;

// Applying such an operator a few times in vain costs less than waiting to see if it is needed.
template <class Operator>
constexpr bool is_always_cheap =
    has_format<Operator, known_format> || is_identity<Operator> || is_diagonal<Operator>;

template <class Operator>
constexpr bool is_library_operator = is_always_cheap<Operator> || is_distributed<Operator> ||
                                     std::is_base_of_v<trusted_operator<Operator>, Operator>;

struct operator_cost {
  template <class Operator>
  static bool is_cheap([[maybe_unused]] const Operator& M) {
    if constexpr (is_any_operator<Operator>) {
      return M.is_cheap_;
    } else if constexpr (is_chosen_at_run_time<Operator>) {
      return M.is_cheap();
    } else {
      return is_always_cheap<Operator>;
    }
  }

  // Whether applying it runs no callable of the user's, which may count its calls.
  template <class Operator>
  static bool is_ours([[maybe_unused]] const Operator& M) {
    if constexpr (is_any_operator<Operator>) {
      return M.is_ours_;
    } else if constexpr (is_chosen_at_run_time<Operator>) {
      return M.is_ours();
    } else {
      return is_library_operator<Operator>;
    }
  }
};

CUSP_NAMESPACE_END
