// The solvers and ILU(0) on the GPU, against the same methods on cuSPARSE and cuBLAS. Our side is
// the whole call on a plain CSR matrix: its set-up and its true residual count too.
// clang-format off
#include "vendor_solvers.cuh"  // First, for its macro.
// clang-format on

#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/ilu0.h>

namespace bench {
namespace {

using monitor = cusp::monitor<double>;

struct problem {
  problem(const std::string& kind, const options& o)
      : kind(kind),
        A(make_matrix(kind, o)),
        b(cusp::random_array<double>(A.num_rows, o.seed)),
        x(b),
        expected(b) {}

  // The time of an iteration. The results must agree within `tolerance`.
  template <class Theirs, class Ours>
  row time(int iterations, double tolerance, Theirs theirs, Ours ours) {
    const auto vendor = [&] {
      cusp::blas::fill(expected, 0);
      theirs(expected, b, iterations);
    };
    const auto own = [&] {
      cusp::blas::fill(x, 0);
      monitor counted(b, iterations, 0);
      ours(counted);
      require_close(kind + "'s iteration count",
                    iterations - static_cast<double>(counted.iteration_count()), 0);
    };
    const timing time = take_turns(turns, timed(1, vendor), timed(1, own));
    require_same(kind, x, expected, tolerance);
    return {kind, {time.baseline_ms / iterations, time.ours_ms / iterations}, 0};
  }

  std::string kind;
  matrix A;
  vector b, x, expected;
  int turns = 3;
};

row time_cg(problem p) {
  return p.time(200, 1e-4, vendor_cg(p.A), [&](monitor& m) { cusp::krylov::cg(p.A, p.x, p.b, m); });
}

row time_block_cg(problem& p) {
  constexpr int columns = 8, iterations = 100;
  cusp::array2d<double, cusp::device_memory, cusp::column_major> B(p.A.num_rows, columns),
      X = B, alone = B;
  B.values = cusp::random_array<double>(B.num_entries, 3);
  const auto one_by_one = [&] {
    cusp::blas::fill(alone.values, 0);
    cusp::block_monitor<double> monitors(B, iterations, 0);
    for (int j = 0; j < columns; ++j)
      cusp::krylov::cg(p.A, alone.column(j), B.column(j), monitors[j]);
  };
  const auto together = [&] {
    cusp::blas::fill(X.values, 0);
    cusp::block_monitor<double> monitors(B, iterations, 0);
    cusp::krylov::cg(p.A, X, B, monitors);
  };
  const timing time = take_turns(1, timed(1, one_by_one), timed(1, together));
  require_same(p.kind, X.values, alone.values, 1e-6);
  return {p.kind, time, 0};
}

void time_ilu0(problem& p, table& set_up, table& application, table& whole) {
  using ilu0 = cusp::precond::ilu0<double, cusp::device_memory>;
  set_up.rows.push_back(
      {p.kind, take_turns(1, timed(1, [&] { vendor_ilu0{p.A}; }), timed(1, [&] { ilu0{p.A}; })),
       0});
  {
    const vendor_ilu0 theirs(p.A);
    const ilu0 ours(p.A);
    poison(p.x);
    application.rows.push_back({p.kind,
                                take_turns(1, timed(3, [&] { theirs(p.b, p.expected); }),
                                           timed(3, [&] { ours(p.b, p.x); })),
                                0});
    require_same(p.kind, p.x, p.expected, 1e-12);
  }
  constexpr int iterations = 10;
  vendor_bicgstab solver(p.A, true);
  p.turns = 1;
  row solve = p.time(
      iterations, 1e-6,
      [&](vector& x, const vector& b, int count) {
        const vendor_ilu0 M(p.A);
        solver(x, b, count, &M);
      },
      [&](monitor& m) { cusp::krylov::bicgstab(p.A, p.x, p.b, m, ilu0(p.A)); });
  solve.time = {solve.time.baseline_ms * iterations, solve.time.ours_ms * iterations};
  whole.rows.push_back(solve);
}

}  // namespace

void gpu_cg(const options& o, results& out) {
  table large{"CG iteration", "vendor"}, small{"CG iteration, small systems", "vendor"};
  for (const char* kind : definite_kinds) large.rows.push_back(time_cg({kind, o}));
  for (const char* kind : {"small-2d", "medium-2d"}) small.rows.push_back(time_cg({kind, o}));
  out.add(large);
  out.add(small);
}

void gpu_solvers(const options& o, results& out) {
  table bicgstab{"BiCGStab iteration", "vendor"}, gmres{"GMRES(30) iteration", "vendor"},
      block{"CG, 100 iterations on 8 columns", "one by one"};
  table set_up{"ILU(0), set-up", "vendor"}, application{"ILU(0), one application", "vendor"},
      whole{"ILU(0), set-up and 10 BiCGStab iterations", "vendor"};
  for (const char* kind : {"poisson7", "varcoef27", "block3", "medium-2d"}) {
    problem p(kind, o);
    const auto own_bicgstab = [&](monitor& m) { cusp::krylov::bicgstab(p.A, p.x, p.b, m); };
    // Rounding parts two BiCGStabs after some tens of iterations, so a short run is the close
    // check.
    p.time(10, 1e-6, vendor_bicgstab(p.A, false), own_bicgstab);
    bicgstab.rows.push_back(p.time(100, 0.5, vendor_bicgstab(p.A, false), own_bicgstab));
    gmres.rows.push_back(p.time(120, 1e-6, vendor_gmres(p.A, 30),
                                [&](monitor& m) { cusp::krylov::gmres(p.A, p.x, p.b, 30, m); }));
    block.rows.push_back(time_block_cg(p));
    time_ilu0(p, set_up, application, whole);
  }
  for (const table& t : {bicgstab, gmres, block, set_up, application, whole}) out.add(t);
}

}  // namespace bench
