// The direct solver against LAPACK, on matrices that need each kind of pivot.
#include <cusp/direct_solver.h>
#include <cusp/lapack/lapack.h>

#include "support/brief.h"
#include "support/known_systems.h"

namespace {

using wide = cusp::complex<double>;
enum class form : std::uint8_t { hermitian, symmetric, general, general_pattern };

template <class V>
V random_entry(random_engine& random) {
  const double real = uniform(random, -1, 1);
  if constexpr (cusp::detail::is_complex<V>) {
    return V(wide(real, uniform(random, -1, 1)));
  } else {
    return V(real);
  }
}

// A share of the diagonal is zero or tiny, and a ring keeps the matrix regular in its pattern.
template <class V>
cusp::coo_matrix<int, V, host> random_of_form(random_engine& random, form kind, int order,
                                              int links, double weak_share, double decades) {
  std::vector<double> scales(2 * order);
  for (double& scale : scales)
    scale = std::exp2(std::round(3.3 * uniform(random, -decades, decades)));
  const int apart = kind >= form::general ? order : 0;
  std::map<std::pair<int, int>, V> entries;
  const auto link = [&](int i, int j) {
    const V value = random_entry<V>(random);
    entries[{i, j}] = value;
    if (kind == form::hermitian)
      entries[{j, i}] = i == j ? V(wide(value).real()) : cusp::conj(value);
    if (kind == form::symmetric) entries[{j, i}] = value;
    if (kind == form::general) entries[{j, i}] = random_entry<V>(random);
  };
  const int reach = links > 3 ? order : 1 + static_cast<int>(below(random, order));
  for (int i = 0; i < order; ++i) {
    link(i, (i + 1) % order);
    for (int k = 0; k < links; ++k) link(i, (i + static_cast<int>(below(random, reach))) % order);
  }
  for (int i = 0; i < order; ++i) {
    link(i, i);
    if (order > 1 && uniform(random, 0, 1) < weak_share)
      entries[{i, i}] *= V(i % 2 * std::pow(10.0, -4 - uniform(random, 0, 3 * decades)));
  }
  std::vector<std::tuple<int, int, V>> listed;
  listed.reserve(entries.size());
  for (const auto& [at, value] : entries)
    listed.emplace_back(at.first, at.second,
                        value * V(scales[at.first] * scales[apart + at.second]));
  return from_triplets<V>(order, order, listed);
}

struct dense_reference {
  int order;
  std::vector<wide> A, factors;  // By rows.
  std::vector<int> pivots;

  template <class Matrix>
  explicit dense_reference(const Matrix& given) : order(given.num_rows), pivots(order) {
    for (const auto& value : dense_of(given)) A.emplace_back(value);
    factors = A;
    LAPACKE_zgetrf(LAPACK_ROW_MAJOR, order, order, native(factors), order, pivots.data());
  }

  static lapack_complex_double* native(std::vector<wide>& array) {
    return reinterpret_cast<lapack_complex_double*>(array.data());
  }

  wide at(char how, int i, int j) const {
    return how == 'N'   ? A[i * order + j]
           : how == 'T' ? A[j * order + i]
                        : cusp::conj(A[j * order + i]);
  }

  std::vector<wide> solve(char how, std::vector<wide> b) {
    const int columns = static_cast<int>(b.size()) / order;
    LAPACKE_zgetrs(LAPACK_ROW_MAJOR, how, order, columns, native(factors), order, pivots.data(),
                   native(b), columns);
    return b;
  }

  double condition() {
    std::vector<wide> inverse = factors;
    LAPACKE_zgetri(LAPACK_ROW_MAJOR, order, native(inverse), order, pivots.data());
    const auto norm = [&](std::vector<wide>& of) {
      return LAPACKE_zlange(LAPACK_ROW_MAJOR, '1', order, order, native(of), order);
    };
    return norm(A) * norm(inverse);
  }

