// Tests libcusp through its C interface and its C++ header, on the GPU if there is one.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cusp/compiled.h>

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace {

using complex = std::complex<double>;

// A dense matrix of random blocks whose diagonal dominates, and its arrays in any format.
template <class I, class V>
struct sample {
  int n, block;
  std::vector<V> dense;
  std::vector<I> first, second;
  std::vector<V> values;
  cusp_arrays arrays{};

  sample(int nodes, int block, cusp_format format, int base, unsigned seed)
      : n(nodes * block), block(block), dense(static_cast<std::size_t>(n) * n) {
    std::mt19937 random(seed);
    if (format != CUSP_COO) first.push_back(base);
    for (int row = 0; row < nodes; ++row) {
      // They come in any order, and may repeat.
      for (const int column : {int(random() % nodes), row, int(random() % nodes)}) {
        if (format == CUSP_COO) first.push_back(row + base);
        second.push_back(column + base);
        add_block(row, column, format == CUSP_BSR_BY_COLUMNS, random);
      }
      if (format != CUSP_COO) first.push_back(static_cast<I>(second.size()) + base);
    }
    arrays = {n,
              n,
              static_cast<std::int64_t>(second.size()),
              first.data(),
              second.data(),
              values.data(),
              format,
              cusp::compiled::detail::value_type_of<V>(),
              sizeof(I) == 4 ? CUSP_INT32 : CUSP_INT64,
              base,
              block};
  }

  void add_block(int row, int column, bool is_by_columns, std::mt19937& random) {
    for (int e = 0; e < block * block; ++e) {
      const int i = row * block + (is_by_columns ? e % block : e / block);
      const int j = column * block + (is_by_columns ? e / block : e % block);
      V value = V(1 + random() % 8) / V(8) + V(i == j ? 8 * block : 0);
      if constexpr (std::is_same_v<V, complex>) value += complex(0, 0.5);
      values.push_back(value);
      dense[i * n + j] += value;
    }
  }

  std::vector<V> times(const std::vector<V>& x) const {
    std::vector<V> y(x.size());
    for (std::size_t k = 0; k < x.size(); ++k) {
      for (int j = 0; j < n; ++j) y[k] += dense[k % n * n + j] * x[k / n * n + j];
    }
    return y;
  }
};

template <class V>
double distance(const std::vector<V>& a, const std::vector<V>& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.size(); ++i) most = std::max<double>(std::abs(a[i] - b[i]), most);
  return most;
}

template <class I, class V>
void check_every_format() {
  if (!cusp_has_types(cusp::compiled::detail::value_type_of<V>(),
                      sizeof(I) == 4 ? CUSP_INT32 : CUSP_INT64)) {
    const sample<I, V> absent(3, 1, CUSP_CSR, 0, 1);
    CHECK_THROWS_AS(cusp::compiled::matrix<V>{absent.arrays}, cusp::not_implemented_exception);
    return;
  }
  const double tolerance = sizeof(V) == 4 ? 1e-3 : 1e-6;
  for (unsigned seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    const auto format = static_cast<cusp_format>(seed % 4);
    sample<I, V> given(1 + seed * 3, format >= CUSP_BSR ? 1 + seed % 3 : 1, format, seed / 4 % 2,
                       seed);
    const cusp::compiled::matrix<V> A(given.arrays);
    std::vector<V> known(given.n * (1 + seed % 3)), x(known.size()), b(known.size());
    for (std::size_t i = 0; i < known.size(); ++i) known[i] = V(std::sin(i + 1.0));
    A.multiply(known, b);
    CHECK(distance(b, given.times(known)) < tolerance);
    cusp::compiled::solver<V> solver(A, seed % 2 == 0 ? "" : "method=gmres");
    CHECK(solver.solve(b, x).converged);
    CHECK(distance(x, known) < tolerance);

    for (V& value : given.values) value *= V(2);
    solver.update_values(cusp::compiled::matrix<V>(given.arrays));
    CHECK(solver.solve(b, x).converged);
    for (V& value : x) value *= V(2);
    CHECK(distance(x, known) < tolerance);
  }
}

struct tridiagonal {
  int n;
  std::vector<int> offsets{0}, columns;
  std::vector<double> values;

  explicit tridiagonal(int n) : n(n) {
    for (int i = 0; i < n; ++i) {
      for (int j = std::max(i - 1, 0); j <= std::min(i + 1, n - 1); ++j) {
        columns.push_back(j);
        values.push_back(i == j ? 2 : -1);
      }
      offsets.push_back(static_cast<int>(columns.size()));
    }
  }

