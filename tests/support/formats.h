// Every format, for the tests that go through all of them.
#pragma once

#include <cusp/array2d.h>
#include <cusp/dia_matrix.h>
#include <cusp/hyb_matrix.h>

#include "support/matrices.h"

using host_coo = cusp::coo_matrix<int, double, host>;

// Calls use(an empty matrix) for each sparse format.
template <class M, class Use>
void for_each_sparse_format(Use use) {
  use(cusp::coo_matrix<int, double, M>());
  use(cusp::csr_matrix<int, double, M>());
  use(cusp::dia_matrix<int, double, M>());
  use(cusp::ell_matrix<int, double, M>());
  use(cusp::hyb_matrix<int, double, M>());
}

template <class M, class Use>
void for_each_format(Use use) {
  for_each_sparse_format<M>(use);
  use(cusp::array2d<double, M, cusp::row_major>());
  use(cusp::array2d<double, M, cusp::column_major>());
}

// Empty, rectangular and unsorted ones, with duplicates, zeros and a huge row. The last is tall
// enough for HYB to use both its parts.
inline std::vector<host_coo> assorted_matrices() {
  random_engine random(10);
  std::vector<host_coo> all{host_coo(0, 0, 0), host_coo(0, 3, 0), host_coo(3, 0, 0),
                            host_coo(3, 3, 0)};
  for (const int kind : {0, 2, 4, 5})
    all.push_back(shuffled(random_matrix<int, double>(random, kind, 45), random));
  std::vector<std::tuple<int, int, double>> entries;
  for (int i = 0; i < 4500; ++i) {
    for (int k = 0; k < (i % 100 == 0 ? 7 : 2); ++k)
      entries.emplace_back(i, below(random, 5), small_value<double>(random));
  }
  entries.resize(entries.size() - 1);
  all.push_back(from_triplets(4500, 5, entries));
  return all;
}

// Whether A is small enough in DIA form, which the tall one is not.
template <class Matrix>
bool suits(const Matrix&, const host_coo& A) {
  return !std::is_same_v<typename Matrix::format, cusp::dia_format> || A.num_rows < 1000;
}
