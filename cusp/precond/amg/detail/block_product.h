// SpGEMM of CSR matrices that consist of full blocks. The symbolic phase works on one entry for
// each block, and the numeric phase multiplies blocks.
#pragma once

#include <cusp/detail/backend/bundle.h>
#include <cusp/precond/amg/detail/scratch_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Each block of the left matrix is rows x inner, and each of the right one inner x columns.
struct block_shapes {
  int rows = 1, inner = 1, columns = 1;

  bool are_scalars() const { return rows == 1 && inner == 1 && columns == 1; }
};

// A CSR matrix of full blocks, by its block rows.
template <class I, class V>
struct blocks_in_rows {
  raw_rows<I, V> A;
  int height, width;

  CUSP_HOST_DEVICE std::size_t num_rows() const { return A.num_rows / height; }
  CUSP_HOST_DEVICE I blocks_before(std::size_t row) const {
    return A.rows[row * height] / (height * width);
  }
  CUSP_HOST_DEVICE I operator()(std::ptrdiff_t row) const { return blocks_before(row); }
};

template <class I, class V>
struct list_block_columns {
  blocks_in_rows<I, V> blocks;
  I* columns;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I before = blocks.blocks_before(row);
    const I* const first = blocks.A.columns + blocks.A.rows[row * blocks.height];
    for (I k = lanes.member, count = blocks.blocks_before(row + 1) - before; k < count;
         k += lanes.size)
      columns[before + k] = first[k * blocks.width] / blocks.width;
  }
};

// A matrix with an entry for each block, and no values yet.
template <class Context, class I, class V>
scratch_rows<I, V, Context> pattern_of_blocks(const Context& context,
                                              const blocks_in_rows<I, V>& blocks) {
  scratch_rows<I, V, Context> pattern{
      scratch_copy<I>(context, tabulated(blocks.num_rows() + 1, blocks)),
      make_scratch<I>(context, blocks.A.nnz / (blocks.height * blocks.width)),
      make_scratch<V>(context, 0)};
  for_each_row(context, pattern.arrays(),
               list_block_columns<I, V>{blocks, pattern.column_indices.data()});
  return pattern;
}

template <class I, class V>
struct find_gap_in_blocks {
  raw_rows<I, V> A;
  I size;
  int* has_gap;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I* const top = A.rows + (row - row % size);
    const I length = A.rows[row + 1] - A.rows[row];
    bool is_full = length % size == 0 && length == top[1] - top[0];
    for (I k = lanes.member; is_full && k < length; k += lanes.size) {
      const I first = A.columns[top[0] + k - k % size];
      is_full = first % size == 0 && A.columns[A.rows[row] + k] == first + k % size;
    }
    if (!is_full) shared_integer(*has_gap).set(1);
  }
};

// Whether every entry is stored in each block that has any. `size` divides the rows.
template <class Context, class I, class V>
bool has_full_blocks(const Context& context, const raw_rows<I, V>& A, std::size_t size) {
  const auto has_gap = filled<int>(context, 1, 0);
  for_each_row(context, A, find_gap_in_blocks<I, V>{A, static_cast<I>(size), has_gap.data()});
  return fetch(context, has_gap.data()) == 0;
}

// The pattern of one scalar row, from that of its block row.
template <class I, class V>
struct expand_block_row {
  raw_rows<I, V> blocks;
  int height, width;
  I *offsets, *columns;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I before = blocks.rows[row / height];
    const I length = (blocks.rows[row / height + 1] - before) * width;
    const I first = before * height * width + static_cast<I>(row % height) * length;
    if (row == 0) offsets[0] = 0;
    if (lanes.member == 0) offsets[row + 1] = first + length;
    for (I k = lanes.member; k < length; k += lanes.size)
      columns[first + k] = blocks.columns[before + k / width] * width + k % width;
  }
};

// Computes the blocks of A B that C has. A group of lanes sums one tile of a block. They take turns
// at A's blocks and search B's rows for their terms, so that the order of the terms is fixed.
template <class I, class V>
struct sum_product_blocks {
  static constexpr int tile = 3;
  raw_rows<I, V> A, B, C;
  raw_rows<I, V> blocks_of_a, blocks_of_b;
  block_shapes shapes;
  V* values;
  unsigned groups_per_row = 1;

