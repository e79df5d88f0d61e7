// Sparse matrices as maps from places to values, the oracle of sums and products.
#pragma once

#include "support/matrices.h"

template <class V>
using entry_map_of = std::map<std::pair<std::size_t, std::size_t>, V>;

template <class V>
entry_list<V> listed(const entry_map_of<V>& sums, bool keep_zeros = true) {
  entry_list<V> entries;
  for (const auto& [place, value] : sums) {
    if (keep_zeros || value != V{}) entries.emplace_back(place.first, place.second, value);
  }
  return entries;
}

template <class I, class V>
entry_map_of<V> summed(const cusp::coo_matrix<I, V, host>& A, int factor = 1,
                       entry_map_of<V> sums = {}) {
  for_each_stored(A, [&](I i, I j, V value) { sums[{i, j}] += V(factor) * value; });
  return sums;
}

template <class Coo>
Coo flipped(Coo A) {
  A.row_indices.swap(A.column_indices);
  std::swap(A.num_rows, A.num_cols);
  return A;
}

template <class I, class V>
entry_list<V> reference_sparse_product(const cusp::coo_matrix<I, V, host>& A,
                                       const cusp::coo_matrix<I, V, host>& B) {
  std::vector<std::vector<std::pair<I, V>>> left(A.num_rows), right(B.num_rows);
  for_each_stored(A, [&](I i, I j, V value) { left[i].emplace_back(j, value); });
  for_each_stored(B, [&](I i, I j, V value) { right[i].emplace_back(j, value); });
  entry_list<V> entries;
  for (std::size_t i = 0; i < A.num_rows; ++i) {
    std::map<I, V> row;
    for (const auto& [k, a] : left[i]) {
      for (const auto& [j, b] : right[k]) row[j] += a * b;
    }
    for (const auto& [j, sum] : row) entries.emplace_back(i, j, sum);
  }
  return entries;
}

// Row i has lengths(i) entries, in the columns column(i, k).
template <class I, class V, class Lengths, class Column>
cusp::coo_matrix<I, V, host> matrix_by_rows(random_engine& random, std::size_t rows,
                                            std::size_t columns, Lengths lengths, Column column) {
  cusp::coo_matrix<I, V, host> A(rows, columns, 0);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0, length = lengths(i); k < length; ++k, ++A.num_entries) {
      A.row_indices.push_back(static_cast<I>(i));
      A.column_indices.push_back(static_cast<I>(column(i, k) % columns));
      A.values.push_back(small_value<V>(random));
    }
  }
  return A;
}

template <class I, class V>
struct types {
  using index = I;
  using value = V;
};

#define EVERY_TYPE                                                    \
  types<int, float>, types<int, double>, types<std::int64_t, double>, \
      types<int, cusp::complex<float>>, types<std::int64_t, cusp::complex<double>>
