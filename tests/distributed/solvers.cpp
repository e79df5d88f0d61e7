#include <cusp/direct_solver.h>
#include <cusp/distributed/schwarz.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/ilu0.h>

#include "support/ranks.h"
#include "support/real_matrices.h"

namespace ranks_solvers_tests {

template <class V>
using jacobi = cusp::precond::diagonal<V, device>;
using schwarz_ilu = cusp::distributed::schwarz<cusp::precond::ilu0<double, device>>;
using multigrid = cusp::precond::aggregation::smoothed_aggregation<int, double, device>;
using schwarz_amg = cusp::distributed::schwarz<multigrid>;

struct one_level_ilu : schwarz_ilu {
  explicit one_level_ilu(const spread_matrix<double>& A) : schwarz_ilu(A, {0}) {}
};

const auto by_cg = [](const auto& A, auto&&... others) { cusp::krylov::cg(A, others...); };
const auto by_minres = [](const auto& A, auto&&... others) { cusp::krylov::minres(A, others...); };
const auto by_bicgstab = [](const auto& A, auto&&... others) {
  cusp::krylov::bicgstab(A, others...);
};
const auto by_gmres = [](const auto& A, auto& x, const auto& b, auto&&... others) {
  cusp::krylov::gmres(A, x, b, 12, others...);
};

// Checks the true residual, and returns the iterations.
template <class Preconditioner, class V, class Solve>
std::size_t solve_spread(const cusp::coo_matrix<int, V, host>& whole, const share& own,
                         const std::vector<V>& right, Solve solve) {
  const auto A = own.spread(whole);
  const auto b = own.spread(right);
  spread_vector<V> x(A.layout());
  cusp::monitor<V> monitor(b, 20000, 1e-8);
  solve(A, x, b, monitor, Preconditioner{A});
  CHECK(monitor.status() == status::converged);
  CHECK(reference_residual(whole, host_array<V>(joined(x)), host_array<V>(right)) <=
        2e-8 * cusp::blas::nrm2(b));
  return monitor.iteration_count();
}

template <class V>
void check_jacobi_cg_count(const cusp::coo_matrix<int, V, host>& whole) {
  const auto right = reference_product(whole, std::vector<V>(whole.num_rows, V(1)));
  const cusp::csr_matrix<int, V, device> A = whole;
  const device_array<V> b = right;
  device_array<V> x(A.num_rows);
  cusp::monitor<V> alone(b, 20000, 1e-8);
  cusp::krylov::cg(A, x, b, alone, jacobi<V>(A));
  const auto count = solve_spread<jacobi<V>>(whole, even_share(A.num_rows), right, by_cg);
  CHECK(count == doctest::Approx(alone.iteration_count()).epsilon(0.04));
}

// It fails on the last rank at its third call, before a collective call of its own.
struct failing_operator : cusp::linear_operator<double, device> {
  int calls = 0, last_call = 3;
  void operator()(const spread_vector<double>& x, spread_vector<double>& y) {
    if (++calls == last_call && is_last_rank()) throw cusp::runtime_exception("it gave up");
    cusp::blas::copy(x, y);
  }
};

TEST_CASE_TEMPLATE("each solver converges on any shares", V, double, cusp::complex<double>) {
  random_engine random(3);
  for (const int order : {1, 3, 700}) {
    const share own = random_share(random, order);
    auto right = to_vector(small_values<V>(random, order));
    right[0] = 1;
    const auto definite = random_definite<V>(random, order),
               general = random_general<V>(random, order);
    solve_spread<jacobi<V>>(definite, own, right, by_cg);
    solve_spread<jacobi<V>>(definite, own, right, by_minres);
    solve_spread<jacobi<V>>(general, own, right, by_bicgstab);
    solve_spread<jacobi<V>>(general, own, right, by_gmres);
  }
}

TEST_CASE("Jacobi-CG takes one process's iterations on a Poisson problem") {
  check_jacobi_cg_count(poisson_square(60));
}

TEST_CASE("the real matrices give one process's products and Jacobi-CG iterations" *
          doctest::skip(real_matrix_folder().empty())) {
  for (const std::string name :
       {"nos5", "1138_bus", "bcsstk13", "bcsstm25", "s3rmt3m3", "mhd1280b", "memplus", "young1c"}) {
    CAPTURE(name);
    const auto check = [&](auto zero) {
      using V = decltype(zero);
      cusp::coo_matrix<int, V, host> whole;
      read_maybe_compressed(whole, real_matrix_folder() + "/" + name + ".mtx.xz");
      random_engine random(4);
      const auto u = to_vector(small_values<V>(random, whole.num_rows));
      const share own = random_share(random, whole.num_rows);
      auto y = own.spread(u);
      cusp::multiply(own.spread(whole), own.spread(u), y);
      CHECK(reference_residual(whole, host_array<V>(u), host_array<V>(joined(y))) <=
            1e-14 * cusp::blas::nrm2(y));
      if (name != "memplus" && name != "young1c") check_jacobi_cg_count(whole);
    };
    name == "mhd1280b" || name == "young1c" ? check(cusp::complex<double>()) : check(0.0);
  }
}

TEST_CASE("each fused step's sums take one MPI_Allreduce") {
  const auto A = even_share(2500).spread(poisson_square(50));
  const spread_vector<double> b(A.layout(), 1);
  const jacobi<double> M(A);
  const auto calls_per_iteration = [&](auto solve) {
    const auto calls = [&](std::size_t iterations) {
      spread_vector<double> x(A.layout());
      cusp::monitor<double> monitor(b, iterations, 0);
      const int before = allreduce_calls;
      solve(A, x, b, monitor, M);
      return allreduce_calls - before;
    };
    return calls(11) - calls(10);
  };
  CHECK(calls_per_iteration(by_cg) == 2);
  CHECK(calls_per_iteration(by_minres) == 3);
  CHECK(calls_per_iteration(by_bicgstab) == 4);
  CHECK(calls_per_iteration(by_gmres) == 1);
}

TEST_CASE("Schwarz keeps multigrid's iterations level, and serves ILU and exact blocks") {
  cusp::coo_matrix<int, double, host> whole;
  cusp::gallery::poisson7pt(whole, 24, 24, 24);
  random_engine random(5);
  const auto right = to_vector(small_values<double>(random, whole.num_rows));
  const share own = even_share(whole.num_rows);
  const cusp::csr_matrix<int, double, device> A = whole;
  const device_array<double> b = right;
  device_array<double> x(A.num_rows);
  cusp::monitor<double> alone(b, 100, 1e-8);
  cusp::krylov::cg(A, x, b, alone, multigrid(A));
  CHECK(solve_spread<schwarz_amg>(whole, own, right, by_cg) <= 2 * alone.iteration_count());
  CHECK(solve_spread<schwarz_ilu>(whole, own, right, by_cg) <
        solve_spread<one_level_ilu>(whole, own, right, by_cg));
  using schwarz_exact = cusp::distributed::schwarz<cusp::direct_solver<double, device>>;
  const host_coo square = poisson_square(40);
  const std::vector<double> ones(1600, 1);
  CHECK(solve_spread<schwarz_exact>(square, even_share(1600), ones, by_cg) <
        solve_spread<schwarz_ilu>(square, even_share(1600), ones, by_cg));
  for (const int order : {1, 3, 700}) {
    solve_spread<schwarz_ilu>(random_general<double>(random, order), random_share(random, order),
                              std::vector<double>(order, 1), by_gmres);
  }
}

TEST_CASE("Schwarz copes with components that float") {
  std::vector<std::tuple<int, int, double>> entries;
  std::vector<double> right;
  for (int i = 0; i < 240; ++i) {  // Paths of 60 nodes, with no boundary.
    for (const int j : {i - 1, i + 1}) {
      if (j >= 0 && j / 60 == i / 60) {
        entries.emplace_back(i, j, -1);
        entries.emplace_back(i, i, 1);
      }
    }
    right.push_back(i % 2 - 0.5);
  }
  solve_spread<schwarz_amg>(from_triplets(240, 240, entries), even_share(240), right, by_cg);
}

TEST_CASE("a zero pivot on one rank is thrown on all") {
  auto T = tridiagonal(40);
  T.values.back() = 0;
  T.values[T.num_entries - 2] = 0;
  const auto A = even_share(40).spread(T);
  const std::string last = "rank " + std::to_string(rank_count() - 1);
  CHECK_INVALID(last, jacobi<double>{A});
  CHECK_INVALID("the pivot of row", schwarz_ilu{A});
}

TEST_CASE("a failure of one rank inside a solve is thrown on all") {
  const auto A = even_share(400).spread(poisson_square(20));
  const spread_vector<double> b(A.layout(), 1);
  spread_vector<double> x(A.layout());
  cusp::monitor<double> monitor(b, 500, 1e-8);
  CHECK_FAILS(cusp::runtime_exception, "it gave up",
              cusp::krylov::cg(A, x, b, monitor, failing_operator{}));

  monitor.on_progress([](std::size_t iteration, double) {
    if (iteration == 7 && is_last_rank()) throw cusp::io_exception("the disk is full");
  });
  CHECK_FAILS(cusp::io_exception, "disk is full", by_cg(A, x, b, monitor, jacobi<double>(A)));
  if (rank_count() > 1) {
    cusp::monitor<double> uneven(b, 10 + own_rank());
    CHECK_INVALID("the monitor's limit is 11, but 10", by_cg(A, x, b, uneven, jacobi<double>(A)));
  }

  failing_operator sound;
  sound.last_call = 0;
  cusp::monitor<double> fresh(b, 500, 1e-8);
  cusp::krylov::cg(A, x, b, fresh, sound);
  CHECK(fresh.status() == status::converged);
}

TEST_CASE("a monitor of the user's sees the whole residual") {
  const auto A = even_share(400).spread(poisson_square(20));
  spread_vector<double> x(A.layout());
  minimal_monitor monitor{1e-6};
  cusp::krylov::cg(A, x, spread_vector<double>(A.layout(), 1), monitor);
  CHECK((monitor.norms.front() == 20 && monitor.norms.back() <= 1e-6));
}

}  // namespace ranks_solvers_tests
