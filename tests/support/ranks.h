// Shares whole matrices and vectors among MPI's ranks, so that each can check its part alone.
#pragma once

#include <cusp/distributed/csr_matrix.h>

#include "support/runner.h"
#include "support/systems.h"

inline int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

inline bool is_last_rank() {
  return own_rank() + 1 == rank_count();
}

template <class V>
using spread_vector = cusp::distributed::array1d<V, device>;
template <class V>
using spread_matrix = cusp::distributed::csr_matrix<int, V, device>;

struct share {
  std::size_t first, count;

  template <class V>
  std::vector<V> of(const std::vector<V>& whole) const {
    return {whole.begin() + first, whole.begin() + first + count};
  }

  template <class V>
  spread_vector<V> spread(const std::vector<V>& whole) const {
    spread_vector<V> x(MPI_COMM_WORLD, count);
    x.local = of(whole);
    return x;
  }

  template <class V>
  cusp::coo_matrix<std::int64_t, V, host> rows_of(const cusp::coo_matrix<int, V, host>& A) const {
    cusp::coo_matrix<std::int64_t, V, host> rows(count, A.num_cols, 0);
    for_each_stored(A, [&](std::size_t i, int j, const V& value) {
      if (i - first >= count) return;
      rows.row_indices.push_back(i - first);
      rows.column_indices.push_back(j);
      rows.values.push_back(value);
      ++rows.num_entries;
    });
    return rows;
  }

  template <class V>
  spread_matrix<V> spread(const cusp::coo_matrix<int, V, host>& A) const {
    return {MPI_COMM_WORLD, rows_of(A)};
  }
};

inline share even_share(std::size_t size) {
  const std::size_t first = size * own_rank() / rank_count();
  return {first, size * (own_rank() + 1) / rank_count() - first};
}

// Unequal, and often empty. Every rank draws the same numbers.
inline share random_share(random_engine& random, std::size_t size) {
  std::vector<std::size_t> cuts{0, size};
  for (int r = 1; r < rank_count(); ++r)
    cuts.push_back(below(random, 3) == 0 ? cuts[below(random, cuts.size())]
                                         : below(random, size + 1));
  std::sort(cuts.begin(), cuts.end());
  return {cuts[own_rank()], cuts[own_rank() + 1] - cuts[own_rank()]};
}

template <class V>
std::vector<V> joined(const spread_vector<V>& x) {
  const std::vector<V> own = to_vector(x.local);
  std::vector<V> whole(x.size());
  std::copy(own.begin(), own.end(), whole.begin() + x.layout().first());
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), static_cast<int>(whole.size() * sizeof(V)), MPI_BYTE,
                MPI_BOR, MPI_COMM_WORLD);
  return whole;
}
