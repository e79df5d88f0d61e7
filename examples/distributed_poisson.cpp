// A Poisson problem that no rank holds whole. Start it with mpirun.
#include <cusp/distributed/amg.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>

#include <iostream>

using space = cusp::device_memory;

int main(int argc, char** argv) {
  int threading = 0;  // OpenMP's threads need this level, though they never call MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  //! [rows]
  cusp::row_share<cusp::csr_matrix<long, double, cusp::host_memory>> rows;
  rows.part = rank;
  rows.parts = ranks;
  cusp::distributed::together(MPI_COMM_WORLD, [&] { cusp::gallery::poisson7pt(rows, 32, 32, 32); });
  //! [rows]

  //! [matrix]
  const cusp::distributed::csr_matrix<int, double, space> A(MPI_COMM_WORLD, rows.local);
  //! [matrix]

  //! [solve]
  cusp::distributed::array1d<double, space> x(MPI_COMM_WORLD, rows.local.num_rows, 0.0);
  const cusp::distributed::array1d<double, space> b(A.layout(), 1.0);
  const cusp::distributed::amg<int, double, space> M(A);
  cusp::monitor<double> monitor(b, 100, 1e-8);
  cusp::krylov::cg(A, x, b, monitor, M);
  //! [solve]

  const double highest = cusp::blas::nrmmax(x);
  if (rank == 0) std::cout << monitor.status() << "; the highest value is " << highest << "\n";
  MPI_Finalize();
}
