// An index that is out of range, given to everything that makes a pass over a matrix.
#include <cusp/eigen/lanczos.h>
#include <cusp/eigen/lobpcg.h>
#include <cusp/eigen/spectral_radius.h>
#include <cusp/io/binary.h>
#include <cusp/io/dimacs.h>
#include <cusp/io/matrix_market.h>
#include <cusp/io/spy.h>
#include <cusp/krylov/cg_m.h>
#include <cusp/precond/ainv.h>
#include <cusp/relaxation/gauss_seidel.h>
#include <cusp/relaxation/jacobi.h>

#include "support/formats.h"
#include "support/methods.h"

#define CHECK_REFUSED(...) CHECK_FAILS(cusp::format_exception, "outside [0, 6)", __VA_ARGS__)

TEST_CASE("solvers, preconditioners and writers refuse a column of -1 or n") {
  using csr = cusp::csr_matrix<int, double, device>;
  const csr good = tridiagonal(6);
  const device_array<double> b(6, 1);
  const cusp::identity_operator<double, cusp::any_memory> identity;
  for (const int column : {-1, 6}) {
    csr A = good;
    A.column_indices[4] = column;
    device_array<double> x(6);
    cusp::monitor<double> monitor(b);
    for (const method m : every_method)
      CHECK_REFUSED(solve_by(m, device(), A, good, x, b, monitor, identity));
    for (const method m : {method::bicg, method::lsqr})
      CHECK_REFUSED(solve_by(m, device(), good, A, x, b, monitor, identity));
    CHECK_REFUSED(cusp::krylov::cg(A, x, b));
    CHECK_REFUSED(cusp::krylov::cg(good, x, b, monitor, A));
    CHECK_REFUSED(cusp::krylov::cg_m(A, x, b, host_array<double>{1}, monitor));
    cusp::array2d<double, device> B(6, 2, 1), X(6, 2);
    CHECK_REFUSED(cusp::krylov::cg(A, X, B));
    CHECK_REFUSED(cusp::eigen::lanczos(A, host_array<double>(1)));
    CHECK_REFUSED(cusp::eigen::lobpcg(A, host_array<double>(1), x));
    CHECK_REFUSED(cusp::eigen::estimate_spectral_radius(A));
    CHECK_REFUSED(cusp::eigen::ritz_spectral_radius(A));
    CHECK_REFUSED(cusp::precond::diagonal<double, device>{A});
    CHECK_REFUSED(cusp::precond::bridson_ainv<double, device>{A});
    CHECK_REFUSED(cusp::relaxation::gauss_seidel<double, device>{A});
    CHECK_REFUSED(cusp::relaxation::jacobi<double, device>{A});

    host_coo entries = good;
    CHECK_REFUSED(entries = A);
    entries.column_indices[4] = column;
    std::ostringstream out;
    const auto check_writers = [&](const auto& matrix) {
      CHECK_REFUSED(cusp::io::write_matrix_market_stream(matrix, out));
      CHECK_REFUSED(cusp::io::write_binary_stream(matrix, out));
      CHECK_REFUSED(cusp::io::write_dimacs_stream(matrix, thrust::make_tuple(0, 1), out));
      CHECK_REFUSED(cusp::io::write_spy(matrix, out));
    };
    check_writers(A);
    check_writers(entries);
    CHECK(out.str().empty());
  }
}

TEST_CASE("a solver checks every format's indices") {
  const device_array<double> b(6, 1);
  device_array<double> x(6);
  cusp::coo_matrix<int, double, device> entries = tridiagonal(6);
  cusp::hyb_matrix<int, double, device> hybrid = entries;
  cusp::csr_matrix<int, double, device> rows = entries;
  hybrid.ell = entries;
  hybrid.ell.column_indices(2, 1) = 6;
  CHECK_REFUSED(cusp::krylov::cg(hybrid, x, b));
  entries.row_indices.back() = 6;
  CHECK_REFUSED(cusp::krylov::cg(entries, x, b));
  rows.row_offsets[3] = 1000;
  CHECK_FAILS(cusp::format_exception, "at row 2", cusp::krylov::cg(rows, x, b));
}