  cusp::compiled::matrix<double> matrix() const {
    return {static_cast<std::size_t>(n), static_cast<std::size_t>(n), offsets, columns, values};
  }

  cusp_error make(cusp_solver** solver, const char* options = nullptr) const {
    return cusp_solver_create_csr_d(solver, n, offsets.data(), columns.data(), values.data(),
                                    options);
  }
};

bool is_refused(cusp_error code, const std::string& cause) {
  return code == CUSP_INVALID_INPUT && std::string(cusp_last_error()).find(cause) != cause.npos;
}

}  // namespace

TEST_CASE("every format, base and pair of types gives the dense matrix's product and solution") {
  check_every_format<std::int32_t, double>();
  check_every_format<std::int64_t, double>();
  check_every_format<std::int32_t, float>();
  check_every_format<std::int64_t, float>();
  check_every_format<std::int32_t, complex>();
  check_every_format<std::int64_t, complex>();
}

TEST_CASE("a matrix refers to sorted CSR on its device, and a solver never does") {
  tridiagonal given(40);
  REQUIRE(cusp_set_device(CUSP_CPU) == CUSP_OK);
  CHECK(given.matrix().arrays().values == given.values.data());
  REQUIRE(cusp_set_device(CUSP_AUTOMATIC) == CUSP_OK);

  cusp_solver* solver = nullptr;
  REQUIRE(given.make(&solver, "method=cg") == CUSP_OK);
  given = tridiagonal(1);
  std::vector<double> b(40, 1), x(40);
  cusp_report report;
  CHECK(cusp_solver_solve_d(solver, b.data(), x.data(), &report) == CUSP_OK);
  cusp_solver_destroy(solver);
  CHECK((report.converged && std::string(report.method) == "cg" && report.checks > 0));
  CHECK(x[0] == doctest::Approx(20));
  CHECK(cusp_last_attempt(report.attempts - 1, &report) == CUSP_OK);
  CHECK(is_refused(cusp_last_attempt(report.attempts, &report), "attempts"));
}

TEST_CASE("null pointers, bad indices and wrong sizes give an error and no handle") {
  const tridiagonal good(5);
  cusp_solver* solver = nullptr;
  const auto refuses = [&](auto spoil, const char* cause) {
    tridiagonal bad = good;
    spoil(bad);
    INFO(cause);
    CHECK((is_refused(bad.make(&solver), cause) && solver == nullptr));
  };
  refuses([](tridiagonal& A) { A.columns[3] = 5; }, "column_indices");
  refuses([](tridiagonal& A) { A.columns[3] = -1; }, "column_indices");
  refuses([](tridiagonal& A) { A.offsets[2] = 1000; }, "row_offsets");
  refuses([](tridiagonal& A) { A.offsets[0] = 2; }, "0 or 1");
  refuses([](tridiagonal& A) { A.offsets[5] = -3; }, "negative");
  refuses([](tridiagonal& A) { A.n = -1; }, "negative");
  refuses([](tridiagonal& A) { A.values = std::vector<double>(); }, "values is null");
  refuses([](tridiagonal& A) { A.offsets = std::vector<int>(); }, "row_offsets is null");
  CHECK(is_refused(good.make(nullptr), "is null"));
  CHECK(is_refused(good.make(&solver, "tolerence=1"), "tolerance"));

  for (const cusp_format format : {CUSP_COO, CUSP_BSR}) {
    sample<int, double> bad(4, format == CUSP_BSR ? 2 : 1, format, 1, 1);
    bad.second[2] = 0;
    CHECK_THROWS_WITH(cusp::compiled::matrix<double>{bad.arrays}, doctest::Contains("from 0"));
  }
  cusp_matrix* A = nullptr;
  CHECK(is_refused(cusp_matrix_read(&A, "absent.mtx"), "absent.mtx"));
  CHECK(cusp_set_device(1000) == CUSP_NOT_AVAILABLE);

  std::vector<double> b(5, 1), x(5), longer(6);
  cusp_report report{};
  report.converged = 1;
  CHECK((is_refused(cusp_solver_solve_d(nullptr, b.data(), x.data(), &report), "null") &&
         !report.converged));
  REQUIRE(good.make(&solver) == CUSP_OK);
  CHECK(is_refused(cusp_solver_solve_d(solver, nullptr, x.data(), nullptr), "b is null"));
  CHECK(is_refused(cusp_solver_solve_d(solver, x.data(), x.data(), nullptr), "share memory"));
  CHECK(is_refused(cusp_solver_solve_z(solver, b.data(), x.data(), nullptr), "another type"));
  const tridiagonal other(6);
  const auto larger = other.matrix();
  const cusp_arrays arrays = larger.arrays();
  CHECK(cusp_solver_update_values(solver, &arrays) == CUSP_INVALID_INPUT);
  CHECK((cusp_solver_solve_d(solver, b.data(), x.data(), &report) == CUSP_OK && report.converged));
  cusp_solver_destroy(solver);
  CHECK_THROWS_AS(good.matrix().multiply(longer, x), cusp::invalid_input_exception);
}

