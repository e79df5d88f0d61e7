// Lets a user's policy replace an algorithm through argument-dependent lookup.
#pragma once

#include <cusp/execution_policy.h>

// Declares detail::hooks::NAME_hook, which finds and calls the NAME in a policy's namespace. Lookup
// also finds the library's own NAME. The probe's overload matches the policy more closely than that
// one does, and less closely than a user's, so it is chosen exactly when the user has none.
#define CUSP_DECLARE_HOOK(NAME)                                                     \
  CUSP_NAMESPACE_BEGIN_IN(detail::hooks)                                            \
  namespace probe {                                                                 \
  template <class Policy, class... Arguments>                                       \
  not_replaced NAME(thrust::execution_policy<Policy>&, Arguments&...);              \
  struct NAME##_probe {                                                             \
    template <class... Arguments>                                                   \
    auto operator()(Arguments&... arguments) const -> decltype(NAME(arguments...)); \
  };                                                                                \
  }                                                                                 \
  struct NAME##_hook {                                                              \
    using finder = probe::NAME##_probe;                                             \
    CUSP_CALLS_ANYTHING                                                             \
    template <class... Arguments>                                                   \
    CUSP_HOST_DEVICE decltype(auto) operator()(Arguments&... arguments) const {     \
      return NAME(arguments...);                                                    \
    }                                                                               \
  };                                                                                \
  CUSP_NAMESPACE_END

// Returns the result of the policy's NAME if it has one; otherwise runs the block that follows.
#define CUSP_UNLESS_REPLACED(NAME, EXEC, ...)                                                  \
  if constexpr (decltype(::cusp::detail::is_replaced_for(::cusp::detail::hooks::NAME##_hook{}, \
                                                         EXEC, __VA_ARGS__))::value) {         \
    return ::cusp::detail::hooks::NAME##_hook{}(::cusp::detail::derived(EXEC), __VA_ARGS__);   \
  } else

CUSP_NAMESPACE_BEGIN_IN(detail)

struct not_replaced {};

template <class Hook, class Policy, class... Arguments>
constexpr bool is_replaced =
    !std::is_invocable_r_v<not_replaced, typename Hook::finder, Policy&, Arguments&...>;

template <class Hook, class Policy, class... Arguments>
CUSP_HOST_DEVICE std::bool_constant<is_replaced<Hook, Policy, Arguments...>> is_replaced_for(
    Hook, const any_policy<Policy>&, Arguments&...);

CUSP_NAMESPACE_END
