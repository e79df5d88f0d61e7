// Assembles -u'' = 1 from linear elements that the ranks share, and solves it. Start it with
// mpirun.
#include <cusp/distributed/assemble.h>
#include <cusp/krylov/cg.h>

#include <iostream>

using space = cusp::device_memory;
using matrix = cusp::distributed::csr_matrix<int, double, space>;

int main(int argc, char** argv) {
  int threading = 0;  // OpenMP's threads need this level, though they never call MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  const cusp::distributed::layout nodes(MPI_COMM_WORLD, 10);
  const auto first = static_cast<long>(nodes.first());

  // Each node brings the element on its left. The left end is held, and the right one is free.
  cusp::array1d<long, space> rows, columns;
  cusp::array1d<double, space> values;
  for (long node = first; node < first + 10; ++node) {
    for (const long i : {node - 1, node}) {
      for (const long j : {node - 1, node}) {
        if (i < 0 || j < 0) continue;
        rows.push_back(i);
        columns.push_back(j);
        values.push_back(i == j ? 1 : -1);
      }
    }
  }
  //! [assemble]
  const cusp::distributed::assembly_plan<int, space> plan(nodes, nodes, rows, columns);
  matrix A;
  plan.assemble(values, A);
  cusp::blas::scal(values, 2);
  plan.refill(values, A);
  //! [assemble]

  cusp::distributed::array1d<double, space> x(nodes), b(nodes, 1.0);
  cusp::monitor<double> monitor(b, 100, 1e-10);
  cusp::krylov::cg(A, x, b, monitor);
  const double at_free_end = cusp::blas::nrmmax(x);

  // One coarse unknown for each rank, which is 1 on its nodes.
  const cusp::distributed::layout coarse(MPI_COMM_WORLD, 1);
  cusp::array2d<double, cusp::host_memory> ones(10, coarse.size(), 0);
  cusp::blas::fill(ones.column(coarse.first()), 1);
  const cusp::csr_matrix<int, double, cusp::host_memory> own_rows = ones;
  //! [rectangular]
  const matrix P(MPI_COMM_WORLD, own_rows, coarse);
  matrix R, AP, RAP;
  cusp::transpose(P, R);
  cusp::multiply(A, P, AP);
  cusp::multiply(R, AP, RAP);
  //! [rectangular]

  if (first == 0) {
    std::cout << "the free end is at " << at_free_end << "; R A P is " << RAP.num_rows << " x "
              << RAP.num_cols << " with " << RAP.num_entries << " entries\n";
  }
  MPI_Finalize();
}
