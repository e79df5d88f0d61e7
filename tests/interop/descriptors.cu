#include <cusp/interop/cusparse_descriptors.h>

#include "support/entries.h"
#include "support/formats.h"

TEST_CASE("a descriptor and its view have the matrix's own arrays") {
  using namespace cusp::interop;
  cusp::csr_matrix<int, double, device> A = tridiagonal(5);
  const cusp::coo_matrix<std::int64_t, cusp::complex<float>, device> B = tridiagonal(5);
  const auto of_a = make_descriptor(A);
  const auto of_b = make_descriptor(B);
  static_assert(std::is_same_v<decltype(of_b.get()), cusparseConstSpMatDescr_t>);
  auto view = csr_view_of<int, double>(of_a.get());
  CHECK(entries_of<double>(view) == listed(summed(tridiagonal(5))));
  view.values[0] = 9;
  CHECK(A.values[0] == 9);
  const auto coo = coo_view_of<std::int64_t, cusp::complex<float>>(of_b.get());
  CHECK((coo.row_indices == B.row_indices && coo.values.data() == B.values.data() &&
         coo.num_cols == 5));

  CHECK_INVALID("not of a COO", coo_view_of<int, double>(of_a.get()));
  CHECK_INVALID("values have another type", csr_view_of<int, float>(of_a.get()));
  CHECK_INVALID("indices have another type", csr_view_of<std::int64_t, double>(of_a.get()));
  cusparseSpMatDescr_t made = nullptr;
  cusparseCreateCsr(&made, 5, 5, 13, A.row_offsets.data().get(), A.column_indices.data().get(),
                    A.values.data().get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_BASE_ONE, CUDA_R_64F);
  CHECK_INVALID("start at 1", csr_view_of<int, double>(descriptor(made).get()));
  A.values.resize(3);
  CHECK_INVALID("values has 3", make_descriptor(A));
}

TEST_CASE("dense descriptors keep their offset, pitch and orientation") {
  using namespace cusp::interop;
  device_array<float> x{1, 2, 3, 4};
  CHECK(holds(array1d_view_of<float>(make_descriptor(x.subarray(1, 2)).get()), {2, 3}));
  cusp::array2d<double, device, cusp::column_major> B(2, 3, 0, 4);
  B(1, 2) = 7;
  const auto of_b = make_descriptor(B);
  const auto view = array2d_view_of<double, cusp::column_major>(of_b.get());
  CHECK((view == B && view.pitch == 4));
  CHECK_INVALID("not row-major", array2d_view_of<double, cusp::row_major>(of_b.get()));
}

TEST_CASE("cuSPARSE multiplies by a BSR descriptor as cusp does by the matrix" *
          doctest::test_suite("cuSPARSE")) {
  using namespace cusp::interop;
  random_engine random(63);
  host_coo given = random_matrix<int, double>(random, 0, 60);
  given.num_rows = given.num_cols = 60;
  const cusp::bsr_matrix<int, double, device> A(given, 4);
  cusp::array2d<double, device, cusp::column_major> X(60, 1), Y(60, 1);
  X.values = small_values<double>(random, 60);
  const auto of_a = make_descriptor(A);
  const auto of_x = make_descriptor(X), of_y = make_descriptor(Y);
  const double one = 1, zero = 0;
  const auto call = [&](auto function, auto last) {
    return function(cusp::detail::cusparse_handle({}), CUSPARSE_OPERATION_NON_TRANSPOSE,
                    CUSPARSE_OPERATION_NON_TRANSPOSE, &one, of_a, of_x, &zero, of_y, CUDA_R_64F,
                    CUSPARSE_SPMM_ALG_DEFAULT, last);
  };
  std::size_t bytes = 0;
  REQUIRE(call(cusparseSpMM_bufferSize, &bytes) == CUSPARSE_STATUS_SUCCESS);
  device_array<char> buffer(bytes + 1);
  REQUIRE(call(cusparseSpMM, buffer.data().get()) == CUSPARSE_STATUS_SUCCESS);
  CHECK(holds(Y.values, reference_product(given, to_vector(X.values))));
}