TEST_CASE("the progress function stops a solve, and the solver still serves") {
  const tridiagonal given(300);
  cusp::compiled::solver<double> solver(given.matrix(), "method=cg preconditioner=none");
  std::vector<double> b(300, 1), x(300);
  cusp_set_progress([](void*, std::int64_t count, double) { return int(count > 3); }, nullptr);
  CHECK_THROWS_WITH(solver.solve(b, x), doctest::Contains("stopped"));
  cusp_set_progress(nullptr, nullptr);
  CHECK(solver.solve(b, x).converged);
}

TEST_CASE("the product of matrices, multigrid and the eigenpairs of a string are the known ones") {
  const tridiagonal given(200);
  const auto A = given.matrix();
  cusp_matrix* square = nullptr;
  REQUIRE(cusp_multiply_matrices(&square, A.get(), A.get()) == CUSP_OK);
  std::vector<int> offsets(201), columns(994);
  std::vector<double> values(994);
  CHECK(cusp_matrix_copy_out(square, offsets.data(), columns.data(), values.data()) == CUSP_OK);
  CHECK(std::vector(&values[offsets[9]], &values[offsets[10]]) ==
        std::vector<double>{1, -4, 6, -4, 1});
  cusp_matrix_destroy(square);

  cusp_preconditioner* M = nullptr;
  REQUIRE(cusp_preconditioner_create(&M, A.get(), nullptr, nullptr) == CUSP_OK);
  std::vector<double> b(200, 1), x(200);
  CHECK(cusp_preconditioner_apply(M, 1, b.data(), x.data()) == CUSP_OK);
  CHECK(x[99] == doctest::Approx(5050).epsilon(0.5));
  cusp_preconditioner_destroy(M);

  std::vector<double> found(3), vectors(600);
  cusp_report report;
  CHECK(cusp_eigenpairs(A.get(), nullptr, 3, 0, nullptr, nullptr, found.data(), vectors.data(),
                        &report) == CUSP_OK);
  CHECK(report.converged);
  for (int k = 0; k < 3; ++k)
    CHECK(found[k] / (2 - 2 * std::cos((k + 1) * M_PI / 201)) == doctest::Approx(1));
}

TEST_CASE("a spectrum holds an interval's pairs, complex pairs or singular triplets") {
  const tridiagonal given(200);
  const auto A = given.matrix();
  const auto known = [](int k) { return 2 - 2 * std::cos(k * M_PI / 201); };
  cusp_spectrum* spectrum = nullptr;
  cusp_eigen_report report;
  REQUIRE(cusp_eigen_hermitian(&spectrum, A.get(), nullptr, "lower=0.999 upper=1.06") == CUSP_OK);
  REQUIRE(cusp_spectrum_describe(spectrum, &report) == CUSP_OK);
  REQUIRE((report.converged && report.is_count_proved && report.count == 3));
  std::vector<double> right(800);
  std::vector<double> left(400);
  CHECK(cusp_spectrum_copy_vectors(spectrum, right.data(), nullptr) == CUSP_OK);
  for (int j = 0; j < 3; ++j) {
    CHECK(report.values[j] == doctest::Approx(known(67 + j)));
    CHECK(right[200 * j + 1] == doctest::Approx((2 - known(67 + j)) * right[200 * j]));
  }
  CHECK(cusp_spectrum_copy_vectors(spectrum, nullptr, left.data()) == CUSP_INVALID_INPUT);
  cusp_spectrum_destroy(spectrum);

  REQUIRE(cusp_eigen_general(&spectrum, A.get(), nullptr, "count=2 shift=1 imaginary_shift=0.01") ==
          CUSP_OK);
  CHECK(cusp_spectrum_describe(spectrum, &report) == CUSP_OK);
  CHECK(cusp_spectrum_copy_vectors(spectrum, right.data(), nullptr) == CUSP_OK);
  CHECK((report.values[0] == doctest::Approx(1) && std::abs(report.imaginary_parts[0]) < 1e-12));
  CHECK(std::hypot(right[0], right[1]) == doctest::Approx(std::sqrt(1.5 / 201)));
  cusp_spectrum_destroy(spectrum);

  cusp_eigenproblem problem{};
  problem.kind = CUSP_SINGULAR;
  CHECK(cusp_eigen_solve(&spectrum, &problem, nullptr) == CUSP_INVALID_INPUT);
  CHECK(spectrum == nullptr);
  problem.system.matrix = A.get();
  REQUIRE(cusp_eigen_solve(&spectrum, &problem, "count=2") == CUSP_OK);
  CHECK(cusp_spectrum_describe(spectrum, &report) == CUSP_OK);
  CHECK(cusp_spectrum_copy_vectors(spectrum, right.data(), left.data()) == CUSP_OK);
  CHECK((report.converged && report.values[1] == doctest::Approx(known(200))));
  CHECK(left[300] == doctest::Approx(right[300]));
  cusp_spectrum_destroy(spectrum);
}

