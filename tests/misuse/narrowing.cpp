// A value that the target's type cannot hold.
#include <cusp/assemble.h>
#include <cusp/elementwise.h>
#include <cusp/transpose.h>

#include "support/formats.h"

#define CHECK_TOO_LARGE(...) \
  CHECK_FAILS(cusp::format_conversion_exception, "outside the range", __VA_ARGS__)

TEST_CASE("no finite entry becomes an infinity, and the target stays as it was") {
  const auto given = from_triplets(2, 2, {{0, 0, 1}, {1, 1, -1e300}});
  cusp::csr_matrix<int, float, device> narrow = tridiagonal(3);
  for_each_format<device>([&](auto A) {
    A = given;
    CHECK_TOO_LARGE(narrow = A);
  });
  const cusp::coo_matrix<int, double, device> A = given;
  CHECK_TOO_LARGE(narrow = given);
  CHECK_TOO_LARGE(cusp::transpose(A, narrow));
  CHECK_TOO_LARGE(cusp::add(A, A, narrow));
  CHECK_TOO_LARGE(cusp::assemble(2, 2, A.row_indices, A.column_indices, A.values, narrow));
  CHECK_TOO_LARGE(cusp::extract_diagonal(A, narrow.values));
  CHECK_TOO_LARGE(narrow.values = given.values);
  CHECK_TOO_LARGE(cusp::copy(A.values, narrow.values));
  CHECK(dense_of(narrow) == dense_of(tridiagonal<float>(3)));
  CHECK_TOO_LARGE(cusp::array2d<float, host>{cusp::array2d<double, device>(given)});
  CHECK_TOO_LARGE(
      host_array<cusp::complex<float>>(host_array<cusp::complex<double>>(1, {0, 1e39})));

  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(holds(device_array<float>(device_array<double>{infinity, 1e-60, 0x1.fffffep127}),
              {INFINITY, 0, FLT_MAX}));
}

TEST_CASE("an integer takes only the values that it can hold") {
  CHECK(holds(host_array<int>(host_array<double>{-2147483648.5, 2147483647.5}),
              {INT32_MIN, INT32_MAX}));
  for (const double value : {2147483648.0, -2147483649.0, double{NAN}}) {
    CHECK_TOO_LARGE(host_array<int>(host_array<double>{value}));
  }
  CHECK_TOO_LARGE(cusp::coo_matrix<int, int, host>{
      from_triplets<std::int64_t>(1, 1, {{0, 0, std::int64_t{1} << 31}})});
}
