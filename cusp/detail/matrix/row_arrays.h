// Helpers of the matrix containers and their views.
#pragma once

#include <cusp/convert.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Gives a freshly built matrix to the user's, without a copy if their types agree.
template <class Built, class Target>
void deliver(Built& built, Target& target) {
  if constexpr (std::is_base_of_v<Built, Target>) {
    static_cast<Built&>(target).swap(built);
  } else {
    cusp::convert(built, target);
  }
}

// The plain view type of an array, a view or a computed array.
template <class Array>
using view_t = array1d_view<decltype(std::declval<Array&>().begin())>;

CUSP_NAMESPACE_END