TEST_CASE("a system may have an operator, a preconditioner and a callback of the caller's") {
  constexpr int n = 200;
  // A has 3 on its diagonal, -2 below it and -0.5 above it.
  static constexpr auto multiply = [](const void* from, void* to, double below, double above) {
    const auto* const x = static_cast<const double*>(from);
    auto* const y = static_cast<double*>(to);
    for (int i = 0; i < n; ++i)
      y[i] = 3 * x[i] + (i == 0 ? 0 : below * x[i - 1]) + (i == n - 1 ? 0 : above * x[i + 1]);
    return 0;
  };
  cusp_system system{};
  cusp_solver* solver = nullptr;
  CHECK(cusp_solver_create_for_system(&solver, &system, nullptr) == CUSP_INVALID_INPUT);
  system.rows = system.columns = n;
  system.matrix_free.apply = [](void*, const void* x, void* y) { return multiply(x, y, -2, -0.5); };
  system.matrix_free.apply_adjoint = [](void*, const void* x, void* y) {
    return multiply(x, y, -0.5, -2);
  };
  int failure = 0;
  system.preconditioner.data = &failure;
  system.preconditioner.apply = [](void* data, const void* x, void* y) {
    multiply(x, y, 0, 0);
    return *static_cast<int*>(data);
  };
  int gpus = 0;
  if (cusp_count_gpus(&gpus) == CUSP_OK) cusp_set_device(CUSP_GPU);
  REQUIRE(cusp_solver_create_for_system(&solver, &system, "tolerance=1e-12") == CUSP_OK);
  cusp_set_device(CUSP_AUTOMATIC);

  std::vector<double> known(n), b(n), x(n);
  for (int i = 0; i < n; ++i) known[i] = std::sin(i);
  multiply(known.data(), b.data(), -0.5, -2);
  cusp_report report;
  CHECK(cusp_solver_solve_with(solver, "transpose=transpose", nullptr, nullptr, 1, b.data(),
                               x.data(), &report) == CUSP_OK);
  CHECK((report.converged && std::string(report.preconditioner) == "user" &&
         distance(x, known) < 1e-9));

  const cusp_callback stop = [](void* data, std::int64_t iteration, double, const void* iterate) {
    std::copy_n(static_cast<const double*>(iterate), n, static_cast<double*>(data));
    return iteration == 2 ? 1 : 0;
  };
  std::vector<double> last(n);
  CHECK(cusp_solver_update_values(solver, nullptr) == CUSP_OK);
  CHECK(cusp_solver_solve_with(solver, nullptr, stop, last.data(), 1, b.data(), x.data(),
                               &report) == CUSP_OK);
  CHECK((report.status == CUSP_STOPPED && report.iterations == 2));
  failure = 1;
  CHECK(cusp_solver_solve(solver, 1, b.data(), x.data(), &report) == CUSP_INTERRUPTED);
  CHECK(cusp_solver_solve_with(solver, "restart=3", nullptr, nullptr, 1, b.data(), x.data(),
                               &report) == CUSP_INVALID_INPUT);
  cusp_solver_destroy(solver);
}
