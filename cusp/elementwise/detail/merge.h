// An entry-by-entry function of two CSR matrices with sorted rows, by merging them.
//
// The merged entries and the ends of the rows are cut into equal chunks, so long and empty rows are
// shared out too. A first pass counts each chunk's results, and a second writes them.
#pragma once

#include <cusp/convert/detail/sorted_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Left, class Right, class V, class Operation>
struct merged_rows {
  using T = promoted_t<typename Left::value_type, typename Right::value_type>;
  using Index = work_index_t<const typename Left::index*, const typename Right::index*>;
  struct cut {
    Index row, a, b;
  };

  Left A;
  Right B;
  Operation operation;

  CUSP_HOST_DEVICE std::int64_t work_before(Index row) const {
    return std::int64_t{row} + A.row_at(row) + B.row_at(row);
  }
  CUSP_HOST_DEVICE Index left_column(Index a) const {
    return static_cast<Index>(element(A.columns, a));
  }
  CUSP_HOST_DEVICE Index right_column(Index b) const {
    return static_cast<Index>(element(B.columns, b));
  }

  // The least column that either row has from here on.
  CUSP_HOST_DEVICE Index next_column(cut at, Index a_end, Index b_end) const {
    if (at.a == a_end) return right_column(at.b);
    return at.b == b_end ? left_column(at.a) : smaller(left_column(at.a), right_column(at.b));
  }

  // The cut never separates entries that have the same row and column.
  CUSP_HOST_DEVICE cut cut_at(std::int64_t work) const {
    const Index row =
        bisect<Index>(0, A.num_rows, [&](Index r) { return work_before(r + 1) <= work; });
    const Index a = A.row_at(row), b = B.row_at(row);
    if (row == A.num_rows) return {row, a, b};
    const Index a_end = A.row_at(row + 1), b_end = B.row_at(row + 1);
    const std::int64_t taken = work - work_before(row);
    const auto from_a = bisect(larger<std::int64_t>(0, taken - (b_end - b)),
                               smaller<std::int64_t>(taken, a_end - a), [&](std::int64_t i) {
                                 return left_column(static_cast<Index>(a + i)) <=
                                        right_column(static_cast<Index>(b + taken - 1 - i));
                               });
    const cut at{row, static_cast<Index>(a + from_a), static_cast<Index>(b + taken - from_a)};
    if (at.a == a_end && at.b == b_end) return at;
    const Index column = next_column(at, a_end, b_end);
    return {row, bisect(a, at.a, [&](Index k) { return left_column(k) < column; }),
            bisect(b, at.b, [&](Index k) { return right_column(k) < column; })};
  }

  // Calls entry(column, value) for each nonzero result, and end_row(row) after each row.
  CUSP_CALLS_ANYTHING
  template <class Entry, class EndRow>
  CUSP_HOST_DEVICE void walk(cut at, cut to, Entry entry, EndRow end_row) const {
    Operation function = operation;  // A copy, because the user's call operator may be non-const.
    for (;; end_row(at.row++)) {
      const Index a_end = at.row == to.row ? to.a : A.row_at(at.row + 1);
      const Index b_end = at.row == to.row ? to.b : B.row_at(at.row + 1);
      while (at.a < a_end || at.b < b_end) {
        const Index column = next_column(at, a_end, b_end);
        T left{}, right{};
        for (; at.a < a_end && left_column(at.a) == column; ++at.a)
          left += static_cast<T>(element(A.values, at.a));
        for (; at.b < b_end && right_column(at.b) == column; ++at.b)
          right += static_cast<T>(element(B.values, at.b));
        const auto value = static_cast<V>(function(left, right));
        if (value != V{}) entry(column, value);
      }
      if (at.row == to.row) return;
    }
  }
};

template <class Merged>
struct cut_chunk {
  Merged merged;
  std::int64_t length;
  CUSP_HOST_DEVICE auto operator()(std::ptrdiff_t chunk) const {
    return merged.cut_at(chunk * length);
  }
};

template <class Merged>
struct count_chunk {
  Merged merged;
  const typename Merged::cut* cuts;

  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t chunk) const {
    std::int64_t count = 0;
    merged.walk(cuts[chunk], cuts[chunk + 1], [&](auto, const auto&) { ++count; }, [](auto) {});
    return count;
  }
};

template <class Merged, class I, class V>
struct write_chunk {
  Merged merged;
  const typename Merged::cut* cuts;
  const std::int64_t* starts;
  I *offsets, *columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t chunk) const {
    std::int64_t k = starts[chunk];
    if (chunk == 0) offsets[0] = 0;
    merged.walk(
        cuts[chunk], cuts[chunk + 1],
        [&](auto column, const V& value) {
          columns[k] = static_cast<I>(column);
          values[k++] = value;
        },
        [&](auto row) { offsets[row + 1] = static_cast<I>(k); });
  }
};

// A and B are checked CSR of one shape.
template <class Context, class Left, class Right, class Target, class Operation>
void merge_entries(const char* function, const Context& context, const Left& A, const Right& B,
                   Target& target, Operation operation) {
  using I = typename Target::index_type;
  using V = value_t<Target>;
  constexpr std::int64_t length = std::is_same_v<Context, cpu_context> ? 128 : 8;
  if (A.num_rows == 0) {
    return store_rows(context, {0, A.num_cols, 0}, target, true,
                      [&](I* offsets, I*, V*) { fill_elements(context, range{offsets, 1}, 0); });
  }
  with_sorted_rows(function, context, A, [&](auto left) {
    with_sorted_rows(function, context, B, [&](auto right) {
      using Merged = merged_rows<decltype(left), decltype(right), V, Operation>;
      const Merged merged{left, right, operation};
      const std::size_t chunks = divide_up(A.num_rows + A.num_entries + B.num_entries, length);
      const auto cuts = scratch_copy<typename Merged::cut>(
          context, tabulated(chunks + 1, cut_chunk<Merged>{merged, length}));
      const auto starts =
          offsets_from_counts(context, chunks, count_chunk<Merged>{merged, cuts.data()});
      require_index_range<I>(function, A.num_rows, A.num_cols, starts.total);
      const auto write = [&](I* offsets, I* columns, V* values) {
        for_each_index(context, chunks,
                       write_chunk<Merged, I, V>{merged, cuts.data(), starts.offsets.data(),
                                                 offsets, columns, values});
      };
      store_rows(context, {A.num_rows, A.num_cols, starts.total}, target, false, write, A, B);
    });
  });
}

CUSP_NAMESPACE_END
