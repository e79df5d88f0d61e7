// Calls CUB's device algorithms with storage from a context.
#pragma once

#include <cusp/detail/backend/scratch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Algorithm>
void call_cub(const cuda_context& context, const char* action, Algorithm algorithm) {
  std::size_t bytes = 0;
  check_cuda(algorithm(nullptr, bytes), action);
  const auto storage = make_scratch<char>(context, larger<std::size_t>(bytes, 1));
  check_cuda(algorithm(storage.data(), bytes), action);
}

CUSP_NAMESPACE_END
