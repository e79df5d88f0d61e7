#include <cusp/gallery/poisson.h>

#include "support/matrices.h"

namespace {

// From the definition, pair of points by pair.
entry_list<double> box_stencil(int m, int n, int k, double centre, int most_axes) {
  entry_list<double> entries;
  for (int i = 0; i < m * n * k; ++i) {
    for (int j = 0; j < m * n * k; ++j) {
      const int dx = std::abs(i % m - j % m), dy = std::abs(i / m % n - j / m % n),
                dz = std::abs(i / m / n - j / m / n);
      if (std::max({dx, dy, dz}) <= 1 && dx + dy + dz <= most_axes)
        entries.emplace_back(i, j, i == j ? centre : -1);
    }
  }
  return entries;
}

}  // namespace

TEST_CASE_TEMPLATE("Poisson matrices follow their definition", Matrix,
                   cusp::csr_matrix<int, double, device>,
                   cusp::coo_matrix<std::int64_t, float, host>) {
  for (const auto& [m, n, k] : {std::tuple(4, 3, 5), {1, 1, 1}, {2, 1, 3}, {1, 4, 2}, {3, 0, 2}}) {
    Matrix A;
    cusp::gallery::poisson5pt(A, m, n);
    CHECK(entries_of<double>(A) == box_stencil(m, n, 1, 4, 1));
    cusp::gallery::poisson9pt(A, m, n);
    CHECK(entries_of<double>(A) == box_stencil(m, n, 1, 8, 2));
    cusp::gallery::poisson7pt(A, m, n, k);
    CHECK(entries_of<double>(A) == box_stencil(m, n, k, 6, 1));
    cusp::gallery::poisson27pt(A, m, n, k);
    CHECK(entries_of<double>(A) == box_stencil(m, n, k, 26, 3));
    CHECK(A.num_entries == entries_of<double>(A).size());
  }
}

TEST_CASE_TEMPLATE("a stencil of tuples makes a matrix with ascending columns and no zeros", M,
                   BOTH_SPACES) {
  using point = thrust::tuple<thrust::tuple<int>, double>;
  host_array<point> stencil;
  for (const auto& [step, weight] : {std::pair(1, -1.0), {0, 2.0}, {2, 0.0}, {-1, -1.0}}) {
    stencil.push_back(point(thrust::tuple<int>(step), weight));
  }
  cusp::csr_matrix<int, double, M> A;
  cusp::gallery::generate_matrix_from_stencil(A, stencil, thrust::tuple<int>(50000));
  CHECK(entries_of<double>(A) == entries_of<double>(tridiagonal(50000)));
}

TEST_CASE("a grid too large for the index type is refused before anything is allocated") {
  cusp::csr_matrix<int, double, device> A;
  CHECK_INVALID("32-bit", cusp::gallery::poisson7pt(A, 1000, 1000, 1000));
  CHECK_INVALID("overflows", cusp::gallery::poisson5pt(A, SIZE_MAX, 3));
}
