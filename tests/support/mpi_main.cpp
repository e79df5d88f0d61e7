// The test runner under mpirun. Rank 0 reports, and the others speak only of their failures.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <mpi.h>

#include <iostream>
#include <sstream>

#include "runner.h"

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm communicator) {
  ++allreduce_calls;
  return PMPI_Allreduce(from, to, count, type, operation, communicator);
}

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  doctest::Context context(argc, argv);
  std::ostringstream held;
  if (rank != 0) context.setCout(&held);
  const int status = run_or_skip(context, true);
  if (rank != 0 && status != 0 && status != skipped)
    std::cout << "rank " << rank << ":\n" << held.str();
  MPI_Finalize();
  return status;
}
