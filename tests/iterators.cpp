#include <cusp/blas.h>
#include <cusp/functional.h>
#include <cusp/iterator/join_iterator.h>
#include <cusp/iterator/strided_iterator.h>
#include <cusp/sort.h>

#include "support/check.h"

TEST_CASE_TEMPLATE("strided and joined ranges read and write", M, BOTH_SPACES) {
  cusp::array1d<int, M> x{0, 1, 2, 3, 4}, y{5, 6};
  const cusp::strided_iterator every_other(x.begin(), x.end(), 2);
  cusp::blas::scal(every_other.begin(), every_other.end(), 10);
  CHECK(holds(x, {0, 1, 20, 3, 40}));
  const cusp::array1d<int, M> index{6, 2, 5};
  const auto first = cusp::make_join_iterator(5, 2, x.begin(), y.begin(), index.begin());
  CHECK(holds(cusp::make_array1d_view(first, first + 3), {6, 20, 5}));
  cusp::blas::fill(first, first + 2, -1);
  CHECK((holds(y, {5, -1}) && x[2] == -1));
  const auto parts = thrust::make_tuple(y.begin(), x.begin(), thrust::counting_iterator<int>(0));
  const cusp::join_iterator<std::decay_t<decltype(parts)>> joined(thrust::make_tuple(2, 5), parts);
  CHECK((joined.end() - joined.begin() == 7 && joined[6] == 40));
  CHECK(cusp::blas::dot(y.begin(), y.end(), x.begin()) == -1);
}

TEST_CASE("raw host and device memory sorts in place") {
  int plain[] = {2, 0, 1};
  device_array<int> owner{2, 0, 1};
  const thrust::device_ptr<int> wrapped(thrust::raw_pointer_cast(owner.data()));
  cusp::stable_sort(cusp::make_array1d_view(wrapped, wrapped + 3));
  cusp::sort_by_key(cusp::make_array1d_view(plain, plain + 3), host_array<char>(3));
  CHECK((holds(owner, {0, 1, 2}) && owner == cusp::make_array1d_view(plain, plain + 3)));
}

TEST_CASE("function objects compute what they name") {
  CHECK(cusp::modulus_value<int>(4)(7) == 3);
  CHECK(cusp::less_equal_value<int>(4)(4));
  CHECK(cusp::divide_pair_functor<double>()(thrust::make_tuple(1, 4)) == 0.25);
  const auto pair = thrust::make_tuple(1, 4);
  CHECK(cusp::sum_pair_functor<int>()(pair) == 5);
  CHECK((!cusp::equal_pair_functor<int>()(pair) && cusp::not_equal_pair_functor<int>()(pair)));
  CHECK((cusp::less_value<int>(2)(1) && !cusp::less_value<int>(2)(2)));
  CHECK((cusp::greater_equal_value<int>(2)(2) && !cusp::greater_value<int>(2)(2)));
  CHECK(cusp::divide_value<int>(2)(6) == 3);
  CHECK(cusp::square_functor<int>()(-3) == 9);
  CHECK(cusp::abs_functor<double>()(-3) == 3);
  CHECK(cusp::reciprocal_functor<double>()(4) == 0.25);
  CHECK(cusp::sqrt_functor<float>()(9) == 3);
  const cusp::complex<double> z(3, 4);
  CHECK(cusp::abs_squared_functor<cusp::complex<double>>()(z) == 25);
  CHECK(cusp::conj_functor<cusp::complex<double>>()(z).imag() == -4);
  CHECK(cusp::norm_functor<double>()(-2) == 2);
}

TEST_CASE_TEMPLATE("arrays and views sort, with keys and comparators", M, BOTH_SPACES) {
  cusp::array1d<int, M> keys{3, 1, 3, 0}, values{0, 1, 2, 3};
  cusp::stable_sort_by_key(keys, values, thrust::greater<int>());
  CHECK(holds(values, {0, 2, 1, 3}));
  cusp::sort(values.subarray(0, 3));
  CHECK(holds(values, {0, 1, 2, 3}));
  cusp::counting_sort_by_key(keys, values, 0, 3);
  CHECK(holds(values, {3, 2, 0, 1}));
  CHECK_INVALID("key 2 is outside", cusp::counting_sort(keys, 0, 2));
  CHECK_INVALID("no range", cusp::counting_sort(keys, -1, 3));
}
