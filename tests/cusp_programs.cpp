// Spellings that programs written for CUSP rely on.
#include <cusp/blas.h>
#include <cusp/detail/format_utils.h>
#include <cusp/format.h>
#include <cusp/gallery/poisson.h>
#include <cusp/hyb_matrix.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include "support/matrices.h"

TEST_CASE("CUSP's HYB solver, with its old monitor and a preconditioner cast from its base") {
  cusp::hyb_matrix<int, float, device> A;
  cusp::gallery::poisson5pt(A, 10, 10);
  cusp::array1d<float, device> x(A.num_rows, 0), b(A.num_rows, 1), r(A.num_rows);
  cusp::default_monitor<float> monitor(b, 100, 1e-3);
  cusp::precond::diagonal<float, device> M(A);
  cusp::linear_operator<float, device>* const base = &M;
  cusp::krylov::cg(A, x, b, monitor, *static_cast<cusp::precond::diagonal<float, device>*>(base));
  cusp::multiply(A, x, r);
  blas::axpby(r, b, r, 1, -1);
  CHECK(blas::nrm2(r) < 1e-2);
}

TEST_CASE("views are spelled out by their types, and work in place of their matrices") {
  using Indices = cusp::array1d_view<thrust::device_ptr<int>>;
  using Values = cusp::array1d_view<thrust::device_ptr<double>>;
  cusp::csr_matrix<int, double, device> owner = tridiagonal(3);
  const Indices offsets(&owner.row_offsets[0], &owner.row_offsets[0] + 4);
  const Indices columns(&owner.column_indices[0], &owner.column_indices[0] + 7);
  const Values values(owner.values.data(), owner.values.data() + 7);
  const cusp::csr_matrix_view<Indices, Indices, Values> A(3, 3, 7, offsets, columns, values);
  device_array<double> x(3), b{1, 0, 1};
  cusp::krylov::cg(A, x, b);
  CHECK(reference_residual(tridiagonal(3), x, b) < 1e-12);

  device_array<int> rows(7);
  cusp::detail::offsets_to_indices(A.row_offsets, rows);
  const cusp::csr_matrix<int, double, device>::const_coo_view_type entries(owner);
  CHECK(entries.row_indices == rows);
  const cusp::array2d<double, host> dense(entries);
  CHECK(dense(2, 1) == -1);
  CHECK(cusp::array1d<double, host>(dense.row(1)) == std::vector<double>{-1, 2, -1});
}
