// Views of raw memory.
#pragma once

#include <cusp/array1d_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Space, class T>
using pointer_in =
    std::conditional_t<std::is_same_v<Space, device_memory>, thrust::device_ptr<T>, T*>;

// Raw memory as the kind of view that a user's code expects in that memory space.
template <class Space, class T>
array1d_view<pointer_in<Space, T>> view_in(range<T*> array) {
  return {pointer_in<Space, T>(array.first), pointer_in<Space, T>(array.first + array.size())};
}

CUSP_NAMESPACE_END