  cusp::log_determinant<wide> determinant() const {
    cusp::log_determinant<wide> result{1, 0};
    for (int i = 0; i < order; ++i) {
      const wide pivot = factors[i * order + i];
      result.sign *= (pivots[i] == i + 1 ? pivot : -pivot) / cusp::abs(pivot);
      result.log_modulus += std::log(cusp::abs(pivot));
    }
    return result;
  }

  std::size_t negative_eigenvalues() const {
    std::vector<wide> copy = A;
    std::vector<double> values(order);
    LAPACKE_zheev(LAPACK_ROW_MAJOR, 'N', 'L', order, native(copy), order, values.data());
    return std::count_if(values.begin(), values.end(), [](double value) { return value < 0; });
  }

  // Of Oettli and Prager.
  double backward_error(char how, const std::vector<wide>& x, const std::vector<wide>& b) const {
    double largest = 0;
    for (int i = 0; i < order; ++i) {
      wide r = b[i];
      double terms = cusp::abs(b[i]);
      for (int j = 0; j < order; ++j) {
        r -= at(how, i, j) * x[j];
        terms += cusp::abs(at(how, i, j) * x[j]);
      }
      if (!(cusp::abs(r) <= largest * terms)) largest = cusp::abs(r) / terms;
    }
    return largest;
  }
};

template <class Array>
std::vector<wide> widened(const Array& array) {
  const auto plain = to_vector(array);
  return {plain.begin(), plain.end()};
}

int trials_or(int usual) {
  const std::string wanted = from_environment("CUSP_TESTS_SYSTEMS");
  return !wanted.empty() ? std::stoi(wanted) : is_brief() ? usual / 8 : usual;
}

// Without refinement, so that it cannot hide a fault of the factors.
template <class V>
cusp::direct_statistics check_against_lapack(random_engine& random, form kind,
                                             const cusp::coo_matrix<int, V, host>& A,
                                             cusp::direct_options options = {}) {
  const double epsilon = std::numeric_limits<cusp::detail::real_t<V>>::epsilon();
  dense_reference reference(A);
  const double condition = reference.condition();
  if (!(condition < 1e7)) return {};
  options.refinement_steps = 0;
  const cusp::direct_solver<V, device> solver(A, options);
  host_array<V> right(A.num_rows);
  for (V& value : right) value = random_entry<V>(random);
  const device_array<V> b = right;
  device_array<V> x(b.size());
  for (const char how : {'N', 'T', 'C'}) {
    (how == 'N' ? solver : how == 'T' ? solver.transpose() : solver.adjoint()).solve(b, x);
    CHECK(relative_error(widened(x), reference.solve(how, widened(b))) <
          epsilon + 1e-9 * condition);
  }
  const auto [sign, log_modulus] = solver.log_determinant();
  const auto expected = reference.determinant();
  CHECK(cusp::abs(wide(sign) - expected.sign) < 1e-4);
  CHECK(std::abs(log_modulus - expected.log_modulus) < 1e-4);
  CHECK(solver.condition_estimate() < 1.01 * condition);
  CHECK(solver.condition_estimate() > 0.1 * condition);
  if (kind == form::hermitian) CHECK(solver.inertia().negative == reference.negative_eigenvalues());
  return solver.statistics();
}

}  // namespace

TEST_CASE_TEMPLATE("the factors agree with LAPACK's", V, double, cusp::complex<float>) {
  random_engine random(5);
  std::size_t delays = 0;
  for (int trial = 0; trial < trials_or(96); ++trial) {
    CAPTURE(trial);
    const auto kind = static_cast<form>(trial % 4);
    const int order = 1 + static_cast<int>(below(random, trial % 3 == 0 ? 12 : 120));
    const int links = static_cast<int>(below(random, 4));
    const auto A = random_of_form<V>(random, kind, order, links, trial / 4 % 3 * 0.45, 0);
    cusp::direct_options options;
    options.pivot_threshold = trial % 5 == 0 ? 0.3 : 0.01;
    if (trial % 7 == 0) options.permutation.resize(order);
    std::iota(options.permutation.rbegin(), options.permutation.rend(), 0);
    delays += check_against_lapack(random, kind, A, options).delayed_pivots;
  }
  CHECK(delays > 0);
}