  CUSP_HOST_DEVICE int tiles_across() const { return (shapes.columns + tile - 1) / tile; }
  CUSP_HOST_DEVICE int tiles() const { return tiles_across() * ((shapes.rows + tile - 1) / tile); }

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t group, Lanes lanes) const {
    const std::size_t row = group / groups_per_row;
    const I first = C.rows[row * shapes.rows];
    const I length = C.rows[row * shapes.rows + 1] - first;
    for (auto item = static_cast<I>(group - row * groups_per_row);
         item < length / shapes.columns * tiles(); item += groups_per_row) {
      const I block = first + item / tiles() * shapes.columns;
      const int top = static_cast<int>(item % tiles()) / tiles_across() * tile;
      const int left = static_cast<int>(item % tiles()) % tiles_across() * tile;
      bundle<V, tile * tile> sums;
      add_terms(row, C.columns[block] / shapes.columns, top, left, lanes, sums.at);
      sums = lanes.sum(sums);
      CUSP_UNROLL
      for (int e = 0; e < tile * tile; ++e) {
        if (lanes.member == 0 && top + e / tile < shapes.rows && left + e % tile < shapes.columns)
          values[block + (top + e / tile) * length + left + e % tile] = sums.at[e];
      }
    }
  }

  template <class Lanes>
  CUSP_HOST_DEVICE void add_terms(std::size_t row, I column, int top, int left, Lanes lanes,
                                  V (&sums)[tile * tile]) const {
    const I before = blocks_of_a.rows[row];
    const I count = blocks_of_a.rows[row + 1] - before;
    for (I k = lanes.member; k < count; k += lanes.size) {
      const I middle = blocks_of_a.columns[before + k];
      const I first = blocks_of_b.rows[middle];
      const I last = blocks_of_b.rows[middle + 1];
      const I place = bisect(first, last, [&](I m) { return blocks_of_b.columns[m] < column; });
      if (place == last || blocks_of_b.columns[place] != column) continue;
      const V* a = A.values + (before * shapes.rows + k) * shapes.inner;
      const V* b = B.values + (first * shapes.inner + place - first) * shapes.columns;
      for (int m = 0; m < shapes.inner; ++m, ++a, b += (last - first) * shapes.columns) {
        // A tile that overhangs its block repeats the last row or column, to no effect.
        CUSP_UNROLL
        for (int i = 0; i < tile; ++i) {
          const V factor = a[smaller(top + i, shapes.rows - 1) * count * shapes.inner];
          CUSP_UNROLL
          for (int j = 0; j < tile; ++j)
            sums[i * tile + j] += factor * b[smaller(left + j, shapes.columns - 1)];
        }
      }
    }
  }
};

// c += a b, for blocks whose rows are those pitches apart. Fixed sizes keep b in registers.
template <int Inner, int Width, class V>
void add_block_product(block_shapes shapes, const V* a, std::size_t a_pitch, const V* b,
                       std::size_t b_pitch, V* c, std::size_t c_pitch) {
  if constexpr (Width == 0) {
    for (int i = 0; i < shapes.rows; ++i, a += a_pitch, c += c_pitch) {
      for (int m = 0; m < shapes.inner; ++m) {
        for (int j = 0; j < shapes.columns; ++j) c[j] += a[m] * b[m * b_pitch + j];
      }
    }
  } else {
    V right[Inner][Width];
    for (int m = 0; m < Inner; ++m) std::copy_n(b + m * b_pitch, Width, right[m]);
    for (int i = 0; i < shapes.rows; ++i, a += a_pitch, c += c_pitch) {
      V left[Inner];
      std::copy_n(a, Inner, left);
      for (int j = 0; j < Width; ++j) {
        V sum = c[j];
        for (int m = 0; m < Inner; ++m) sum += left[m] * right[m][j];
        c[j] = sum;
      }
    }
  }
}

// sum_product_blocks on one CPU thread, where searching would cost more than the products. It walks
// each row of B beside C's, and adds the terms in the same order. Sizes of 0 stand for any.
template <int Inner, int Width, class I, class V>
void merge_product_blocks(const sum_product_blocks<I, V>& product, std::size_t row) {
  [[maybe_unused]] const auto [A, B, C, blocks_of_a, blocks_of_b, shapes, values, groups] = product;
  const int width = shapes.columns;
  const I start = C.rows[row * shapes.rows];
  const I length = C.rows[row * shapes.rows + 1] - start;
  std::fill_n(values + start, length * shapes.rows, V{});
  const I before = blocks_of_a.rows[row];
  const I count = blocks_of_a.rows[row + 1] - before;
  for (I k = 0; k < count; ++k) {
    const I middle = blocks_of_a.columns[before + k];
    const I first = blocks_of_b.rows[middle];
    const I blocks = blocks_of_b.rows[middle + 1] - first;
    const V* const a = A.values + (before * shapes.rows + k) * shapes.inner;
    const V* b = B.values + first * shapes.inner * width;
    for (I block = 0, place = 0; block < blocks; ++block, b += width) {
      const I column = blocks_of_b.columns[first + block] * width;
      while (place < length && C.columns[start + place] < column) place += width;
      if (place == length || C.columns[start + place] != column) continue;
      add_block_product<Inner, Width>(shapes, a, count * shapes.inner, b, blocks * width,
                                      values + start + place, length);
    }
  }
}

