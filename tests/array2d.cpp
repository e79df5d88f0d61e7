#include <cusp/array2d.h>
#include <cusp/blas.h>

#include "support/check.h"

TEST_CASE_TEMPLATE("array2d keeps its layout through views, copies and resizing", M, BOTH_SPACES) {
  cusp::array2d<int, M> A(2, 3, 9, 4);
  cusp::copy(cusp::counting_array<int>(3), A.row(0));
  cusp::blas::fill(A.column(2), 7);
  CHECK(holds(A.values, {0, 1, 7, 9, 9, 9, 7, 9}));
  CHECK(holds(A.T().row(1), {1, 9}));
  const cusp::array2d<int, host, cusp::column_major> B = A;
  CHECK(holds(B.values, {0, 9, 1, 9, 7, 7}));
  CHECK(A == B);
  A(1, 0) = 4;
  CHECK(A != B);
  A = B;
  A.resize(2, 3);
  CHECK((A.pitch == 4 && A == B));
  A = A.T();
  CHECK((A.pitch == 2 && A == B.T()));

  auto view = cusp::make_array2d_view(A);
  view.resize(1, 2);
  CHECK(view(0, 1) == 9);
  CHECK_FAILS(cusp::not_implemented_exception, "cannot hold", view.resize(9, 9));
  CHECK_INVALID("pitch 1", A.resize(2, 2, 1));
  CHECK_INVALID("no row or column 3", A.row(3));
  CHECK_INVALID("cannot have pitch",
                A = cusp::make_array2d_view(3, 3, 3, B.values, cusp::row_major()));
}