TEST_CASE_TEMPLATE("fronts of several windows of pivots agree with LAPACK", V, double,
                   cusp::complex<float>) {
  random_engine random(6);
  for (const form kind : {form::hermitian, form::general}) {
    cusp::direct_options options;
    options.pivot_threshold = 0.3;
    const int order = is_brief() ? 90 : 420;
    const auto A = random_of_form<V>(random, kind, order, order / 6, 0.4, 0);
    CHECK(check_against_lapack(random, kind, A, options).largest_front > 0.6 * order);
  }
}

TEST_CASE_TEMPLATE("refinement gives a small backward error in each row, whatever the scales", V,
                   double, cusp::complex<float>) {
  random_engine random(7);
  const double epsilon = std::numeric_limits<cusp::detail::real_t<V>>::epsilon();
  for (int trial = 0; trial < trials_or(24); ++trial) {
    CAPTURE(trial);
    const auto A =
        random_of_form<V>(random, static_cast<form>(trial % 4), 2 + trial * 7 % 90, 3, 0.3, 6);
    const cusp::direct_solver<V, device> solver(A);
    const device_array<V> b = cusp::random_array<V>(A.num_rows);
    device_array<V> x = b;
    (trial % 3 == 0 ? solver.adjoint() : solver).solve(x, x);
    CHECK(dense_reference(A).backward_error(trial % 3 == 0 ? 'C' : 'N', widened(x), widened(b)) <
          20 * epsilon);
  }
}

TEST_CASE("the kind of factorisation follows the matrix") {
  using kind = cusp::factorization_kind;
  const auto of = [](const auto& A) {
    return cusp::direct_solver<cusp::complex<float>, device>(A).statistics().factorization;
  };
  random_engine random(8);
  CHECK(of(random_definite<cusp::complex<float>>(random, 50)) == kind::cholesky);
  const std::pair<form, kind> others[] = {
      {form::hermitian, kind::ldlh}, {form::symmetric, kind::ldlt}, {form::general, kind::lu}};
  for (const auto& [given, expected] : others)
    CHECK(of(random_of_form<cusp::complex<float>>(random, given, 50, 3, 0, 0)) == expected);
}

TEST_CASE("meshes, saddle points and dense rows are solved") {
  random_engine random(9);
  const int side = is_brief() ? 12 : 50;
  triplets arrow;
  for (int i = 0; i < side * side; ++i) {
    arrow.emplace_back(i, i, 1 + i % 5);
    for (int j = 0; j < 3; ++j)
      arrow.insert(arrow.end(), {{i, j, uniform(random, -1, 1)}, {j, i, 0.5}});
  }
  const host_coo systems[] = {poisson_square(side),
                              helmholtz_square(side, 1.3),
                              upwind_square(side, 50),
                              interior_point(random, side, 1e10),
                              block_diagonal(std::vector<host_coo>(side * side, tridiagonal(1))),
                              from_triplets(side * side, side * side, arrow)};
  for (const host_coo& A : systems) {
    for (const auto ordering :
         {cusp::ordering_kind::minimum_degree, cusp::ordering_kind::nested_dissection}) {
      cusp::direct_options options;
      options.ordering = ordering;
      const cusp::direct_solver<double, device> solver(A, options);
      const auto expected = random_vector(A.num_rows);
      device_array<double> x = reference_product(A, expected);
      solver.solve(x, x);
      CHECK(relative_error(x, expected) < 1e-9);
      CHECK(solver.statistics().ordering == ordering);
      CHECK(solver.factor_entries() < 120 * A.num_rows);
    }
  }
}

