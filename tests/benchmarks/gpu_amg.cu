// Multigrid to a true residual of 1e-8, with the default options.
#include <cusp/any_operator.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/ilu0.h>

#include <atomic>
#include <thread>

#include "problems.h"
#include "vendor.cuh"

namespace bench {
namespace {

using amg = cusp::precond::amg<int, double, cusp::device_memory>;
using multigrid =
    cusp::precond::aggregation::smoothed_aggregation<int, double, cusp::device_memory>;

// The most memory that the GPU holds during a call, beyond what it held before, as a thread sees
// it.
template <class Call>
double peak_bytes(Call call) {
  const auto free_bytes = [] {
    std::size_t available = 0, total = 0;
    check(cudaMemGetInfo(&available, &total));
    return available;
  };
  cusp::trim_scratch_pool();
  const std::size_t before = free_bytes();
  std::size_t least = before;
  std::atomic<bool> is_over{false};
  std::thread watcher([&] {
    while (!is_over) {
      least = std::min(least, free_bytes());
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  call();
  is_over = true;
  watcher.join();
  return static_cast<double>(before - least);
}

template <class Multigrid>
void time_amg(const std::string& name, amg_problem<cusp::device_memory>& given, results& out) {
  matrix& A = given.A;
  array<double> x = given.b, r = given.b;
  const auto product = fastest_vendor_product(A, x, r);
  const double product_ms = median_ms(9, std::ref(*product));
  std::size_t iterations = 0;
  const double peak = peak_bytes([&] { given.solve(given.set_up<Multigrid>(), x); });
  // Each hierarchy is freed before the next is made, outside the time.
  std::optional<Multigrid> M;
  std::vector<double> set_ups;
  for (int run = 0; run < 4; ++run) {
    M.reset();
    if (run == 0) cusp::trim_scratch_pool();
    const stopwatch clock;
    M = given.set_up<Multigrid>();
    set_ups.push_back(1e3 * clock.seconds());
  }
  const double set_up = median({set_ups.begin() + 1, set_ups.end()});
  const double update = median_ms(1, [&] { M->update_values(A); });
  const double solving = median_ms(1, [&] { iterations = given.solve(*M, x); });
  (*product)();
  require_same(name, r, given.b, 1e-8);

  const std::pair<const char*, double> figures[] = {
      {"set-up ms", set_up},
      {"set-up ms from an empty pool", set_ups[0]},
      {"solve ms", solving},
      {"iterations", static_cast<double>(iterations)},
      {"total in cuSPARSE SpMVs", (set_up + solving) / product_ms},
      {"update_values ms", update},
      {"operator complexity", M->operator_complexity()},
      {"peak memory over the matrix's", peak / (12.0 * A.num_entries + 4.0 * A.num_rows)}};
  for (const auto& [what, value] : figures) out.add_figure(name + ", " + what, value);
}

// CG with the preconditioner as it is, and behind any_operator.
template <class Preconditioner>
row time_any_operator(const std::string& kind, const matrix& A) {
  const Preconditioner M(A);
  const cusp::any_operator<double, cusp::device_memory> held = std::cref(M);
  const array<double> b = cusp::random_array<double>(A.num_rows, 1);
  array<double> direct = b, x = b;
  const auto solve = [&](const auto& preconditioner, array<double>& solution) {
    cusp::blas::fill(solution, 0);
    cusp::monitor<double> monitor(b, 20, 0);
    cusp::krylov::cg(A, solution, b, monitor, preconditioner);
  };
  const timing time =
      take_turns(5, timed(1, [&] { solve(M, direct); }), timed(1, [&] { solve(held, x); }));
  require_same(kind, x, direct, 0);
  return {kind, time, 0};
}

}  // namespace

void gpu_amg(const options& o, results& out) {
  for (const std::string kind : problem_kinds) {
    amg_problem<cusp::device_memory> given(kind, o);
    time_amg<amg>("amg, " + kind, given, out);
    if (std::count(std::begin(definite_kinds), std::end(definite_kinds), kind) != 0)
      time_amg<multigrid>("AMG, " + kind, given, out);
  }
  table with_ilu{"CG with ILU(0) through any_operator", "direct"};
  table with_amg{"CG with multigrid through any_operator", "direct"};
  for (const char* kind : {"poisson7", "small-2d", "medium-2d"}) {
    const matrix A = make_matrix(kind, o);
    with_ilu.rows.push_back(
        time_any_operator<cusp::precond::ilu0<double, cusp::device_memory>>(kind, A));
    with_amg.rows.push_back(time_any_operator<multigrid>(kind, A));
  }
  out.add(with_ilu);
  out.add(with_amg);
  for (const int full_side : {32, 100, 320}) {
    options resized = o;
    resized.size *= std::pow(full_side / 200.0, 3);
    amg_problem<cusp::device_memory> given("poisson7", resized);
    const std::string name =
        "Poisson " + std::to_string(std::lround(std::cbrt(given.b.size()))) + "^3";
    time_amg<amg>("amg, " + name, given, out);
    time_amg<multigrid>("AMG, " + name, given, out);
  }
  amg_problem<cusp::device_memory> cube("small-2d", o);
  cusp::array2d<double, cusp::device_memory> coordinates;
  const auto side = static_cast<int>(std::lround(70 * std::cbrt(o.size)));
  cusp::gallery::elasticity(cube.A, coordinates, side, side, side);
  cusp::precond::aggregation::rigid_body_modes(coordinates, cube.modes);
  cube.b = cusp::random_array<double>(cube.A.num_rows, o.seed);
  time_amg<multigrid>("AMG, elasticity", cube, out);
}

}  // namespace bench
