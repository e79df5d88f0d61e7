// The one type that the readers sort, so that a program compiles one std::sort for them.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I>
struct index_pair {
  I first, second;

  bool operator<(const index_pair& other) const {
    return first != other.first ? first < other.first : second < other.second;
  }
};

CUSP_NAMESPACE_END
