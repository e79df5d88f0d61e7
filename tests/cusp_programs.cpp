// Spellings that programs written for CUSP rely on.
#include <cusp/blas.h>
#include <cusp/detail/format_utils.h>
#include <cusp/format.h>
#include <cusp/gallery/poisson.h>
#include <cusp/graph/pseudo_peripheral.h>
#include <cusp/hyb_matrix.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include "support/formats.h"

namespace {

struct knows_far_vertex : cusp::execution_policy<knows_far_vertex> {};

template <class Matrix>
int pseudo_peripheral_vertex(knows_far_vertex&, const Matrix&) {
  return 42;
}

}  // namespace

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

TEST_CASE("a row in any format converts to a vector, and a long one is not padded") {
  for_each_sparse_format<device>([](auto A) {
    A = from_triplets(1, 3, {{0, 0, 4}, {0, 2, 5}});
    host_array<double> x;
    cusp::convert(A, x);
    CHECK(holds(x, {4, 0, 5}));
  });
  const cusp::ell_matrix<int, double, device> row = cusp::array2d<double, device>(1, 100000, 1);
  CHECK(row.values.values.size() == 100000);
}

TEST_CASE("an array2d keeps its pitch under assignment, and a generalized product resizes it") {
  cusp::array2d<double, device> padded(2, 2, 0, 5), plain(2, 2, 3);
  padded = plain;
  CHECK((padded.pitch == 5 && padded == plain));
  padded.swap(plain);
  CHECK((padded.pitch == 2 && plain.pitch == 5));

  cusp::array2d<double, device> C(1, 3);
  cusp::multiply(plain, padded, C, cusp::constant_functor<double>(1), ::cuda::std::multiplies<>(),
                 ::cuda::std::plus<>());
  CHECK(C == cusp::array2d<double, device>(2, 2, 19));
}

TEST_CASE("the COO views of ELL and HYB write to the matrix's column indices") {
  const auto given = from_triplets(2, 3, {{0, 0, 1}, {0, 1, 2}, {1, 1, 3}});
  cusp::hyb_matrix<int, double, device> A = from_triplets(2, 3, {{1, 0, 4}});
  A.ell = given;
  A.num_entries = 4;
  cusp::array2d<int, device, cusp::column_major> other_pitch(2, 2, 0, 3);
  other_pitch = A.ell.column_indices;
  A.ell.column_indices.swap(other_pitch);
  cusp::make_coo_matrix_view(A.ell).column_indices[1] = 2;
  cusp::make_coo_matrix_view(A).column_indices[3] = 2;
  CHECK(dense_of_any(A) == std::vector<double>{1, 0, 2, 0, 3, 4});
  CHECK(dense_of(cusp::make_coo_matrix_view(A)) == dense_of_any(A));
}

TEST_CASE("a policy replaces pseudo_peripheral_vertex without its levels") {
  const cusp::csr_matrix<int, double, host> G = tridiagonal(3);
  CHECK(cusp::graph::pseudo_peripheral_vertex(knows_far_vertex(), G) == 42);
}
