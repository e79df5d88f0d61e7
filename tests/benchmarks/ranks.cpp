// Times the distributed solver on a 7-point Poisson problem, as one row of a table for the ranks
// that mpirun started. It is built for the CPU and as CUDA.
#include <cusp/distributed/amg.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>

#include "table.h"

// MPI's profiling interface counts what this rank sends to others.
static double sent[2] = {};  // Messages and bytes.

int MPI_Isend(const void* data, int bytes, MPI_Datatype type, int to, int tag,
              MPI_Comm communicator, MPI_Request* request) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  sent[0] += to == rank ? 0 : 1;
  sent[1] += to == rank ? 0 : bytes;
  return PMPI_Isend(data, bytes, type, to, tag, communicator, request);
}

namespace {

using space = cusp::device_memory;
using vector = cusp::distributed::array1d<double, space>;

// The work waits for its stream.
template <class Work>
double milliseconds(Work work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return 1e3 * (MPI_Wtime() - start);
}

// Of an axpy on arrays far larger than the caches, with all ranks at once.
double streaming_gigabytes_per_second(int ranks) {
  cusp::array1d<double, space> x((std::size_t{1} << 27) / ranks, 1), y(x.size(), 1);
  std::vector<double> times(5);
  for (double& time : times) {
    time = milliseconds([&] {
      cusp::blas::axpy(x, y, 2);
      cusp::blas::nrm2(y.subarray(0, 1));
    });
  }
  return 3e-6 * sizeof(double) * static_cast<double>(x.size() * ranks) / bench::median(times);
}

struct cg_timer {
  std::size_t iterations;
  double residual = 0;

  template <class Matrix, class Vector>
  void operator()(const Matrix& A, Vector& x, const Vector& b, std::vector<double>& times) {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, iterations, 0);
    times.push_back(milliseconds([&] { cusp::krylov::cg(A, x, b, monitor); }) /
                    static_cast<double>(iterations));
    residual = monitor.true_residual_norm();
  }
};

template <class Whole, class Spread>
void compare_with_plain(const char* name, const Whole& whole, const Spread& A, vector& x,
                        const vector& b, cg_timer timer) {
  cg_timer plain = timer;
  const auto time = bench::take_turns(
      5, [&](auto& times) { plain(whole, x.local, b.local, times); },
      [&](auto& times) { timer(A, x, b, times); });
  bench::require_close("the residual", std::abs(timer.residual / plain.residual - 1), 1e-6);
  std::printf("one rank: %.4f ms an iteration; without MPI on %s: %.4f ms; ratio %.3f\n",
              time.ours_ms, name, time.baseline_ms, time.ours_ms / time.baseline_ms);
}

struct multigrid_times {
  double setup = HUGE_VAL, solve = 0;
  std::size_t iterations = 0;

  double total() const { return setup + solve; }
};

// The best of three.
template <class Multigrid, class Matrix, class Vector>
multigrid_times time_multigrid(const Matrix& A, Vector& x, const Vector& b) {
  multigrid_times best;
  for (int turn = 0; turn < 3; ++turn) {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, 500, 1e-8);
    std::optional<Multigrid> M;
    const multigrid_times now{milliseconds([&] { M.emplace(A); }),
                              milliseconds([&] { cusp::krylov::cg(A, x, b, monitor, *M); }),
                              monitor.iteration_count()};
    bench::require_close("the solution", monitor.true_residual_norm(), 2 * monitor.tolerance());
    if (now.total() < best.total()) best = now;
  }
  return best;
}

void run(std::size_t side, std::size_t iterations) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double streaming = streaming_gigabytes_per_second(ranks);
  cusp::row_share<cusp::csr_matrix<int, double, space>> rows{std::size_t(rank), std::size_t(ranks)};
  cusp::gallery::poisson7pt(rows, side, side, side);
  const cusp::distributed::csr_matrix<int, double, space> A(MPI_COMM_WORLD, rows.local);
  vector x(A.layout()), b(A.layout());
  b.local = cusp::random_array<double>(A.num_rows).subarray(rows.first_row, b.local.size());

  cg_timer timer{iterations};
  if (ranks == 1) {
    compare_with_plain("CSR", rows.local, A, x, b, timer);
    compare_with_plain("an optimized matrix", A.local(), A, x, b, timer);
  }
  std::vector<double> times;
  for (int turn = 0; turn < 3; ++turn) timer(A, x, b, times);

  using multigrid = cusp::distributed::amg<int, double, space>;
  const multigrid_times spread = time_multigrid<multigrid>(A, x, b);
  if (ranks == 1) {
    const auto plain =
        time_multigrid<cusp::precond::amg<int, double, space>>(rows.local, x.local, b.local);
    std::printf("one rank: multigrid takes %.3f times as long as precond::amg's %.1f ms\n",
                spread.total() / plain.total(), plain.total());
  }
  const double norm = cusp::blas::nrm2(x);
  const multigrid M(A);
  std::fill_n(sent, 2, 0);
  cusp::multiply(M, b, x);
  MPI_Allreduce(MPI_IN_PLACE, sent, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank != 0) return;
  std::printf("ranks %2d: stream %.1f GB/s; CG %.3f ms an iteration, residual %.9e%s\n", ranks,
              streaming, bench::median(times), timer.residual,
              cusp::distributed::is_cuda_aware() ? "; CUDA-aware" : "");
  std::printf(
      "  multigrid: %zu iterations, set-up %.1f ms, solve %.1f ms, |x| %.9e; in a cycle a rank "
      "sends up to %.0f messages and %.0f bytes\n",
      spread.iterations, spread.setup, spread.solve, norm, sent[0], sent[1]);
  M.print();
}

}  // namespace

// The arguments are the grid's side and the iterations of a timed solve.
int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  try {
    run(argc > 1 ? std::stoul(argv[1]) : 200, argc > 2 ? std::stoul(argv[2]) : 200);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
