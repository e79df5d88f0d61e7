// The base or member that makes a moved-from object an empty one.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// A `T` that a move leaves as `T()`, so that no shape outlives the arrays that it describes.
template <class T>
class emptied_by_move : public T {
 public:
  /// \cond
  using T::T;
  emptied_by_move() = default;
  emptied_by_move(T value) : T(std::move(value)) {}
  emptied_by_move(const emptied_by_move&) = default;
  emptied_by_move(emptied_by_move&& other) noexcept : T(std::exchange<T>(other, T())) {}
  emptied_by_move& operator=(const emptied_by_move&) = default;
  emptied_by_move& operator=(emptied_by_move&& other) noexcept {
    T::operator=(std::exchange<T>(other, T()));
    return *this;
  }
  ~emptied_by_move() = default;
  /// \endcond
};

CUSP_NAMESPACE_END
