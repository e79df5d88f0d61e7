// Every algorithm under a stream's policy, and sizes past 2^31.
#include <cusp/assemble.h>
#include <cusp/blas.h>
#include <cusp/elementwise.h>
#include <cusp/format_utils.h>
#include <cusp/graph/breadth_first_search.h>
#include <cusp/graph/connected_components.h>
#include <cusp/graph/hilbert_curve.h>
#include <cusp/graph/maximal_independent_set.h>
#include <cusp/graph/partition.h>
#include <cusp/graph/pseudo_peripheral.h>
#include <cusp/graph/symmetric_rcm.h>
#include <cusp/graph/vertex_coloring.h>
#include <cusp/multiply.h>
#include <cusp/transpose.h>

#include "support/brief.h"
#include "support/formats.h"
#include "support/stream.cuh"

TEST_CASE("no algorithm under a stream's policy uses the default stream") {
  const int n = is_brief() ? 200 : 5000;
  const cusp::csr_matrix<int, double, device> A = tridiagonal(n);
  cusp::coo_matrix<int, double, device> T = A;
  cusp::csr_matrix<int, double, device> C;
  device_array<double> x(n, 1), y(n), diagonal;
  device_array<int> labels(n), stencil, offsets(n + 1);
  cusp::array2d<double, device> points(n, 2, 0.5), block(n, 2), gram(2, 2), flipped;
  cusp::permutation_matrix<int, device> P;
  const own_stream stream;
  const auto exec = cusp::cuda::par.on(stream);
  cusp::blas::gemm(exec, points.T(), points, gram);  // cuBLAS starts up on the default stream.

  CHECK(avoids_default_stream([&] {
    for_each_sparse_format<device>([&](auto B) {
      cusp::convert(exec, A, B);
      cusp::multiply(exec, B, x, y);
      cusp::multiply(exec, B, B, C);
      cusp::add(exec, B, A, C);
      cusp::transpose(exec, B, B);
      cusp::extract_diagonal(exec, B, diagonal);
      cusp::assemble(exec, n, n, T.row_indices, T.column_indices, T.values, B);
    });
    cusp::multiply(exec, A, points, block);
    cusp::generalized_spmv(exec, A, x, y, y, thrust::multiplies<double>(), thrust::plus<double>());
    cusp::generalized_spgemm(exec, A, A, C, cusp::constant_functor<double>(),
                             thrust::multiplies<double>(), thrust::plus<double>());
    cusp::transpose(exec, points, flipped);
    cusp::copy(exec, points, block);
    cusp::blas::gemm(exec, flipped, block, gram);
    cusp::blas::axpy(exec, x, x, cusp::blas::nrm2(exec, x) + cusp::blas::dot(exec, x, x));
    cusp::sort_by_row_and_column(exec, T.row_indices, T.column_indices, T.values);
    cusp::indices_to_offsets(exec, T.row_indices, offsets);
    cusp::offsets_to_indices(exec, offsets, T.row_indices);
    cusp::count_diagonals(exec, n, n, T.row_indices, T.column_indices);
    cusp::graph::breadth_first_search(exec, A, 0, labels, false);
    cusp::graph::connected_components(exec, A, labels);
    cusp::graph::vertex_coloring(exec, A, labels);
    cusp::graph::maximal_independent_set(exec, A, stencil);
    cusp::graph::pseudo_peripheral_vertex(exec, A, labels);
    cusp::graph::hilbert_curve(exec, points, 4, labels);
    cusp::graph::partition(exec, A, 3, labels);
    cusp::graph::symmetric_rcm(exec, A, P);
    cusp::multiply(exec, P, A, C);
    cusp::sort(exec, labels);
  }));
  CHECK(cusp::blas::nrm1(y) == 4);
  CHECK(gram(1, 0) == n / 4);
}

namespace {
bool lacks_room_for_huge_matrices() {
  std::size_t free = 0, total = 0;
  return cudaMemGetInfo(&free, &total) != cudaSuccess || free < std::size_t{75} << 30;
}
}  // namespace

TEST_CASE("a product has more than 2^31 entries, and then multiplies a vector" *
          doctest::test_suite("unsanitized") * doctest::skip(lacks_room_for_huge_matrices())) {
  using matrix = cusp::csr_matrix<std::int64_t, float, device>;
  constexpr std::size_t n = 46341;
  const matrix column = device_array<float>(n, 1);
  matrix row, ones;
  cusp::transpose(column, row);
  cusp::multiply(column, row, ones);
  CHECK(ones.num_entries == 2147488281);
  ones.values.back() = 3;
  device_array<float> x(n, 1), y(n), expected(n, n + 1);
  x.back() = 2;
  expected.back() = n + 5;
  cusp::multiply(ones, x, y);
  CHECK(y == expected);
  cusp::trim_scratch_pool();
}
