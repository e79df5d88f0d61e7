// A square matrix's pattern by rows and by columns.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class Context>
std::vector<T> fetch_all(const Context& context, const T* first, std::size_t count) {
  std::vector<T> on_host(count);
  context.transfer(on_host.data(), first, count * sizeof(T));
  return on_host;
}

// Gives a context the arrays that the host has made and keeps. Only the GPU needs copies.
template <class Context>
class mirrored_arrays {
 public:
  template <class T>
  const T* of([[maybe_unused]] const Context& context, const std::vector<T>& array) {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      return array.data();
    } else {
      const auto& copy = copies_.emplace_back(persistent(context), array.size() * sizeof(T));
      context.transfer(copy.data(), array.data(), copy.size());
      return reinterpret_cast<const T*>(copy.data());
    }
  }

 private:
  std::vector<scratch<char, Context>> copies_;
};

// The rows of a matrix, or its columns, with sorted indices.
struct matrix_lines {
  const std::int64_t* offsets = nullptr;
  const int* indices = nullptr;
  const std::int64_t* sources = nullptr;  // For columns, each entry's place among the values.

  CUSP_HOST_DEVICE std::int64_t source(std::int64_t k) const { return sources ? sources[k] : k; }
};

struct pattern_view {
  int order = 0;
  std::size_t entries = 0;
  matrix_lines rows, columns;

  // The lanes that suit a row on the GPU.
  std::size_t lanes() const { return entries / larger(order, 1) / 4; }
};

template <class Context>
class two_way_pattern {
 public:
  pattern_view on_host, in_context;

  two_way_pattern(const Context& context, std::vector<std::int64_t> offsets,
                  std::vector<int> columns)
      : offsets_(std::move(offsets)),
        column_offsets_(offsets_.size() + 1),
        sources_(columns.size()),
        columns_(std::move(columns)),
        rows_(columns_.size()) {
    const auto order = static_cast<int>(offsets_.size() - 1);
    for (const int column : columns_) ++column_offsets_[column + std::size_t{2}];
    std::partial_sum(column_offsets_.begin(), column_offsets_.end(), column_offsets_.begin());
    for (int row = 0; row < order; ++row) {
      for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k) {
        const std::int64_t place = column_offsets_[columns_[k] + 1]++;
        rows_[place] = row;
        sources_[place] = k;
      }
    }
    const auto view = [&](auto of) -> pattern_view {
      return {order,
              columns_.size(),
              {of(offsets_), of(columns_)},
              {of(column_offsets_), of(rows_), of(sources_)}};
    };
    on_host = view([](const auto& array) { return array.data(); });
    in_context = view([&](const auto& array) { return mirrors_.of(context, array); });
  }
  two_way_pattern(const two_way_pattern&) = delete;

 private:
  std::vector<std::int64_t> offsets_, column_offsets_, sources_;
  std::vector<int> columns_, rows_;
  mirrored_arrays<Context> mirrors_;
};

// The graph of B + B^T, where row j of B is row row_of[j] of A.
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
