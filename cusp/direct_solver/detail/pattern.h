// A square matrix's pattern by rows and by columns.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/row_offsets.h>
#include <cusp/detail/backend/sorted_keys.h>
#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Holds arrays in a context's memory, for as long as a plan needs them.
template <class Context>
class kept_arrays {
 public:
  template <class T>
  T* make(const Context& context, std::size_t count) {
    return reinterpret_cast<T*>(
        arrays_.emplace_back(persistent(context), count * sizeof(T)).data());
  }

  // For an array that the host keeps too. Only the GPU needs a copy.
  template <class T>
  const T* mirror([[maybe_unused]] const Context& context, const std::vector<T>& array) {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      return array.data();
    } else {
      T* const copy = make<T>(context, array.size());
      context.transfer(copy, array.data(), array.size() * sizeof(T));
      return copy;
    }
  }

 private:
  std::vector<scratch<char, Context>> arrays_;
};

// The rows of a matrix, or its columns, with sorted indices.
struct matrix_lines {
  const std::int64_t* offsets = nullptr;
  const int* indices = nullptr;
  const std::int64_t* sources = nullptr;  // For columns, each entry's place among the values.

  CUSP_HOST_DEVICE std::int64_t source(std::int64_t k) const { return sources ? sources[k] : k; }
  CUSP_HOST_DEVICE std::int64_t length(int line) const { return offsets[line + 1] - offsets[line]; }

  // The place of an index in a line, or -1. It looks first at the line's element `guess`.
  CUSP_HOST_DEVICE std::int64_t find(int line, int index, std::int64_t guess) const {
    const std::int64_t last = offsets[line + 1];
    std::int64_t place = offsets[line] + guess;
    if (place < last && indices[place] == index) return place;
    place = bisect(offsets[line], last, [&](std::int64_t k) { return indices[k] < index; });
    return place != last && indices[place] == index ? place : -1;
  }
};

struct pattern_view {
  int order = 0;
  std::size_t entries = 0;
  matrix_lines rows, columns;
};

// Calls work(line, lanes) for each of A's rows or columns. A dense one gets a whole warp.
template <class Context, class Work>
void for_each_line(const Context& context, const pattern_view& A, const matrix_lines& lines,
                   Work work) {
  const sparse_arrays<const std::int64_t*, const int*, const int*> arrays{
      lines.offsets, lines.indices, nullptr, A.order, static_cast<std::int64_t>(A.entries)};
  for_each_row(context, arrays, work);
}

template <class Context>
class two_way_pattern {
 public:
  pattern_view view;

  // fill(offsets, columns) writes the rows.
  template <class Fill>
  two_way_pattern(const Context& context, std::size_t order, std::size_t entries, Fill fill) {
    const auto make = [&](auto element, std::size_t count) {
      return range{arrays_.template make<decltype(element)>(context, count), count};
    };
    const auto offsets = make(std::int64_t{}, order + 1);
    const auto columns = make(0, entries);
    fill(offsets, columns);
    view = {static_cast<int>(order), entries, {offsets.first, columns.first}, {}};
    transpose(context, make(std::int64_t{}, order + 2), make(0, entries),
              make(std::int64_t{}, entries));
  }

  // Calls use(the view in the host's memory).
  template <class Use>
  void on_host([[maybe_unused]] const Context& context, Use use) const {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      use(view);
    } else {
      const auto fetch_rows = [&](range<std::int64_t*> offsets, range<int*> columns) {
        context.transfer(offsets.first, view.rows.offsets, offsets.size() * sizeof(std::int64_t));
        context.transfer(columns.first, view.rows.indices, columns.size() * sizeof(int));
      };
      use(two_way_pattern<cpu_context>({}, view.order, view.entries, fetch_rows).view);
    }
  }

 private:
  // `offsets` has an element to spare.
  void transpose([[maybe_unused]] const Context& context, range<std::int64_t*> offsets,
                 range<int*> rows, range<std::int64_t*> sources) {
    const matrix_lines& by_rows = view.rows;
    const std::size_t order = view.order;
    view.columns = {offsets.first, rows.first, sources.first};
    if constexpr (std::is_same_v<Context, cpu_context>) {
      std::fill(offsets.begin(), offsets.end(), 0);
      for (const int column : range{by_rows.indices, view.entries}) ++offsets.first[column + 2L];
      std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
      for (int row = 0; row < view.order; ++row) {
        for (auto k = by_rows.offsets[row]; k < by_rows.offsets[row + 1]; ++k) {
          const std::int64_t place = offsets.first[by_rows.indices[k] + 1]++;
          rows.first[place] = row;
          sources.first[place] = k;
        }
      }
    } else {
      const sorted_keys sorted(context, range{by_rows.indices, view.entries}, bit_width(order));
      compress_indices(context, sorted.keys, range{offsets.first, order + 1});
      copy_elements(context, sorted.sources, sources);
      const auto row_indices = make_scratch<int>(context, view.entries);
      expand_offsets(context, range{by_rows.offsets, order + 1}, row_indices);
      copy_elements(context, gathered(row_indices, sorted.sources), rows);
    }
  }

  kept_arrays<Context> arrays_;
};

// B is a matrix whose row j is row row_of[j] of A.
struct permuted_pattern {
  pattern_view A;
  const int *row_of, *place_of_row;
};

// The entries beside the diagonal, and those with none across it.
using mirror_counts = two_sums<std::size_t, std::size_t>;

struct count_mirrors_of_row : permuted_pattern {
  mirror_counts* counts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const int j = place_of_row[row];
    const std::int64_t first = A.rows.offsets[row];
    mirror_counts own;
    for (auto k = first + lanes.member; k < A.rows.offsets[row + 1]; k += lanes.size) {
      const int i = A.rows.indices[k];
      own.first += i != j;
      own.second += A.columns.find(j, row_of[i], k - first) < 0;
    }
    own = lanes.sum(own);
    if (lanes.member == 0) counts[row] = own;
  }
};

template <class Context>
mirror_counts count_mirrors(const Context& context, const permuted_pattern& B) {
  const auto counts = make_scratch<mirror_counts>(context, B.A.order);
  for_each_line(context, B.A, B.A.rows, count_mirrors_of_row{B, counts.data()});
  return sum_elements(context, pass_through{}, reads(counts));
}

// The graph of B + B^T, on the host.
inline weighted_graph symmetrized_graph(const pattern_view& A, const std::vector<int>& row_of) {
  const std::vector<int> column_of = inverse_order(row_of);
  std::vector<int> seen_from(A.order, no_vertex);
  weighted_graph G;
  G.offsets.reserve(A.order + std::size_t{1});
  G.neighbours.reserve(A.entries);
  for (int v = 0; v < A.order; ++v) {
    seen_from[v] = v;
    const auto add = [&](int u) {
      if (std::exchange(seen_from[u], v) != v) G.neighbours.push_back(u);
    };
    for (auto k = A.rows.offsets[row_of[v]]; k < A.rows.offsets[row_of[v] + 1]; ++k)
      add(A.rows.indices[k]);
    for (auto k = A.columns.offsets[v]; k < A.columns.offsets[v + 1]; ++k)
      add(column_of[A.columns.indices[k]]);
    G.close_vertex(1);
  }
  return G;
}

CUSP_NAMESPACE_END
