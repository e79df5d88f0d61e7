#include <cusp/array1d.h>
#include <cusp/copy.h>

#include <thrust/iterator/permutation_iterator.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "support/check.h"

static_assert(std::is_same_v<cusp::array1d_view<float*>::memory_space, host>);
static_assert(std::is_same_v<cusp::array1d_view<thrust::device_ptr<float>>::memory_space, device>);
static_assert(std::is_same_v<device_array<float>::const_view::memory_space, device>);
static_assert(std::is_same_v<cusp::counting_array<int>::memory_space, cusp::any_memory>);
static_assert(std::is_same_v<cusp::minimum_space<cusp::any_memory, device>::type, device>);
static_assert(std::is_same_v<host_array<int>::rebind<device>::type, device_array<int>>);
static_assert(CUSP_VERSION >= 600 && CUSP_MINOR_VERSION == 6);

TEST_CASE_TEMPLATE("array1d is made from sizes, ranges and other vectors", M, BOTH_SPACES) {
  using array = cusp::array1d<int, M>;
  const std::vector<int> three{1, 2, 3};
  CHECK(holds(array(2), {0, 0}));
  CHECK(holds(array(3, 7), {7, 7, 7}));
  CHECK(holds(array(three.begin(), three.end()), three));
  CHECK(holds(array(three), three));
  CHECK(holds(array(thrust::host_vector<int>(three)), three));
  CHECK(holds(array(thrust::device_vector<int>(three)), three));
  CHECK(holds(array(device_array<double>(three)), three));
  CHECK(holds(array(host_array<double>(three)), three));
  CHECK(holds(cusp::array1d<cusp::complex<float>, M>(array{4}), {{4, 0}}));
}

TEST_CASE_TEMPLATE("assignment keeps the address when there is room", M, BOTH_SPACES) {
  cusp::array1d<int, M> x(5, 1);
  const auto address = x.data();
  x = std::vector<int>{8, 9};
  CHECK(holds(x, {8, 9}));
  CHECK(x.data() == address);
  x.resize(3);
  x.push_back(4);
  CHECK(holds(x, {8, 9, 0, 4}));
}

TEST_CASE_TEMPLATE("a growing std::vector moves its arrays", M, BOTH_SPACES) {
  std::vector<cusp::array1d<int, M>> arrays(1, {4, 5});
  const auto address = arrays[0].data();
  arrays.resize(arrays.capacity() + 1);
  CHECK(arrays[0].data() == address);
  CHECK(holds(arrays[0], {4, 5}));
}

TEST_CASE("a host array holds types that own memory") {
  host_array<std::string> words(
      std::vector<std::string>{"a word that is too long to be inline", "b"});
  words = std::vector<std::string>{"c"};
  CHECK(holds(words, {"c"}));
}

TEST_CASE_TEMPLATE("an array may be assigned a view of itself", M, BOTH_SPACES) {
  cusp::array1d<int, M> x = cusp::counting_array<int>(100000);
  x = x.subarray(1, 99999);
  CHECK(x == cusp::counting_array<int>(99999, 1));
  x = cusp::make_array1d_view(x.rbegin(), x.rend());
  CHECK(x[0] == 99999);
  CHECK(x[99998] == 1);
}

TEST_CASE_TEMPLATE("equality crosses spaces and kinds of array", M, BOTH_SPACES) {
  const cusp::array1d<int, M> x{0, 1, 2};
  CHECK(x == host_array<int>{0, 1, 2});
  CHECK(x == device_array<int>{0, 1, 2});
  CHECK(std::vector<int>{0, 1, 2} == x);
  CHECK(x != std::vector<int>{0, 1, 3});
  CHECK(x != x.subarray(0, 2));
}

TEST_CASE_TEMPLATE("a view writes through, rebinds, resizes and swaps", M, BOTH_SPACES) {
  cusp::array1d<int, M> x{1, 2, 3, 4, 5};
  auto left = x.subarray(0, 2), right = x.subarray(3, 2);
  left.swap(right);
  CHECK(holds(x, {4, 5, 3, 1, 2}));
  left = right;
  left.front() = 9;
  CHECK(holds(x, {4, 5, 3, 9, 2}));
  left.resize(1);
  CHECK(holds(left, {9}));
  CHECK(left.capacity() == 2);
  CHECK_FAILS(cusp::not_implemented_exception, "room for 2", left.resize(3));
  CHECK_INVALID("past the size, 5", x.subarray(4, 2));
  CHECK_INVALID("past the size, 5", x.subarray(2, SIZE_MAX));
}

TEST_CASE("views wrap raw memory") {
  int plain[] = {1, 2, 3};
  device_array<int> owner(3);
  const thrust::device_ptr<int> wrapped(thrust::raw_pointer_cast(owner.data()));
  cusp::copy(cusp::make_array1d_view(plain, plain + 3),
             cusp::make_array1d_view(wrapped, wrapped + 3));
  CHECK(holds(owner, {1, 2, 3}));
}

TEST_CASE_TEMPLATE("computed arrays agree in both spaces", M, BOTH_SPACES) {
  CHECK(holds(cusp::array1d<int, M>(cusp::counting_array<int>(3, 5)), {5, 6, 7}));
  CHECK(holds(cusp::array1d<double, M>(cusp::constant_array<double>(2, 0.5)), {0.5, 0.5}));
  const cusp::random_array<double> random(1000, 3);
  const auto values = to_vector(cusp::array1d<double, M>(random));
  CHECK(values[17] == cusp::random_iterator<double>(3)[17]);
  CHECK(*std::min_element(values.begin(), values.end()) >= 0);
  CHECK(*std::max_element(values.begin(), values.end()) <= 1);
  CHECK(std::accumulate(values.begin(), values.end(), 0.0) == doctest::Approx(500).epsilon(0.06));
  CHECK(std::set<double>(values.begin(), values.end()).size() == 1000);
  CHECK(values != to_vector(cusp::random_array<double>(1000, 4)));
}

TEST_CASE_TEMPLATE("copy scatters through a fancy view in either space", M, BOTH_SPACES) {
  cusp::array1d<double, M> x(4);
  const cusp::array1d<int, M> where{3, 0};
  const auto first = thrust::make_permutation_iterator(x.begin(), where.begin());
  auto scattered = cusp::make_array1d_view(first, first + 2);
  cusp::copy(host_array<int>{7, 8}, scattered);
  CHECK(holds(x, {8, 0, 0, 7}));
  CHECK_FAILS(cusp::not_implemented_exception, "cannot hold 3",
              cusp::copy(device_array<int>(3), scattered));
  CHECK(holds(scattered, {7, 8}));
}
