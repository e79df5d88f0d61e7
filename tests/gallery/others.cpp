#include <cusp/gallery/diffusion.h>
#include <cusp/gallery/grid.h>
#include <cusp/gallery/poisson.h>
#include <cusp/gallery/random.h>

#include "support/formats.h"

TEST_CASE("grids, diffusion and random matrices follow their definitions") {
  host_coo A, B;
  cusp::gallery::grid2d(A, 3, 2);
  CHECK((A.num_entries == 14 && dense_of(A)[3] == 1 && dense_of(A)[0] == 0));
  cusp::gallery::grid3d(A, 2, 2, 2);
  CHECK(A.num_entries == 56);

  cusp::gallery::diffusion<cusp::gallery::FD>(A, 4, 3, 1, 0);
  cusp::gallery::poisson5pt(B, 4, 3);
  CHECK(entries_of<double>(A) == entries_of<double>(B));
  cusp::gallery::diffusion<cusp::gallery::FE>(A, 3, 3, 0.1, std::acos(0.8));
  const auto dense = dense_of(A);
  const double centre_row[] = {-1.1 / 6 - 0.216, -0.928 / 3, -1.1 / 6 + 0.216, -0.172 / 3, 4.4 / 3};
  for (int j = 0; j < 5; ++j) CHECK(dense[36 + j] == doctest::Approx(centre_row[j]));
  CHECK_INVALID("FE or FD", cusp::gallery::diffusion<int>(A, 2, 2));

  cusp::gallery::random(A, 5, 7, 30);
  cusp::gallery::random(5, 7, 30, B);
  CHECK((A.num_entries > 10 && A.num_entries < 30 && A.is_sorted_by_row_and_column()));
  CHECK((entries_of<double>(A) == entries_of<double>(B) &&
         holds(A.values, std::vector<double>(A.num_entries, 1))));
}

TEST_CASE_TEMPLATE("a stencil in DIA form has a diagonal for each point and no padding", M,
                   BOTH_SPACES) {
  cusp::dia_matrix<int, double, M> D;
  host_coo A;
  cusp::gallery::poisson9pt(D, 2, 5);
  cusp::gallery::poisson9pt(A, 2, 5);
  CHECK((D.values.pitch == 10 && D.diagonal_offsets.size() == 9 && D.num_entries == A.num_entries));
  CHECK(dense_of_any(D) == dense_of(A));
}
