// Refuses a change of value type that would turn a finite number into an infinity, or into
// whatever an integer overflows to. Digits may be lost, and a tiny number may round to zero.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/transfer.h>

#include <cuda/std/limits>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether some From is outside the range of To.
template <class From, class To, class Old = real_t<From>, class New = real_t<To>>
constexpr bool narrows() {
  if constexpr (std::is_floating_point_v<New>) {
    return std::is_floating_point_v<Old> && sizeof(New) < sizeof(Old);
  } else if constexpr (std::is_integral_v<New> && !std::is_same_v<New, bool>) {
    return std::is_floating_point_v<Old> || (std::is_integral_v<Old> && sizeof(New) < sizeof(Old));
  } else {
    return false;
  }
}

template <class Real>
struct overflows {
  template <class From>
  CUSP_HOST_DEVICE bool operator()(const From& value) const {
    using limits = ::cuda::std::numeric_limits<Real>;
    if constexpr (is_complex<From>) {
      return (*this)(value.real()) || (*this)(value.imag());
    } else if constexpr (std::is_floating_point_v<Real>) {
      return is_finite(value) && !is_finite(static_cast<Real>(value));
    } else if constexpr (std::is_floating_point_v<From>) {
      // Both bounds are powers of two or 0, and so exact.
      const From whole = ::cuda::std::trunc(value);
      return !(whole >= static_cast<From>(limits::lowest()) &&
               whole < 2 * static_cast<From>((limits::max() >> 1) + 1));
    } else {
      return static_cast<From>(static_cast<Real>(value)) != value;
    }
  }
};

// The values are in the context's memory. It waits for the stream if To is narrower.
template <class To, class Context, class Values>
void require_values_fit([[maybe_unused]] const char* function,
                        [[maybe_unused]] const Context& context,
                        [[maybe_unused]] const Values& values) {
  if constexpr (narrows<value_t<Values>, To>()) {
    if (const auto found = find_first(context, overflows<real_t<To>>{}, values)) {
      fail<format_conversion_exception>(
          function, "the value ", +fetch_element(context, values, found.position),
          " is outside the range of a ", 8 * sizeof(real_t<To>),
          std::is_integral_v<real_t<To>> ? "-bit integer" : "-bit float");
    }
  }
}

// Where a copy reads its source.
template <class From, class To, class Policy>
auto context_to_read(const any_policy<Policy>& exec) {
  if constexpr (crosses_spaces<From, To>) {
    return context_beside<From>(exec);
  } else {
    return context_to_copy<From, To>(exec);
  }
}

// Throws, before a copy between arrays in any spaces, if a value is too large for the target.
// Integers wrap as in C++, since an array of them may hold bit patterns.
template <class Target, class Policy, class Array>
void require_elements_fit([[maybe_unused]] const char* function,
                          [[maybe_unused]] const any_policy<Policy>& exec,
                          [[maybe_unused]] const Array& array) {
  if constexpr (narrows<value_t<Array>, value_t<Target>>() && !std::is_integral_v<value_t<Array>>) {
    require_values_fit<value_t<Target>>(function, context_to_read<Array, Target>(exec), array);
  }
}

// A wider b would round to zero or infinity in the work vectors, and zero passes for solved.
template <class Real, class Wide>
void require_in_range(const char* function, Wide b_norm) {
  const auto rounded = static_cast<Real>(b_norm);
  if (is_finite(b_norm) && rounded != b_norm && !std::isnormal(rounded)) {
    fail(function, "the norm of b is ", b_norm, ", outside the range of the ", 8 * sizeof(Real),
         "-bit floats of the matrix and x");
  }
}

CUSP_NAMESPACE_END
