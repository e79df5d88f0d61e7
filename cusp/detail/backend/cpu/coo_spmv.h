// COO SpMV on the CPU.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

#include <cuda/std/functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A has at least one entry. Equal chunks of entries are summed at once if the rows are in order;
// a chunk's last row, which the next may share, is added afterwards.
template <class Sum, class Matrix, class X, class Y>
void coo_spmv(const cpu_context& context, const Matrix& A, X x, Y y) {
  using Index = typename Matrix::index;
  const auto entries = static_cast<std::size_t>(A.nnz);
  const auto term = [&](std::size_t k) {
    return times<Sum>{}(element(A.values, k), element(x, element(A.columns, k)));
  };
  const auto row_of = [&](std::size_t k) { return A.row_at(static_cast<Index>(k)); };
  const auto add = [&](Index row, const Sum& sum) {
    store_row<Y>{y}(row, static_cast<Sum>(element(y, row)) + sum);
  };

  fill_elements(context, range{y, static_cast<std::size_t>(A.num_rows)}, {});
  if (find_first(context, ::cuda::std::greater<>{}, range{A.rows, entries - 1},
                 range{A.rows + 1, entries - 1})) {
    for (std::size_t k = 0; k < entries; ++k) add(row_of(k), term(k));
    return;
  }

  const std::size_t chunks = divide_up(entries, elements_per_chunk);
  const auto last_of = [&](std::size_t c) {
    return smaller(entries, (c + 1) * elements_per_chunk) - 1;
  };
  const auto carries = make_scratch<Sum>(context, chunks);
  context.for_each_chunk(chunks, [&](std::size_t c) {
    const std::size_t last = last_of(c);
    Sum sum{};
    for (std::size_t k = c * elements_per_chunk; k < last; ++k) {
      sum = sum + term(k);
      if (row_of(k) != row_of(k + 1)) store_row<Y>{y}(row_of(k), std::exchange(sum, Sum{}));
    }
    carries.data()[c] = sum + term(last);
  });
  for (std::size_t c = 0; c < chunks; ++c) add(row_of(last_of(c)), carries.data()[c]);
}

CUSP_NAMESPACE_END
