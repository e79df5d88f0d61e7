/// \file
/// What the library's `par` policies have in common.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(system)

/// Gives a policy the call `par(allocator)`.
template <class ThrustPolicy>
struct allocator_aware {
  /// A policy that takes temporary storage from `allocator`, which may also be a pointer to a
  /// Thrust memory resource.
  template <class Allocator>
  auto operator()(Allocator&& allocator) const {
    return ThrustPolicy{}(std::forward<Allocator>(allocator));
  }
};

CUSP_NAMESPACE_END