TEST_CASE("a matrix whose elements double at each step of partial pivoting is solved") {
  constexpr int order = 80;
  triplets entries;
  for (int i = 0; i < order; ++i) {
    for (int j = 0; j < i; ++j) entries.emplace_back(i, j, -1);
    entries.emplace_back(i, i, 1);
    if (i + 1 != order) entries.emplace_back(i, order - 1, 1);
  }
  const host_coo A = from_triplets(order, order, entries);
  const auto expected = random_vector(order);
  device_array<double> x = reference_product(A, expected);
  cusp::direct_solver<double, device>(A).solve(x, x);
  CHECK(relative_error(x, expected) < 1e-13);
}

TEST_CASE("the inertia counts a membrane's modes below a shift") {
  const int side = is_brief() ? 10 : 45;
  const double angle = std::acos(-1.0) / (side + 1);
  for (const double shift : {0.001, 0.7, 3.9, 8.5}) {
    std::size_t lower = 0;
    for (int i = 1; i <= side; ++i) {
      for (int j = 1; j <= side; ++j)
        lower += 4 - 2 * std::cos(i * angle) - 2 * std::cos(j * angle) < shift;
    }
    const auto found = cusp::direct_solver<double, device>(helmholtz_square(side, shift)).inertia();
    CHECK(found.negative == lower);
    CHECK(found.positive == side * side - lower);
  }
}

TEST_CASE_TEMPLATE("factors in single precision give the accuracy of double", V, double, wide) {
  random_engine random(10);
  cusp::direct_options options;
  options.precision = cusp::factor_precision::single;
  for (int trial = 0; trial < trials_or(16); ++trial) {
    CAPTURE(trial);
    const auto kind = static_cast<form>(trial % 4);
    const int order = 20 + trial * 37 % 150;
    const auto A = random_of_form<V>(random, kind, order, 3 + trial % 2 * 20, 0.3, 0);
    dense_reference reference(A);
    const cusp::direct_solver<V, device> solver(A, options);
    CHECK((solver.statistics().precision == options.precision || reference.condition() > 1e4));
    host_array<V> b(order);
    for (V& value : b) value = random_entry<V>(random) * std::pow(1e80, trial % 3 - 1);
    device_array<V> x = b;
    (trial % 2 == 0 ? solver : solver.adjoint()).solve(x, x);
    CHECK(reference.backward_error(trial % 2 == 0 ? 'N' : 'C', widened(x), widened(b)) < 1e-14);
    if (kind == form::hermitian)
      CHECK(solver.inertia().negative == reference.negative_eigenvalues());
    CHECK(std::abs(solver.log_determinant().log_modulus - reference.determinant().log_modulus) <
          1e-9);
  }
}

TEST_CASE("single precision gives way where it is not enough") {
  cusp::direct_options options;
  options.precision = cusp::factor_precision::single;
  const double lowest = 4 - 4 * std::cos(std::acos(-1.0) / 21);
  const host_coo A = helmholtz_square(20, lowest - 1e-9);
  const cusp::direct_solver<double, device> solver(A, options);
  CHECK(solver.statistics().precision == cusp::factor_precision::full);
  CHECK(solver.inertia().negative == 0);

  // This solution falls by a factor of 100 in each row, to far below any float.
  triplets chain;
  std::vector<double> expected;
  for (int i = 0; i < 120; ++i) {
    chain.emplace_back(i, i, 1);
    if (i != 0) chain.emplace_back(i, i - 1, -0.01);
    expected.push_back(std::pow(0.01, i));
  }
  const cusp::direct_solver<double, device> decaying(from_triplets(120, 120, chain), options);
  CHECK(decaying.statistics().precision == cusp::factor_precision::single);
  device_array<double> x(120, 0);
  x[0] = 1;
  decaying.solve(x, x);
  CHECK(std::abs(x[119] / expected[119] - 1) < 1e-12);
}

