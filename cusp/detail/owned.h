// A C library's handle that frees itself.
#pragma once

#include <cusp/detail/config.h>

#include <memory>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <auto Destroy>
struct destroy_with {
  template <class Object>
  void operator()(Object object) const {
    Destroy(object);
  }
};

template <class Handle, auto Destroy>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, destroy_with<Destroy>>;

CUSP_NAMESPACE_END
