#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include "support/brief.h"
#include "support/systems.h"

namespace {

template <class V, class M>
struct cg_problem {
  using Real = typename cusp::norm_type<V>::type;
  cusp::csr_matrix<int, V, M> A;
  cusp::array1d<V, M> b, x;
  cusp::monitor<V> monitor;

  cg_problem(const cusp::coo_matrix<int, V, host>& matrix, const std::vector<V>& right,
             std::size_t limit = 500, Real tolerance = 1e-8)
      : A(cusp::csr_matrix<int, V, host>(matrix)),
        b(right),
        x(b.size()),
        monitor(b, limit, tolerance) {}

  status solve() {
    cusp::krylov::cg(A, x, b, monitor);
    return monitor.status();
  }
};

struct stops_early : cusp::monitor<double> {
  using monitor::monitor;
  template <class Vector>
  bool finished(const Vector& r) {
    return monitor::finished(r) || iteration_count() == 3;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("CG takes CUSP's 15 iterations on every path", M, BOTH_SPACES) {
  cg_problem<double, M> fast(poisson_square(10), std::vector<double>(100, 1));
  CHECK(fast.solve() == status::converged);
  CHECK(fast.monitor.iteration_count() == 15);
  CHECK(fast.monitor.residuals.size() == 16);

  cusp::array1d<double, M> x(100);
  minimal_monitor own{fast.monitor.tolerance()};
  cusp::krylov::cg(fast.A, x, fast.b, own);
  CHECK(own.iterations == 15);
  CHECK(x == fast.x);
  for (int k = 0; k < 15; ++k)
    CHECK(own.norms[k] == doctest::Approx(fast.monitor.residuals[k]).epsilon(1e-12));

  wrapped_matrix<M> A(fast.A);
  const cusp::coo_matrix<int, double, M> identity = cusp::make_coo_matrix_view(
      100, 100, 100, cusp::counting_array<int>(100), cusp::counting_array<int>(100),
      cusp::constant_array<double>(100, 1));
  cusp::default_monitor<double> old(fast.b, 500, 1e-8);
  cusp::blas::fill(x, 0);
  cusp::krylov::cg(A, x, fast.b, old, identity);
  CHECK(old.iteration_count() == 15);
  CHECK(A.calls == 15 + 2);
  CHECK(reference_residual(poisson_square(10), x, fast.b) < 1e-7);
}

TEST_CASE_TEMPLATE("preconditioned CG solves random definite systems", V, float, double,
                   cusp::complex<float>, cusp::complex<double>) {
  random_engine random(7);
  const double tolerance = sizeof(typename cusp::norm_type<V>::type) == 4 ? 1e-4 : 1e-10;
  for (const int order : {1, 2, 33, 1025, 30000}) {
    const auto given = random_definite<V>(random, order);
    auto b = to_vector(small_values<V>(random, order));
    b[0] = 1;
    cg_problem<V, device> problem(given, b, 100, tolerance);
    cusp::krylov::cg(problem.A, problem.x, problem.b, problem.monitor,
                     cusp::precond::diagonal<V, device>(problem.A));
    const double residual = reference_residual(given, problem.x, b);
    CHECK(problem.monitor.status() == status::converged);
    CHECK(residual <= 1.1 * tolerance * reference_norm(b));
    CHECK(std::abs(problem.monitor.true_residual_norm() - residual) <=
          0.1 * tolerance * reference_norm(b));
  }
}

TEST_CASE_TEMPLATE("queued iterations stop exactly where waiting ones do", M, BOTH_SPACES) {
  const auto given = poisson_square(is_brief() ? 34 : 150);
  for (const std::size_t limit : {0, 1, 7, is_brief() ? 20 : 131, 1000}) {
    cg_problem<double, M> queued(given, to_vector(cusp::random_array<double>(given.num_rows)),
                                 limit);
    std::size_t reports = 0;
    queued.monitor.on_progress(
        [&](std::size_t iteration, double) { CHECK(iteration == reports++); });
    CHECK(queued.solve() == (limit == 1000 ? status::converged : status::iteration_limit));
    CHECK(reports == queued.monitor.iteration_count() + 1);

    struct waiting_monitor : cusp::monitor<double> {
      using monitor::monitor;
    } waiting(queued.b, limit, 1e-8);
    cusp::array1d<double, M> x(given.num_rows);
    cusp::krylov::cg(queued.A, x, queued.b, waiting);
    CHECK(waiting.iteration_count() == queued.monitor.iteration_count());
    CHECK(x == queued.x);
  }
}

TEST_CASE_TEMPLATE("a subclass's stopping rule is kept, and a reused monitor counts on", M,
                   BOTH_SPACES) {
  cg_problem<double, M> problem(tridiagonal(50), std::vector<double>(50, 1), 10);
  stops_early early(problem.b);
  cusp::krylov::cg(problem.A, problem.x, problem.b, early);
  CHECK(early.iteration_count() == 3);
  CHECK(early.true_residual_norm() ==
        doctest::Approx(reference_residual(tridiagonal(50), problem.x, problem.b)));
  problem.solve();
  CHECK(problem.solve() == status::iteration_limit);
  CHECK(problem.monitor.iteration_count() == 10);
}

TEST_CASE_TEMPLATE("a zero right-hand side or an exact guess takes no iteration", M, BOTH_SPACES) {
  using vector = std::vector<double>;
  for (const auto& [b, guess, solution] : {std::tuple(vector{0, 0, 0}, 0.0, 0.0),
                                           {vector{1, 0, 1}, 1.0, 1.0},
                                           {vector{0, 0, 0}, 1.0, 0.0}}) {
    cg_problem<double, M> problem(tridiagonal(3), b);
    cusp::blas::fill(problem.x, guess);
    CHECK(problem.solve() == status::converged);
    CHECK(problem.monitor.iteration_count() == 0);
    CHECK(holds(problem.x, vector(3, solution)));
  }
  CHECK(cg_problem<double, M>(tridiagonal(0), {}).solve() == status::converged);
}

TEST_CASE_TEMPLATE("breakdown stops CG with a finite x, and an exact step is no breakdown", M,
                   BOTH_SPACES) {
  cg_problem<double, M> swap(from_triplets(2, 2, {{0, 1, 1}, {1, 0, 1}}), {1, 0});
  CHECK(swap.solve() == status::breakdown);
  CHECK_FALSE(swap.monitor.converged());
  CHECK(holds(swap.x, {0, 0}));
  CHECK(swap.monitor.true_residual_norm() == 1);
  minimal_monitor own{0};
  cusp::krylov::cg(swap.A, swap.x, swap.b, own);
  CHECK(own.iterations == 0);

  cg_problem<double, M> twice(from_triplets(2, 2, {{0, 0, 2}, {1, 1, 2}}), {2, 4}, 500, 0);
  CHECK(twice.solve() == status::converged);
  CHECK(twice.monitor.iteration_count() == 1);
  CHECK(holds(twice.x, {1, 2}));
}

TEST_CASE_TEMPLATE("NaN stops CG at once", M, BOTH_SPACES) {
  cg_problem<double, M> in_b(tridiagonal(3), {1, std::nan(""), 1});
  CHECK(in_b.solve() == status::not_finite);
  cg_problem<double, M> in_m(tridiagonal(3), {1, 1, 1});
  auto poisoned = in_m.A;
  poisoned.values[0] = std::nan("");
  cusp::krylov::cg(in_m.A, in_m.x, in_m.b, in_m.monitor, poisoned);
  CHECK(in_m.monitor.status() == status::not_finite);
  CHECK(in_b.monitor.iteration_count() + in_m.monitor.iteration_count() == 0);
  CHECK(holds(in_m.x, {0, 0, 0}));
}

TEST_CASE_TEMPLATE("false convergence in single precision is called a precision limit", M,
                   BOTH_SPACES) {
  const int order = is_brief() ? 100 : 1000;
  std::vector<float> b(order);
  for (int i = 0; i < order; ++i) b[i] = 1 + static_cast<float>(i % 7) / 7;
  cg_problem<float, M> problem(tridiagonal<float>(order), b, 20000, 1e-6F);
  CHECK(problem.solve() == status::precision_limit);
  CHECK(problem.monitor.converged() ==
        (problem.monitor.true_residual_norm() <= 100 * problem.monitor.tolerance()));
  CHECK((is_brief() || !problem.monitor.converged()));
  CHECK(problem.monitor.true_residual_norm() > 5e-9 * order * order * reference_norm(b));
  CHECK(problem.monitor.true_residual_norm() ==
        doctest::Approx(reference_residual(tridiagonal<float>(order), problem.x, b)).epsilon(0.3));
}

TEST_CASE_TEMPLATE("the scale of b changes nothing but the scale of x", M, BOTH_SPACES) {
  for (const double scale : {1e-200, 1e200}) {
    cg_problem<double, M> problem(poisson_square(10), std::vector<double>(100, scale));
    CHECK(problem.solve() == status::converged);
    CHECK(problem.monitor.iteration_count() == 15);
    CHECK(reference_residual(poisson_square(10), problem.x, problem.b) < 1e-7 * scale);
  }
}

TEST_CASE_TEMPLATE("CG takes COO, views and mixed precision, and checks shapes", M, BOTH_SPACES) {
  const cusp::coo_matrix<int, float, M> A = tridiagonal<float>(9);
  cusp::array1d<double, M> both(18, 1);
  const auto x = both.subarray(0, 9), b = both.subarray(9, 9);
  cusp::krylov::cg(A, x, b);
  CHECK(reference_residual(tridiagonal(9), x, b) < 1e-12);

  cusp::monitor<double> monitor(b);
  CHECK_INVALID("order 9 but x has 8", cusp::krylov::cg(A, both.subarray(0, 8), b));
  CHECK_INVALID("share memory", cusp::krylov::cg(A, x, x));
  CHECK_INVALID("must be square", cusp::krylov::cg(cusp::coo_matrix<int, float, M>(9, 8, 0), x, b));
  CHECK_INVALID("preconditioner is 4 x 4",
                cusp::krylov::cg(A, x, b, monitor, cusp::identity_operator<double, M>(4, 4)));
}

TEST_CASE("CG in float takes a system in tiny or huge units") {
  for (const double scale : {1e-25, 1e25}) {
    const auto given = scaled_by(cusp::coo_matrix<int, float, host>(poisson_square(10)), scale);
    cg_problem<float, device> problem(given, std::vector<float>(100, static_cast<float>(scale)),
                                      100, 1e-4F);
    CHECK(problem.solve() == status::converged);
    CHECK(reference_residual(given, problem.x, problem.b) < 1e-3 * scale);
  }
}

TEST_CASE("a monitor judges the b that is solved for, whatever its own type can hold") {
  const auto given = poisson_square(10);
  cg_problem<double, device> problem(given, std::vector<double>(100, 1));
  problem.solve();
  for (const double factor : {1e-9, 1e18}) {
    cusp::blas::scal(problem.b, factor);
    cusp::blas::fill(problem.x, 0);
    CHECK(problem.solve() == status::converged);
    CHECK(reference_residual(given, problem.x, problem.b) <= 1e-8 * cusp::blas::nrm2(problem.b));
  }
  for (const double scale : {1e-50, 1e50}) {
    const device_array<double> b(100, scale);
    device_array<double> x(100);
    cusp::monitor<float> narrow(b, 100, 1e-6F);
    cusp::krylov::cg(problem.A, x, b, narrow);
    CHECK((narrow.converged() && narrow.status() == status::converged));
    CHECK(reference_residual(given, x, b) <= 1e-5 * scale);
  }
  const cusp::csr_matrix<int, float, host> narrow = given;
  host_array<float> x(100);
  CHECK_INVALID("outside the range", cusp::krylov::cg(narrow, x, host_array<double>(100, 1e-50)));
}
