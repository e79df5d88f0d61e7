#include <cusp/multiply.h>
#include <cusp/precond/diagonal.h>

#include "support/matrices.h"

TEST_CASE_TEMPLATE("diagonal divides by the summed diagonal of a matrix in any space", M,
                   BOTH_SPACES) {
  const auto given = from_triplets(2, 2, {{0, 0, 1}, {0, 1, 9}, {0, 0, 1}, {1, 1, -4}});
  const cusp::precond::diagonal<double, M> from_host(given);
  cusp::precond::diagonal<double, M> from_device;
  from_device = cusp::csr_matrix<int, double, device>(given);
  cusp::array1d<double, M> x{8, 8}, y(2);
  from_host(x, y);
  CHECK(holds(y, {4, -2}));
  cusp::multiply(from_device, y, y);
  CHECK(holds(y, {2, 0.5}));
}

TEST_CASE_TEMPLATE("diagonal names the first row that it cannot divide by", M, BOTH_SPACES) {
  using diagonal = cusp::precond::diagonal<double, M>;
  CHECK_INVALID("row 1 ", diagonal(from_triplets(3, 3, {{0, 0, 1}, {2, 2, 0}})));
  CHECK_INVALID("must be square", diagonal(from_triplets(1, 2, {{0, 0, 1}})));
}
