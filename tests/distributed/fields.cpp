#include <cusp/distributed/solver.h>

#include "support/field_systems.h"
#include "support/ranks.h"

namespace ranks_fields_tests {

using with = cusp::preconditioner_kind;
using solver = cusp::solver<int, double, device>;

// Compares the iterations with those on one device.
void check_like_whole(const host_coo& whole, const share& own, const std::vector<double>& known,
                      with expected) {
  const auto right = reference_product(whole, known);
  device_array<double> alone(known.size(), 0);
  const char* const options = "method=gmres error_tolerance=inf tolerance=1e-10";
  const auto of_whole = cusp::solve(whole, alone, device_array<double>(right), options);
  solver kept(own.spread(scaled_by(whole, 3)), options);
  kept.update_values(own.spread(whole));
  spread_vector<double> x(MPI_COMM_WORLD, own.count);
  const auto report = kept.solve(own.spread(right), x);
  INFO(report);
  CHECK((report.converged() && report.preconditioner == expected && report.attempts.size() == 1));
  CHECK(report.iterations <= of_whole.iterations * 5 / 4 + 3);
  CHECK(relative_error(joined(x), known) < 1e-4);
}

TEST_CASE("each Schur form takes about as many iterations on any shares") {
  random_engine random(5);
  const int side = 30;
  // A cavity's last pressure is held.
  const auto pinned = [](const host_coo& A) {
    const int last = static_cast<int>(A.num_rows) - 1;
    return changed(A, [&](int i, int j, double a) { return i == last && j == last ? -1e-3 : a; });
  };
  for (const host_coo& A : {pinned(cavity(side).A), pinned(oseen_cavity(side)),
                            held_by_multipliers(side), with_diffusing_pressure(side)}) {
    for (const share& own : {even_share(A.num_rows), random_share(random, A.num_rows)})
      check_like_whole(A, own, random_vector(A.num_rows), with::field_split);
  }
}

TEST_CASE("the ranks share the fields that the labels name") {
  const host_coo A =
      block_diagonal({poisson_square(40), scaled_by(poisson_square(30), 2), poisson_square(20)});
  std::vector<int> labels(A.num_rows, 7);
  std::fill(labels.begin() + 1600, labels.end(), -2);
  std::fill(labels.begin() + 2500, labels.end(), 3);
  const share own = even_share(A.num_rows);
  cusp::solver_hints<double, device> hints;
  hints.fields = own.of(labels);
  const auto known = random_vector(A.num_rows);
  spread_vector<double> x(MPI_COMM_WORLD, own.count);
  const auto report = cusp::solve(own.spread(A), x, own.spread(reference_product(A, known)),
                                  "preconditioner=field_split", hints);
  CHECK((report.converged() && report.iterations < 25 && relative_error(joined(x), known) < 1e-5));
}

TEST_CASE("CPR takes about as many iterations on any shares of whole cells") {
  random_engine random(6);
  const host_coo A = two_phase_box(20);
  for (const share& cells : {even_share(1600), random_share(random, 1600)})
    check_like_whole(A, {2 * cells.first, 2 * cells.count}, random_vector(3200), with::cpr);
}

TEST_CASE("a block preconditioner's error is thrown on all ranks") {
  const share own = even_share(100);
  const auto A = own.spread(poisson_square(10));
  using split = cusp::distributed::field_split<int, double, device>;
  using cpr = cusp::distributed::cpr<int, double, device>;
  CHECK_INVALID("no two fields", split{A});
  CHECK_INVALID("no cells", cpr{A});
  const cavity flow(6);
  const host_coo lone = changed(flow.A, [](int i, int, double a) { return i == 95 ? 0 : a; });
  CHECK_INVALID("is zero or missing", split{even_share(96).spread(lone)});
}

}  // namespace ranks_fields_tests