TEST_CASE("a saddle point with a tiny leading block is not taken for singular") {
  constexpr int half = 30;
  triplets entries;
  for (int i = 0; i < half; ++i) {
    entries.insert(entries.end(), {{i, i, 1e-30}, {i, half + i, 1}, {half + i, i, 1}});
    if (i != 0) entries.insert(entries.end(), {{i - 1, half + i, -1.9}, {half + i, i - 1, -1.9}});
  }
  const host_coo A = from_triplets(2 * half, 2 * half, entries);
  const auto expected = random_vector(2 * half);
  device_array<double> x = reference_product(A, expected);
  cusp::direct_solver<double, device>(A).solve(x, x);
  CHECK(relative_error(x, expected) < 1e-6);
}

TEST_CASE("a matrix is not taken for singular because its matching needs a tiny diagonal") {
  // A regularised least-squares system of rank 1, whose condition number is about 1e10.
  for (const double lower : {1.0, 3.0}) {
    triplets entries;
    for (int i = 0; i < 5; ++i) entries.emplace_back(i, i, i < 3 ? -1e-9 : 1e-9);
    for (int k = 0; k < 6; ++k) {
      const double value = (k % 3 + 1) * (k < 3 ? 2 : 3);
      entries.insert(entries.end(), {{k % 3, 3 + k / 3, value}, {3 + k / 3, k % 3, lower * value}});
    }
    const host_coo A = from_triplets(5, 5, entries);
    const auto expected = random_vector(5);
    device_array<double> x = reference_product(A, expected);
    cusp::direct_solver<double, device>(A).solve(x, x);
    CHECK(relative_error(x, expected) < 1e-4);
  }
}

#ifdef __CUDACC__
TEST_CASE("systems that the GPU dissects are solved, also once new values delay pivots") {
  random_engine random(11);
  const int side = is_brief() ? 90 : 150;
  const int order = side * side;
  const auto plus = [&](const host_coo& A, int rows, const triplets& more) {
    triplets entries = more;
    for_each_stored(A, [&](int i, int j, double value) { entries.emplace_back(i, j, value); });
    return from_triplets(rows, rows, entries);
  };
  triplets constraints, border, shuffled;
  for (int i = 0; i < order; ++i) {
    constraints.insert(constraints.end(),
                       {{i, order + i / 3, 1 + i % 3}, {order + i / 3, i, 1 + i % 3}});
    border.insert(border.end(), {{order, i, 1e-3}, {i, order, uniform(random, 0, 1e-3)}});
  }
  for_each_stored(upwind_square(side, 50), [&](int i, int j, double value) {
    shuffled.emplace_back(i * 7 % order, j, value);
  });
  const host_coo systems[] = {
      poisson_square(side), plus(poisson_square(side), order + order / 3, constraints),
      plus(upwind_square(side, 50), order + 1, border), from_triplets(order, order, shuffled),
      block_diagonal({poisson_square(side), tridiagonal(1), poisson_square(9), tridiagonal(700)})};
  for (const host_coo& first : systems) {
    cusp::direct_solver<double, device> solver(first);
    CHECK(solver.statistics().ordering == cusp::ordering_kind::nested_dissection);
    CHECK(solver.factor_entries() < 150 * first.num_rows);
    host_coo A = first;
    for (const double factor : {1.01, 0.3, 1.0}) {
      for (std::size_t k = 0; k < A.num_entries; ++k)
        A.values[k] = first.values[k] * (A.row_indices[k] == A.column_indices[k] ? factor : 1);
      if (factor == 0.3 && &first != systems) continue;
      solver.update_values(A);
      const auto expected = random_vector(A.num_rows);
      const device_array<double> b = reference_product(A, expected);
      cusp::array2d<double, device, cusp::column_major> X(A.num_rows, 11);
      for (std::size_t c = 0; c < X.num_cols; ++c) cusp::copy(b, X.column(c));
      solver.solve(X, X);
      for (const int c : {0, 10})
        CHECK(relative_error(device_array<double>(X.column(c)), expected) < 1e-8);
    }
  }
}

