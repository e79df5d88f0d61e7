// cusp::eigen::solve on problems from applications, whose spectra are known.
#include <cusp/direct_solver.h>
#include <cusp/eigen.h>
#include <cusp/eigen/detail/blocks.h>
#include <cusp/gallery/poisson.h>
#include <cusp/gallery/waves.h>

#include "support/brief.h"
#include "support/dense_spectra.h"
#include "support/solver_systems.h"

namespace known_spectra_tests {

namespace eigen = cusp::eigen;
using method = eigen::method_kind;
using csr = cusp::csr_matrix<int, double, device>;
using columns = cusp::array2d<double, device, cusp::column_major>;
using hints = eigen::hints<double, device>;

// Those of the Laplacian on a grid with so many points along each axis, rising.
inline std::vector<double> grid_values(int side, int axes, bool is_free = false) {
  std::vector<double> values{0};
  for (int axis = 0; axis < axes; ++axis) {
    std::vector<double> more;
    for (int k = 0; k < side; ++k) {
      const double angle = is_free ? M_PI * k / side : M_PI * (k + 1) / (side + 1);
      for (const double value : values)
        more.push_back(value + 4 * std::pow(std::sin(angle / 2), 2));
    }
    values = more;
  }
  std::sort(values.begin(), values.end());
  return values;
}

struct outcome : eigen::report {
  host_array<double> values;
  columns vectors;

  template <class Matrix>
  outcome(const Matrix& A, const eigen::given_options& options, const hints& given = {}) {
    static_cast<eigen::report&>(*this) = eigen::solve(A, values, vectors, options, given);
  }

  outcome(const csr& K, const csr& M, const eigen::given_options& options,
          const hints& given = {}) {
    static_cast<eigen::report&>(*this) = eigen::solve(K, M, values, vectors, options, given);
  }

