// Orders and partitions a matrix: that of a file if one is named, or else a scrambled grid.
#include <cusp/blas.h>
#include <cusp/gallery/poisson.h>
#include <cusp/graph/nested_dissection.h>
#include <cusp/graph/partition.h>
#include <cusp/graph/symmetric_rcm.h>
#include <cusp/io/matrix_market.h>

#include <iostream>

using space = cusp::device_memory;
using matrix = cusp::coo_matrix<int, double, space>;

int bandwidth(const matrix& A) {
  cusp::array1d<int, space> gaps(A.num_entries);
  cusp::blas::axpby(A.row_indices, A.column_indices, gaps, 1, -1);
  return cusp::blas::nrmmax(gaps);
}

int main(int argc, char** argv) {
  matrix A;
  if (argc > 1) {
    cusp::io::read_matrix_market_file(A, argv[1]);
  } else {
    cusp::gallery::poisson5pt(A, 30, 30);
    std::vector<int> scrambled(900);
    for (int i = 0; i < 900; ++i) scrambled[i] = i * 371 % 900;
    cusp::permutation_matrix<int, space>(900, scrambled).symmetric_permute(A);
  }
  std::cout << "bandwidth before: " << bandwidth(A) << "\n";

  //! [rcm]
  cusp::permutation_matrix<int, space> P;
  cusp::graph::symmetric_rcm(A, P);
  P.symmetric_permute(A);
  //! [rcm]
  std::cout << "bandwidth after: " << bandwidth(A) << "\n";

  //! [dissection]
  cusp::array1d<int, space> parts(A.num_rows);
  cusp::graph::partition(A, 4, parts);
  cusp::graph::nested_dissection(A, P);
  P.symmetric_permute(A);
  //! [dissection]
}