TEST_CASE("a tree, which level sets cut badly, is ordered by the host") {
  random_engine random(13);
  constexpr int order = 200000;
  triplets entries{{0, 0, 1}};
  for (int v = 1; v < order; ++v) {
    const auto u = static_cast<int>(below(random, v));
    entries.insert(entries.end(), {{v, v, 1}, {u, u, 1}, {u, v, -1}, {v, u, -1}});
  }
  cusp::direct_solver<double, device> solver;
  solver.analyze(from_triplets(order, order, entries));
  CHECK(solver.factor_entries() < 10 * order);
}

TEST_CASE("factors that are gone do not count against the next ones' memory") {
  const host_coo A = poisson_square(30);
  const auto used = [] {
    cudaDeviceSynchronize();
    return cusp::detail::pool_size(cudaMemPoolAttrUsedMemCurrent);
  };
  const std::size_t before = used();
  CHECK(cusp::direct_solver<double, device>(A).factor_entries() > A.num_rows);
  CHECK(used() == before);
}

TEST_CASE_TEMPLATE("cuBLAS updates a front as the definition says", T, double, float, wide,
                   cusp::complex<float>) {
  namespace inner = cusp::detail;
  random_engine random(12);
  const inner::cuda_context context;
  auto F = inner::sized_front<T>({0, 9, 70, 0, 0, 0, 0}, 0, inner::symmetry::none, 5);
  auto kept = to_vector(small_values<T>(random, F.kept_bytes() / sizeof(T)));
  F.factor = kept.data();
  F.eliminated = 9;
  for (int t = 0; t < 9; ++t) F.pivots()[t] = {T(t % 3 + 1), T{}, 0};
  const auto sent = inner::send_all(context, kept);
  const auto update = inner::zeroed<T>(context, F.update_elements());
  auto on_gpu = F;
  on_gpu.factor = sent.data();
  on_gpu.update = update.data();
  const inner::cublas_update<T> cublas(context, true);
  REQUIRE(cublas);
  cublas(context, on_gpu);
  auto found = inner::fetch_all(context, update.data(), update.size());
  F.update = found.data();
  int wrong = 0;
  for (int k = 0; k < 2 * 70; ++k) {
    const int side = k % 2;
    const int j = 9 + k / 2;
    for (int i = j; i < F.order; ++i) {
      T rest = F.diagonal(side, j)[i - j];
      for (int t = 0; t < 9; ++t) rest += F.column(side, t)[i] * F.multiplier(side, j, t);
      wrong += rest != T{};
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("large fronts give the same bits on every run" *
                       doctest::test_suite("unsanitized"),
                   V, double, cusp::complex<float>) {
  cusp::coo_matrix<int, V, host> A;
  cusp::gallery::poisson7pt(A, 64, 64, 64);
  for (const bool is_symmetric : {true, false}) {
    for (std::size_t k = 0; k < A.num_entries && !is_symmetric; ++k)
      A.values[k] *= V(A.row_indices[k] < A.column_indices[k] ? 0.5F : 1);
    cusp::direct_options options;
    options.refinement_steps = 0;
    const auto expected = to_vector(cusp::random_array<V>(A.num_rows));
    const device_array<V> b = reference_product(A, expected);
    device_array<V> x(b.size()), again(b.size());
    for (auto* own : {&x, &again}) cusp::direct_solver<V, device>(A, options).solve(b, *own);
    CHECK(relative_error(x, expected) <
          1e3 * std::numeric_limits<cusp::detail::real_t<V>>::epsilon());
    CHECK(x == again);
  }
}
#endif
