// Smoothed aggregation with CG to a true residual of 1e-8, with the default options.
#include <cusp/any_operator.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ilu0.h>

#include <atomic>
#include <thread>

#include "vendor.cuh"

namespace bench {
namespace {

namespace aggregation = cusp::precond::aggregation;
using multigrid = aggregation::smoothed_aggregation<int, double, cusp::device_memory>;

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

template <class... Options>
void time_amg(const std::string& name, matrix A, results& out, const Options&... options) {
  const array<double> b = cusp::random_array<double>(A.num_rows, 1);
  array<double> x = b, r = b;
  const auto product = fastest_vendor_product(A, x, r);
  const double product_ms = median_ms(9, std::ref(*product));
  std::size_t iterations = 0;
  const auto solve = [&](const multigrid& M) {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, 200, 1e-8);
    cusp::krylov::cg(A, x, b, monitor, M);
    iterations = monitor.iteration_count();
  };
  const double peak = peak_bytes([&] { solve(multigrid(A, options...)); });
  // The hierarchies are freed afterwards, outside the time.
  std::vector<multigrid> made;
  made.reserve(3);
  const double set_up = median_ms(2, [&] { made.emplace_back(A, options...); });
  const double update = median_ms(1, [&] { made[0].update_values(A); });
  const double solving = median_ms(1, [&] { solve(made[0]); });
  (*product)();
  require_same(name, r, b, 1e-8);

  const std::pair<const char*, double> figures[] = {
      {"set-up ms", set_up},
      {"solve ms", solving},
      {"iterations", static_cast<double>(iterations)},
      {"total in cuSPARSE SpMVs", (set_up + solving) / product_ms},
      {"update_values ms", update},
      {"operator complexity", made[0].operator_complexity()},
      {"peak memory over the matrix's", peak / (12.0 * A.num_entries + 4.0 * A.num_rows)}};
  for (const auto& [what, value] : figures) out.add_figure("AMG, " + name + ", " + what, value);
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
  for (const char* kind : definite_kinds) time_amg(kind, make_matrix(kind, o), out);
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
  matrix A;
  for (const int full_side : {32, 100, 320}) {
    const auto side = static_cast<int>(std::lround(full_side * std::cbrt(o.size)));
    cusp::gallery::poisson7pt(A, side, side, side);
    time_amg("Poisson " + std::to_string(side) + "^3", std::move(A), out);
  }
  cusp::array2d<double, cusp::device_memory> coordinates, modes;
  const auto side = static_cast<int>(std::lround(70 * std::cbrt(o.size)));
  cusp::gallery::elasticity(A, coordinates, side, side, side);
  aggregation::rigid_body_modes(coordinates, modes);
  aggregation::options elastic;
  elastic.block_size = 3;
  time_amg("elasticity", std::move(A), out, modes, elastic);
}

}  // namespace bench
