// SpMV with a matrix that has no entries, which still calls the epilogue for every row.
#pragma once

#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Sum, class Epilogue>
struct visit_empty_row : Epilogue {
  CUSP_HOST_DEVICE auto operator()(std::size_t row) const {
    return Epilogue::operator()(row, Sum{});
  }
};

template <class Sum, class Context, class Epilogue>
void empty_spmv(const Context& context, std::size_t rows, Epilogue epilogue) {
  if constexpr (has_begin<Epilogue>) {
    for_each_element(context, visit_empty_row<Sum, Epilogue>{epilogue}, reads(positions(rows)));
  } else {
    for_each_index(context, rows, visit_empty_row<Sum, Epilogue>{epilogue});
  }
}

CUSP_NAMESPACE_END