  void check(const std::vector<double>& known, std::size_t first, std::size_t count,
             double scale = 1) const {
    INFO(static_cast<const eigen::report&>(*this));
    CHECK(converged());
    REQUIRE((values.size() == count && vectors.num_cols == count));
    for (std::size_t j = 0; j < count; ++j)
      CHECK(std::abs(values[j] / scale - known[first + j]) <=
            1e-8 * std::abs(known[first + j]) + 1e-13);
  }
};

inline cusp::any_operator<double, device> as_operator(const csr& A) {
  return {A.num_rows, A.num_cols,
          [&A](const auto& exec, const auto& x, auto& y) { cusp::multiply(exec, A, x, y); }};
}

TEST_CASE("every method finds each of a cube's values as often as it occurs") {
  const int side = is_brief() ? 5 : 9;
  csr A;
  cusp::gallery::poisson7pt(A, side, side, side);
  const auto known = grid_values(side, 3);
  for (const std::string name : {"automatic", "lanczos", "lobpcg", "shift_invert"}) {
    // They occur 1, 3, 3, 3, 1 and 6 times.
    outcome(A, "count=18 method=" + name).check(known, 0, 18);
    outcome(A, "count=5 which=largest method=" + name).check(known, known.size() - 5, 5);
  }
  const outcome without_factors(as_operator(A), "count=18");
  without_factors.check(known, 0, 18);
  CHECK((without_factors.method == method::lanczos && !without_factors.is_count_proved));
  const outcome limited(A, "count=4 direct.memory_limit=1000");
  limited.check(known, 0, 4);
  CHECK((limited.method == method::lobpcg && limited.factorizations == 0));
  CHECK(to_vector(outcome(A, "count=4 direct.memory_limit=1000").vectors.values) ==
        to_vector(limited.vectors.values));
}

TEST_CASE("an interval gives all its values, with those at its bounds" *
          doctest::skip(is_brief())) {
  const csr A = poisson_square(21);
  const auto known = grid_values(21, 2);
  // The value 4 occurs 21 times.
  const std::size_t first = std::upper_bound(known.begin(), known.end(), 2.5) - known.begin();
  const std::size_t last = std::upper_bound(known.begin(), known.end(), 4.001) - known.begin();
  const outcome band(A, "lower=2.5 upper=4");
  band.check(known, first, last - first);
  CHECK(band.is_count_proved);
  CHECK(
      (dense_matrix(band.vectors).adjoint() * dense_matrix(band.vectors)).distance_from_identity() <
      1e-12);
  outcome(A, "lower=4 upper=4").check(known, last - 21, 21);
  outcome(A, "upper=0.11").check(known, 0, 3);
  outcome(A, "lower=7.9").check(known, known.size() - 1, 1);
  outcome(A, "lower=-3 upper=0").check(known, 0, 0);
  outcome(A, "shift=-1000 count=4").check(known, 0, 4);
  CHECK_FAILS(cusp::runtime_exception, "need factors", outcome(as_operator(A), "lower=0 upper=1"));
}

TEST_CASE("no scale, penalty or guess changes the lowest values" * doctest::skip(is_brief())) {
  const auto known = grid_values(12, 2);
  for (const std::string name : {"automatic", "lanczos", "lobpcg"}) {
    for (const double scale : {1e-150, 1e150})
      outcome(csr(scaled_by(poisson_square(12), scale)), "count=3 method=" + name)
          .check(known, 0, 3, scale);
    hints inner;
    inner.guess = outcome(csr(poisson_square(12)), "count=3 shift=3").vectors;
    outcome(csr(poisson_square(12)), "count=3 method=" + name, inner).check(known, 0, 3);
  }
  const outcome held(csr(with_penalty(12, 1e30)), "count=1");
  held.check({4 - 2 * std::cos(M_PI / 13) - 2 * std::cos(M_PI / 12)}, 0, 1);
  // Only a shift near the values tells them apart.
  const csr lifted = helmholtz_square(12, -1e4);
  std::vector<double> raised = known;
  for (double& value : raised) value += 1e4;
  outcome(lifted, "count=6 method=shift_invert").check(raised, 0, 6);
  // A file with ten digits.
  const csr rough = changed(poisson_square(12),
                            [](int i, int j, double a) { return i < j ? a * (1 + 1e-11) : a; });
  const outcome of_rough(rough, "count=3 shift=0");
  of_rough.check(known, 0, 3);
  CHECK(of_rough.is_count_proved);
}

TEST_CASE("a free body's zeros are found, or left out") {
  const csr A = block_diagonal({neumann_line(40), neumann_line(40), neumann_line(40)});
  std::vector<double> known;
  for (const double value : grid_values(40, 1, true)) known.insert(known.end(), 3, value);
  outcome(A, "count=7").check(known, 0, 7);
  outcome(A, "count=7 shift=0").check(known, 0, 7);
  outcome(A, "count=4 skip_zero=true").check(known, 3, 4);
  CHECK_INVALID("K is indefinite", outcome(csr(helmholtz_square(5, 3)), "skip_zero=true"));
  hints given;
  cusp::array2d<double, host> constants(120, 3, 0);
  for (int i = 0; i < 120; ++i) constants(i, i / 40) = 1;
  given.null_space = constants;
  for (const char* options : {"count=4", "count=4 method=lobpcg", "count=4 shift=0.001"})
    outcome(A, options, given).check(known, 3, 4);
  // Other vectors are constraints.
  given.null_space = outcome(A, "count=6").vectors;
  outcome(A, "count=3", given).check(known, 6, 3);
  CHECK_INVALID("does not take to zero", outcome(A, "shift=1", given));
}

TEST_CASE("far more zeros than are wanted, and values of very unlike size, end the search" *
          doctest::skip(is_brief())) {
  // The adjacency matrix of 150 paths of three vertices, each with weights of its own.
  random_engine random(2);
  std::vector<host_coo> paths;
  for (int k = 0; k < 150; ++k) {
    const double a = uniform(random, 1, 2);
    const double b = uniform(random, 1, 2);
    paths.push_back(from_triplets(3, 3, {{0, 1, a}, {1, 0, a}, {1, 2, b}, {2, 1, b}}));
  }
  const outcome zeros(csr(block_diagonal(paths)), "count=8 shift=0 tolerance=0");
  zeros.check(std::vector<double>(8), 0, 8);
  CHECK((zeros.is_count_proved && zeros.products < 100));

  const auto known = grid_values(12, 2);
  const csr steep =
      block_diagonal({from_triplets(2, 2, {{0, 0, -1e12}, {1, 1, -1e6}}), poisson_square(12)});
  outcome(steep, "count=4 method=shift_invert").check({-1e12, -1e6, known[0], known[1]}, 0, 4);
}

TEST_CASE("a cavity's modes nearest a shift have no gradient among them" *
          doctest::skip(is_brief())) {
  // With two conductivities of 1 the matrix is the curl's square plus a multiple of the identity.
  host_coo both;
  hints given;
  cusp::gallery::maxwell(both, given.gradient, given.coordinates, 6, 1);
  const int order = static_cast<int>(both.num_rows);
  const auto all = lapack_hermitian_values(dense_matrix(both), dense_matrix::identity(order));
  const csr K = changed(both, [&](int i, int j, double a) { return i == j ? a - all[0] : a; });
  std::vector<double> modes;
  for (const double value : all) {
    if (value > 1.001 * all[0]) modes.push_back(value - all[0]);
  }
  REQUIRE(modes.size() + 50 < all.size());
  for (const double shift : {0.0, modes[0] / 10, (modes[0] + modes[4]) / 2}) {
    eigen::options near;
    near.count = 10;
    near.shift = shift;
    const outcome found(K, near, given);
    found.check(modes, 0, 10);
    CHECK(found.is_count_proved);
  }
}

TEST_CASE("hydrogen's levels and a plate's buckling loads are right" * doctest::skip(is_brief())) {
  const int n = 2000;
  const double h = 80.0 / n;
  const csr atom = changed(tridiagonal(n), [&](int i, int j, double a) {
    return a / (2 * h * h) - (i == j ? 1 / (h * (i + 1)) : 0);
  });
  const outcome levels(atom, "count=3");
  CHECK((levels.converged() && levels.is_count_proved));
  // These are exact for central differences.
  for (int k = 1; k <= 3; ++k)
    CHECK(levels.values[k - 1] ==
          doctest::Approx((1 - std::sqrt(1 + h * h / (k * k))) / (h * h)).epsilon(1e-8));

  // It is pressed one way and pulled the other.
  const int side = 16;
  const csr laplacian = poisson_square(side);
  csr K;
  cusp::multiply(laplacian, laplacian, K);
  const csr G = changed(poisson_square(side), [](int i, int j, double a) {
    return i == j ? 1 : std::abs(i - j) == 1 ? a : -a / 2;
  });
  std::vector<double> ratios;
  std::vector<double> loads;
  for (const double x : grid_values(side, 1)) {
    for (const double y : grid_values(side, 1)) {
      ratios.push_back((x - y / 2) / ((x + y) * (x + y)));
      if (ratios.back() > 0) loads.push_back(1 / ratios.back());
    }
  }
  std::sort(ratios.begin(), ratios.end());
  std::sort(loads.begin(), loads.end());
  outcome(G, K, "count=3 which=largest").check(ratios, ratios.size() - 3, 3);
  outcome(K, G, "count=3 which=above shift=0").check(loads, 0, 3);
  CHECK_INVALID("not positive definite", outcome(K, G, "count=3"));
  CHECK_INVALID("may be complex", outcome(G, G, "shift=2"));
}

TEST_CASE("constraints that have no mass leave the lowest finite values") {
  // Multipliers hold both ends of a free string.
  const int n = 42;
  std::vector<std::tuple<int, int, double>> stiffness{
      {0, n, 1}, {n, 0, 1}, {n - 1, n + 1, 1}, {n + 1, n - 1, 1}};
  for_each_stored(neumann_line(n),
                  [&](int i, int j, double a) { stiffness.emplace_back(i, j, a); });
  std::sort(stiffness.begin(), stiffness.end());
  std::vector<std::tuple<int, int, double>> mass;
  mass.reserve(n);
  for (int i = 0; i < n; ++i) mass.emplace_back(i, i, 1);
  const csr K = from_triplets(n + 2, n + 2, stiffness);
  const csr M = from_triplets(n + 2, n + 2, mass);
  const outcome lowest(K, M, "count=4");
  lowest.check(grid_values(n - 2, 1), 0, 4);
  CHECK(lowest.is_count_proved);
  outcome(K, M, "count=44").check(grid_values(n - 2, 1), 0, 40);
  CHECK_INVALID("infinite", outcome(K, M, "which=largest"));
}

TEST_CASE("operators need no factors, with or without an inverse of their own" *
          doctest::skip(is_brief())) {
  const csr A = poisson_square(10);
  const auto known = grid_values(10, 2);
  outcome(as_operator(A), "count=3 shift=0.5").check(known, 1, 3);
  outcome(as_operator(A), "count=3 which=smallest_magnitude").check(known, 0, 3);
  hints given;
  given.shifted_inverse = cusp::direct_solver<double, device>(csr(helmholtz_square(10, 0.5)));
  const outcome own(as_operator(A), "count=3 shift=0.5", given);
  own.check(known, 1, 3);
  CHECK((own.factorizations == 0 && !own.is_count_proved));

  // The filter takes over where the values crowd.
  const csr line = tridiagonal(1500);
  const auto of_line = grid_values(1500, 1);
  const outcome filtered(as_operator(line), "count=2 which=largest_magnitude");
  filtered.check(of_line, 1498, 2);
  CHECK(filtered.iterations < 40);
  const outcome cut_short(as_operator(line), "count=2 max_iterations=1");
  CHECK((cut_short.status == status::iteration_limit && cut_short.values.size() == 2));

  const cusp::csr_matrix<int, float, device> narrow = A;
  const cusp::matrix_free_operator<int, float, device> in_float{narrow, narrow};
  host_array<float> values;
  cusp::array2d<float, device> U;
  cusp::array2d<float, device> V;
  CHECK(eigen::singular_values(in_float, values, U, V, "count=3").converged());
  for (int j = 0; j < 3; ++j) CHECK(values[j] == doctest::Approx(known[97 + j]).epsilon(1e-5));
}

TEST_CASE("convection's double values are found twice" * doctest::skip(is_brief())) {
  // The wind is along the diagonal, and each axis has the matrix (-1.2, 2, -0.8).
  const int side = 14;
  const csr A = changed(poisson_square(side), [](int i, int j, double a) {
    return i == j ? a : i > j ? -1.2 : -0.8;
  });
  std::vector<double> known = grid_values(side, 2);
  for (double& value : known) value = 4 + std::sqrt(0.96) * (value - 4);
  host_array<cusp::complex<double>> values;
  cusp::array2d<cusp::complex<double>, device> X;
  for (const char* options :
       {"count=6", "count=6 shift=0", "count=6 shift=0 imaginary_shift=0.1"}) {
    const eigen::report report = eigen::solve(A, values, X, options);
    INFO(report);
    REQUIRE((report.converged() && values.size() == 6));
    for (int j = 0; j < 6; ++j) CHECK(cusp::abs(values[j] - known[j]) < 1e-9);
    const dense_matrix overlaps = dense_matrix(X).adjoint() * dense_matrix(X);
    CHECK(std::abs(overlaps(1, 2)) < 0.99);
  }
}

TEST_CASE("a wrong eigenproblem is refused by name, and changes nothing") {
  const csr A = poisson_square(3);
  host_array<double> values(2, 7);
  columns X;
  CHECK_INVALID("order 9 cannot give 10", eigen::solve(A, values, X, "count=10"));
  CHECK_INVALID("need `shift`", eigen::solve(A, values, X, "which=nearest"));
  CHECK_INVALID("there is a shift", eigen::solve(A, values, X, "which=smallest shift=1"));
  CHECK_INVALID("no interval goes from 2 to 1", eigen::solve(A, values, X, "lower=2 upper=1"));
  CHECK_INVALID("is no option", eigen::solve(A, values, X, "sigma=1"));
  CHECK_INVALID("cannot be negative", eigen::solve(A, values, X, "tolerance=-1"));
  CHECK_INVALID("only the ends", eigen::solve(A, values, X, "shift=1 method=lobpcg"));
  CHECK_INVALID("mass matrix is 4 x 4", eigen::solve(A, csr(poisson_square(2)), values, X));
  CHECK_INVALID("must be square", eigen::solve(csr(7, 8, 0), values, X));
  CHECK_INVALID("not symmetric", eigen::solve(csr(upwind_square(5, 0.5)), values, X));
  CHECK_INVALID("share a null vector",
                eigen::solve(csr(neumann_line(9)), csr(neumann_line(9)), values, X, "shift=2"));
  CHECK(holds(values, {7, 7}));
  csr broken = A;
  broken.values[3] = NAN;
  CHECK((eigen::solve(broken, values, X).status == status::not_finite && std::isnan(values[5])));
  outcome(csr(5, 5, 0), "count=5").check(std::vector<double>(5), 0, 5);
  outcome(csr(), "count=0").check({}, 0, 0);
}

TEST_CASE_TEMPLATE("both back ends' products of blocks are exact", V, double,
                   cusp::complex<double>) {
  using namespace cusp::detail;
  using context = context_in<device>;
  random_engine random(3);
  for (const std::size_t rows : {1, 255, 700, 9000}) {
    const std::size_t width = 1 + below(random, 20);
    const std::size_t count = 1 + below(random, width);
    const auto some = [&](std::size_t, std::size_t) { return small_value<V>(random); };
    const auto A = small_table(rows, width, some);
    const auto Q = small_table(width, count, some);
    const auto AQ = small_product(A, Q);
    for (const bool is_like_gpu : {false, true}) {
      const block_storage<V, context> X({}, rows, width + count);
      for (std::size_t j = 0; j < width + count; ++j)
        context{}.transfer(X[j].first, &A(0, j % width), rows * sizeof(V));
      const auto run = [&](const vector_block<V>& to, product_use use) {
        is_like_gpu ? combine_by_tiles(context{}, X.part(0, width), Q, to, use)
                    : combine(context{}, X.part(0, width), Q, to, use);
      };
      run(X.part(width, count), product_use::is_subtracted);
      run(X.part(0, count), product_use::replaces);
      const auto rest =
          small_table(rows, count, [&](auto i, auto j) { return A(i, j) - AQ(i, j); });
      const auto H =
          is_like_gpu ? inner_products_by_pairs(context{}, X.part(0, count), X.part(width, count))
                      : inner_products(context{}, X.part(0, count), X.part(width, count));
      CHECK(to_vector(H.values) == to_vector(small_product(small_adjoint(AQ), rest).values));
    }
  }
}

}  // namespace known_spectra_tests