template <class Context, class I, class V>
void sum_blocks(const Context& context, sum_product_blocks<I, V> product) {
  const std::size_t rows = product.blocks_of_a.num_rows;
  if constexpr (std::is_same_v<Context, cpu_context>) {
    constexpr std::size_t per_chunk = 32;
    const std::pair sizes(product.shapes.inner, product.shapes.columns);
    const auto merge = sizes == std::pair(3, 6)   ? merge_product_blocks<3, 6, I, V>
                       : sizes == std::pair(6, 6) ? merge_product_blocks<6, 6, I, V>
                       : sizes == std::pair(3, 3) ? merge_product_blocks<3, 3, I, V>
                       : sizes == std::pair(2, 3) ? merge_product_blocks<2, 3, I, V>
                                                  : merge_product_blocks<0, 0, I, V>;
    context.for_each_chunk(divide_up(rows, per_chunk), [&](std::size_t chunk) {
      for (std::size_t row = chunk * per_chunk; row < smaller(rows, (chunk + 1) * per_chunk); ++row)
        merge(product, row);
    });
  } else {
    const std::size_t blocks = product.C.nnz / (product.shapes.rows * product.shapes.columns);
    product.groups_per_row = static_cast<unsigned>(blocks * product.tiles() / (rows + 1) + 1);
    // Adding up the lanes' tiles is dear, so many lanes pay only where the GPU would be idle.
    const bool is_small = rows * product.groups_per_row < 100'000;
    const std::size_t lanes = product.blocks_of_a.nnz / (rows + 1) / (is_small ? 2 : 16);
    for_each_group(context, rows * product.groups_per_row, lanes, product);
  }
}

// As repeated_spgemm, for blocks of any shape.
class repeated_block_product {
 public:
  template <class Context, class I, class V, class Indices, class ValuesFor>
  void multiply(const Context& context, block_shapes shapes, const raw_rows<I, V>& A,
                const raw_rows<I, V>& B, std::size_t num_cols, Indices& offsets, Indices& columns,
                ValuesFor values_for) {
    if (shapes.are_scalars())
      return scalars_.multiply(amg_name, context, A, B, num_cols, offsets, columns, values_for);
    const auto a = pattern_of_blocks(context, blocks_in_rows<I, V>{A, shapes.rows, shapes.inner});
    const auto b =
        pattern_of_blocks(context, blocks_in_rows<I, V>{B, shapes.inner, shapes.columns});
    if (!has_pattern_) {
      scratch_rows<I, V, Context> c{make_scratch<I>(context, 0), make_scratch<I>(context, 0),
                                    make_scratch<V>(context, 0)};
      repeated_spgemm().symbolic(amg_name, context, a.arrays(), b.arrays(),
                                 num_cols / shapes.columns, c.row_offsets, c.column_indices);
      const std::size_t nnz = c.column_indices.size() * shapes.rows * shapes.columns;
      require_index_range<I>(amg_name, A.num_rows, num_cols, nnz);
      resize_unfilled(offsets, A.num_rows + std::size_t{1});
      resize_unfilled(columns, nnz);
      for_each_warp(context, A.num_rows,
                    expand_block_row<I, V>{c.arrays(), shapes.rows, shapes.columns,
                                           raw_begin(offsets), raw_begin(columns)});
      has_pattern_ = true;
    }
    const raw_rows<I, V> C{raw_cbegin(offsets), raw_cbegin(columns), nullptr, A.num_rows,
                           static_cast<decltype(A.nnz)>(columns.size())};
    sum_blocks(context, sum_product_blocks<I, V>{A, B, C, a.arrays(), b.arrays(), shapes,
                                                 values_for(columns.size())});
  }

  // C = A B, where the csr_matrix C keeps the pattern from one call to the next.
  template <class Context, class I, class V, class Csr>
  void multiply(const Context& context, block_shapes shapes, const raw_rows<I, V>& A,
                const raw_rows<I, V>& B, std::size_t num_cols, Csr& C) {
    multiply(context, shapes, A, B, num_cols, C.row_offsets, C.column_indices,
             values_in(C, A.num_rows, num_cols));
  }

 private:
  repeated_spgemm scalars_;
  bool has_pattern_ = false;
};

CUSP_NAMESPACE_END
