#include <cusp/blas.h>

#include <limits>
#include <numeric>

#include "support/matrices.h"

namespace {

template <class V, class M>
void check_level1(std::size_t size) {
  CAPTURE(size);
  random_engine random(size);
  const auto a = small_value<V>(random), b = small_value<V>(random), c = small_value<V>(random);
  const auto hx = small_values<V>(random, size), hy = small_values<V>(random, size);
  const cusp::array1d<V, M> x = hx, y = hy;
  cusp::array1d<V, M> z = y;
  const auto each = [&](auto formula) {
    std::vector<V> expected(size);
    for (std::size_t i = 0; i < size; ++i) expected[i] = formula(hx[i], hy[i]);
    return expected;
  };
  const auto sum = [&](auto formula) {
    const auto terms = each(formula);
    return std::accumulate(terms.begin(), terms.end(), V{});
  };

  cusp::blas::axpy(x, z, a);
  CHECK(holds(z, each([&](V u, V v) { return a * u + v; })));
  cusp::blas::axpby(x, y, z, a, b);
  CHECK(holds(z, each([&](V u, V v) { return a * u + b * v; })));
  cusp::blas::xmy(x, y, z);
  cusp::blas::axpbypcz(x, y, z, z, a, b, c);
  CHECK(holds(z, each([&](V u, V v) { return a * u + b * v + c * u * v; })));
  cusp::blas::copy(hx, z);
  cusp::blas::scal(z, -2);
  CHECK(holds(z, each([&](V u, V) { return V(-2) * u; })));
  cusp::blas::fill(z, 5);
  CHECK(holds(z, std::vector<V>(size, V(5))));

  CHECK(cusp::blas::dot(x, y) == sum([](V u, V v) { return u * v; }));
  CHECK(cusp::blas::dotc(x, y) == sum([](V u, V v) { return cusp::conj(u) * v; }));
  double moduli = 0;
  for (const V& u : hx) moduli += cusp::abs(u);
  CHECK(cusp::blas::asum(x) == doctest::Approx(moduli));
  const double norm = reference_norm(to_vector(hx));
  CHECK(cusp::blas::nrm2(x) == doctest::Approx(std::is_integral_v<V> ? std::floor(norm) : norm));
  const auto largest =
      std::max_element(hx.begin(), hx.end(), [](V u, V v) { return cusp::abs(u) < cusp::abs(v); });
  CHECK(cusp::blas::amax(x) == largest - hx.begin());
  CHECK(cusp::blas::nrmmax(x) == doctest::Approx(size == 0 ? 0 : cusp::abs(*largest)));
}

}  // namespace

TEST_CASE_TEMPLATE("level 1 matches serial loops", V, int, float, double, cusp::complex<float>,
                   cusp::complex<double>) {
  for (const std::size_t size : {0, 1, 5, 1023, 1024, 1025, 8193, 100003}) {
    check_level1<V, host>(size);
    check_level1<V, device>(size);
  }
}

TEST_CASE("a sum over more elements than one round of blocks is exact") {
  const std::size_t size = 9000001;
  CHECK(cusp::blas::nrm1(device_array<double>(size, -1.0)) == size);
}

TEST_CASE_TEMPLATE("nrm2 neither overflows nor underflows", M, BOTH_SPACES) {
  for (const double unit : {1e300, 1e-160, 1e-300, 0x1p-1070}) {
    CHECK(cusp::blas::nrm2(cusp::array1d<double, M>{3 * unit, -4 * unit}) / unit ==
          doctest::Approx(5).epsilon(1e-14));
  }
  for (const float unit : {1e37F, 1e-30F}) {
    const cusp::array1d<cusp::complex<float>, M> x(1, {3 * unit, 4 * unit});
    CHECK(cusp::blas::nrm2(x) / unit == doctest::Approx(5));
  }
}

TEST_CASE_TEMPLATE("nrm2 is exact at every power of two", M, BOTH_SPACES) {
  const auto misses = [](auto one) {
    using limits = std::numeric_limits<decltype(one)>;
    int count = 0;
    for (int e = limits::min_exponent - limits::digits; e < limits::max_exponent - 4; ++e) {
      const cusp::array1d<decltype(one), M> x(256, std::ldexp(one, e));
      count += cusp::blas::nrm2(x) == std::ldexp(one, e + 4) ? 0 : 1;
    }
    return count;
  };
  CHECK(misses(1.0F) == 0);
  CHECK(misses(1.0) == 0);
}

TEST_CASE_TEMPLATE("norms do not hide NaN or infinity", M, BOTH_SPACES) {
  const double infinity = std::numeric_limits<double>::infinity();
  cusp::array1d<double, M> x(50000, 1.0);
  x[7] = -infinity;
  CHECK(cusp::blas::nrm2(x) == infinity);
  x[30000] = x[40000] = std::nan("");
  CHECK(std::isnan(cusp::blas::nrm2(x)));
  CHECK(std::isnan(cusp::blas::nrmmax(x)));
  CHECK(cusp::blas::amax(x) == 30000);
}

TEST_CASE_TEMPLATE("level 1 takes temporary, computed and mixed operands", M, BOTH_SPACES) {
  cusp::array1d<double, M> x(4);
  cusp::blas::fill(x.subarray(1, 2), 1);
  cusp::blas::axpy(cusp::counting_array<int>(4), x, 0.5);
  CHECK(holds(x, {0, 1.5, 2, 1.5}));
  cusp::array1d<int, M> counts{4, 10};
  cusp::blas::scal(counts, 0.5);
  CHECK(holds(counts, {2, 5}));
}

TEST_CASE_TEMPLATE("level 1 refuses unequal sizes and shifted overlap", M, BOTH_SPACES) {
  cusp::array1d<double, M> x{1, 2, 3}, y(4);
  CHECK_INVALID("cusp::blas::axpy: the arrays have 3 and 4", cusp::blas::axpy(x, y, 1));
  CHECK_INVALID("cusp::blas::dot", cusp::blas::dot(x, y));
  CHECK_INVALID("cusp::blas::copy", cusp::blas::copy(x, y));
  CHECK_INVALID("overlaps", cusp::blas::axpy(x.subarray(0, 2), x.subarray(1, 2), 1));
  CHECK(holds(x, {1, 2, 3}));
}

TEST_CASE("host sums do not depend on the number of threads") {
  const host_array<double> x = cusp::random_array<double>(300001);
  CHECK(cusp::blas::dot(x, x) == cusp::blas::dot(thrust::seq, x, x));
}
