// A square matrix's pattern as a graph. Vertices are ints, so there are at most 2^31 - 1.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/hooks.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/detail/matrix/entry_groups.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
void require_graph(const char* function, const Matrix& G) {
  if (G.num_rows != G.num_cols)
    fail(function, "a graph's matrix must be square, but is ", G.num_rows, " x ", G.num_cols);
  if (!fits<int>(G.num_rows + 1))
    fail(function, "a graph may have fewer than 2^31 - 1 vertices, but has ", G.num_rows);
}

template <class Matrix, class Array>
void require_one_for_each_vertex(const char* function, const Matrix& G, const Array& array) {
  if (array.size() != G.num_rows)
    fail(function, "the graph has ", G.num_rows, " vertices but the output has ", array.size(),
         " elements");
}

template <class Context, class Permutation>
void store_permutation(const char* function, const Context& context,
                       const scratch<int, Context>& places, Permutation& P) {
  require_index_range<value_t<Permutation>>(function, places.size(), places.size(), 0);
  pending_array result(P.permutation, places.size());
  copy_elements(context, places, result.elements());
  result.commit();
  set_shape(P, places.size(), places.size(), places.size());
}

using graph_view = sparse_arrays<const std::int64_t*, const int*, const int*>;

template <class Context>
struct graph_arrays {
  scratch<std::int64_t, Context> offsets;
  scratch<int, Context> neighbours;

  std::size_t vertices() const { return offsets.size() - 1; }
  graph_view arrays() const {
    return {offsets.data(), neighbours.data(), nullptr, static_cast<std::int64_t>(vertices()),
            static_cast<std::int64_t>(neighbours.size())};
  }
};

// An edge for each entry, from its row to its column.
template <class Context, class Matrix>
graph_arrays<Context> directed_graph(const char* function, const Context& context,
                                     const Matrix& G) {
  require_graph(function, G);
  const auto& A = as_csr(function, context, G);
  auto offsets = make_scratch<std::int64_t>(context, G.num_rows + 1);
  if (G.num_rows == 0) fill_elements(context, offsets, 0);
  copy_elements(context, offsets_of(A), offsets);
  return {std::move(offsets), scratch_copy<int>(context, prefix(A.column_indices, A.num_entries))};
}

struct starts_edge {
  starts_group<int> is_new;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return is_new.rows[k] != is_new.columns[k] && is_new(k);
  }
};

// Each edge in both directions and once, with no loops, so a matrix need not be symmetric.
template <class Context, class Matrix>
graph_arrays<Context> undirected_graph(const char* function, const Context& context,
                                       const Matrix& G) {
  require_graph(function, G);
  const auto& A = as_coo(function, context, G);
  const auto from = prefix(A.row_indices, A.num_entries);
  const auto to = prefix(A.column_indices, A.num_entries);
  const auto rows = concatenated<int>(context, from, to),
             columns = concatenated<int>(context, to, from);
  const auto nothing = filled<char>(context, rows.size(), 0);
  sort_entries(function, context, true, rows, columns, nothing);
  const auto selected =
      select_positions(context, rows.size(), starts_edge{{rows.data(), columns.data()}});
  const auto edges = prefix(selected, selected.size() - 1);
  auto offsets = make_scratch<std::int64_t>(context, G.num_rows + 1);
  compress_indices(context, gathered(rows, edges), offsets);
  return {std::move(offsets), scratch_copy<int>(context, gathered(columns, edges))};
}

CUSP_NAMESPACE_END
