// The matrix of a system's nodes, with one entry for each block, from which aggregates are chosen.
#pragma once

#include <cusp/precond/amg/detail/block_product.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What an entry adds to its block's, after scaling to a unit diagonal. The trace over the first
// `traced` unknowns is a scalar diffusion if the system is elasticity, so its signs and sizes show
// thin cells. With `traced` 0, the moduli of the whole block are summed.
template <class I, class V>
struct part_of_node_entry {
  raw_rows<I, V> A;
  const V* reciprocals;
  I size, traced;

  CUSP_HOST_DEVICE V operator()(std::size_t row, std::size_t k) const {
    const I column = A.columns[k];
    const auto own = static_cast<I>(row % size);
    if (traced != 0 && (own >= traced || column % size != own)) return {};
    const V scaled = A.values[k] * (::cuda::std::sqrt(cusp::abs(reciprocals[row])) *
                                    ::cuda::std::sqrt(cusp::abs(reciprocals[column])));
    if (traced == 0) return cusp::abs(scaled);
    return real_part(reciprocals[row]) < 0 ? -scaled : scaled;
  }
};

template <class I, class V>
struct sum_full_blocks {
  part_of_node_entry<I, V> part;
  const I* offsets;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t node, Lanes lanes) const {
    const I size = part.size;
    for (I block = lanes.member; block < offsets[node + 1] - offsets[node]; block += lanes.size) {
      V sum{};
      for (I i = 0; i < (part.traced == 0 ? size : part.traced); ++i) {
        const std::size_t row = node * size + i;
        const I first = part.A.rows[row] + block * size;
        for (I j = part.traced == 0 ? 0 : i; j < (part.traced == 0 ? size : i + 1); ++j)
          sum += part(row, first + j);
      }
      values[offsets[node] + block] = sum;
    }
  }
};

template <class I, class V>
struct store_node_part {
  part_of_node_entry<I, V> part;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    values[k] = part(row, k);
  }
};

struct quotient_by {
  std::ptrdiff_t divisor;
  CUSP_HOST_DEVICE std::ptrdiff_t operator()(std::ptrdiff_t i) const { return i / divisor; }
};

template <class Context, class I, class V>
scratch_rows<I, V, Context> matrix_of_nodes(const Context& context,
                                            const part_of_node_entry<I, V>& part, bool is_full) {
  raw_rows<I, V> A = part.A;
  if (is_full) {
    const auto size = static_cast<int>(part.size);
    auto nodes = pattern_of_blocks(context, blocks_in_rows<I, V>{A, size, size});
    resize_unfilled(nodes.values, nodes.column_indices.size());
    for_each_row(context, nodes.arrays(),
                 sum_full_blocks<I, V>{part, nodes.row_offsets.data(), nodes.values.data()});
    return nodes;
  }
  // Two products with matrices of ones gather the columns and then the rows.
  const std::size_t rows = A.num_rows;
  const std::size_t nodes = rows / part.size;
  const auto numbers = scratch_copy<I>(context, positions(rows + 1));
  const auto node_of = scratch_copy<I>(context, tabulated(rows, quotient_by{part.size}));
  const auto firsts = scratch_copy<I>(context, tabulated(nodes + 1, times_stride{part.size}));
  const auto ones = filled<V>(context, rows, V(1));
  const auto parts = make_scratch<V>(context, A.nnz);
  for_each_entry(context, range{A.rows, rows + 1}, parts.size(),
                 store_node_part<I, V>{part, parts.data()});
  A.values = parts.data();
  const auto by_columns = scratch_product(
      context, A, {numbers.data(), node_of.data(), ones.data(), A.num_rows, A.num_rows}, nodes);
  return scratch_product(context,
                         {firsts.data(), numbers.data(), ones.data(),
                          static_cast<decltype(A.num_rows)>(nodes), A.num_rows},
                         by_columns.arrays(), nodes);
}

CUSP_NAMESPACE_END
