// Converts between BSR and CSR or COO, in one context.
#pragma once

#include <cusp/convert/detail/plain_matrices.h>
#include <cusp/detail/matrix/block_access.h>
#include <cusp/detail/matrix/entry_groups.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Blocks>
struct scalar_row_offset {
  Blocks A;

  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t row) const {
    const auto block_row = static_cast<typename Blocks::index>(row / A.size);
    if (A.nnz == 0) return 0;
    const std::int64_t first = A.row_at(block_row), i = row % A.size;
    return first * A.area() + (i == 0 ? 0 : i * A.size * (A.row_at(block_row + 1) - first));
  }
};

template <class Blocks, class Columns, class Values>
struct store_block_element {
  Blocks A;
  const std::int64_t* offsets;
  Columns columns;
  Values values;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    const std::size_t in_row = k - offsets[row];
    const std::size_t block =
        A.row_at(static_cast<typename Blocks::index>(row / A.size)) + in_row / A.size;
    const auto i = static_cast<int>(row % A.size), j = static_cast<int>(in_row % A.size);
    columns[k] = static_cast<iterator_value_t<Columns>>(
        static_cast<std::size_t>(element(A.columns, block)) * A.size + j);
    values[k] = static_cast<iterator_value_t<Values>>(element(A.values, A.position(block, i, j)));
  }
};

// Every element of a block becomes an entry, so the pattern does not depend on the values.
template <class Context, class Source, class Target>
void from_blocks(const Context& context, const Source& source, Target& target) {
  check_indices(convert_name, context, block_pattern(convert_name, source));
  using Blocks = decltype(block_arrays_of(convert_name, source));
  const Blocks A = block_arrays_of(convert_name, source);
  const auto offsets = scratch_copy<std::int64_t>(
      context, tabulated(source.num_rows + 1, scalar_row_offset<Blocks>{A}));
  pending_sparse result(target, source.num_rows, source.num_cols, source.num_entries);
  if constexpr (has_format<Target, csr_format>) {
    copy_elements(context, offsets, result.rows.elements());
  } else {
    expand_offsets(context, offsets, result.rows.elements());
  }
  auto columns = result.columns.elements();
  auto values = result.values.elements();
  for_each_entry(
      context, offsets, source.num_entries,
      store_block_element<Blocks, decltype(raw_begin(columns)), decltype(raw_begin(values))>{
          A, offsets.data(), raw_begin(columns), raw_begin(values)});
  result.commit();
}

struct block_index_step {
  std::size_t size;
  template <class From, class To>
  CUSP_HOST_DEVICE void operator()(From index, To& block) const {
    block = static_cast<To>(static_cast<std::size_t>(index) / size);
  }
};

// One thread has a whole block, so its duplicates add up in order.
template <class Entries, class Position, class Values>
struct fill_block {
  Entries A;  // As COO.
  const Position *starts, *order;
  std::size_t size;
  block_layout layout;
  Values values;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t block) const {
    for (Position p = starts[block]; p < starts[block + 1]; ++p) {
      const std::size_t i = element(A.rows, order[p]) % size,
                        j = element(A.columns, order[p]) % size;
      const std::size_t at =
          block * size * size + (layout == block_layout::by_rows ? i * size + j : j * size + i);
      values[at] =
          element(values, at) + static_cast<iterator_value_t<Values>>(element(A.values, order[p]));
    }
  }
};

// From checked CSR, to blocks of the size and layout that the target has.
template <class Context, class Source, class Target>
void from_rows(const Context& context, const Source& A, Target& target, bsr_format) {
  using I = typename Target::index_type;
  using Index = work_index_t<const I*, const typename Source::index_type*>;
  const std::size_t size = target.block_size;
  require_block_size(convert_name, A.num_rows, A.num_cols, size);
  require_index_range<I, format_conversion_exception>(convert_name, A.num_rows, A.num_cols, 0);
  const auto rows = make_scratch<Index>(context, A.num_entries);
  expand_offsets(context, prefix(A.row_offsets, A.num_rows == 0 ? 0 : A.num_rows + 1), rows);
  const auto in_blocks = [&](const auto& indices) {
    auto blocks = make_scratch<Index>(context, A.num_entries);
    for_each_element(context, block_index_step{size}, reads(prefix(indices, A.num_entries)),
                     writes(blocks));
    return blocks;
  };
  const auto groups =
      group_entries(convert_name, context, in_blocks(rows), in_blocks(A.column_indices));
  const std::size_t blocks = groups.rows.size();
  require_index_range<I, format_conversion_exception>(convert_name, 0, 0, blocks);

  pending_array offsets(target.row_offsets, A.num_rows / size + 1);
  pending_array columns(target.column_indices, blocks);
  pending_array values(target.values, checked_product(convert_name, blocks, size * size));
  compress_indices(context, groups.rows, offsets.elements());
  copy_elements(context, groups.columns, columns.elements());
  auto elements = values.elements();
  fill_elements(context, elements, {});
  const auto entries = kernel_arrays(
      convert_name,
      coo_over(A.num_rows, A.num_cols, rows, A.column_indices, prefix(A.values, A.num_entries)));
  for_each_index(context, blocks,
                 fill_block<std::decay_t<decltype(entries)>, Index, decltype(raw_begin(elements))>{
                     entries, groups.starts.data(), groups.order.data(), size, target.layout,
                     raw_begin(elements)});
  offsets.commit();
  columns.commit();
  values.commit();
  set_shape(target, A.num_rows, A.num_cols, elements.size());
}

CUSP_NAMESPACE_END
