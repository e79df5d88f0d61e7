#include <cusp/print.h>

#include "support/matrices.h"
#include "support/output.h"

TEST_CASE_TEMPLATE("print uses fields of width 14 and leaves the stream alone", M, BOTH_SPACES) {
  const cusp::csr_matrix<int, double, M> A = from_triplets(2, 3, {{1, 2, 0.123456}});
  CHECK(printed_by([&] { cusp::print(A); }) ==
        "sparse matrix <2, 3> with 1 entries\n              1              2       0.123456\n");
  std::ostringstream out;
  out.precision(3);
  cusp::print(A.values, out);
  CHECK(out.str() == "array1d <1>\n         0.123\n");
  CHECK(out.precision() == 3);
}
