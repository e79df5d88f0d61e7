// CSR matrices that live only while a level is set up, in scratch memory, which is quicker to get
// than an array's.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A scratch array that SpGEMM can resize.
template <class T, class Context>
struct resizable_scratch : scratch<T, Context> {
  explicit resizable_scratch(const Context& context) : scratch<T, Context>(context, 0) {}
  resizable_scratch(scratch<T, Context>&& array) : scratch<T, Context>(std::move(array)) {}

  friend void resize_unfilled(resizable_scratch& array, std::size_t size) {
    array = scratch<T, Context>(array.context_, size);
  }
};

template <class I, class V, class Context>
struct scratch_rows {
  resizable_scratch<I, Context> row_offsets, column_indices;
  resizable_scratch<V, Context> values;

  raw_rows<I, V> arrays() const {
    using Index = typename raw_rows<I, V>::index;
    return {row_offsets.data(), column_indices.data(), values.data(),
            static_cast<Index>(row_offsets.size() - 1), static_cast<Index>(column_indices.size())};
  }
};

// Row i gets room for counts[i] entries. The last count belongs to no row.
template <class V, class I, class Context>
scratch_rows<I, V, Context> rows_of_lengths(const Context& context, scratch<I, Context> counts,
                                            bool has_values = true) {
  auto counted = summed_counts(context, std::move(counts));
  return {std::move(counted.offsets), make_scratch<I>(context, counted.total),
          make_scratch<V>(context, has_values ? counted.total : 0)};
}

// A B, where B's rows are sorted.
template <class Context, class I, class V>
scratch_rows<I, V, Context> scratch_product(const Context& context, const raw_rows<I, V>& A,
                                            const raw_rows<I, V>& B, std::size_t num_cols) {
  scratch_rows<I, V, Context> C{make_scratch<I>(context, 0), make_scratch<I>(context, 0),
                                make_scratch<V>(context, 0)};
  repeated_spgemm().multiply(amg_name, context, A, B, num_cols, C.row_offsets, C.column_indices,
                             [&](std::size_t nnz) {
                               resize_unfilled(C.values, nnz);
                               return C.values.data();
                             });
  return C;
}

CUSP_NAMESPACE_END
