// Implicit steps of the heat equation with a growing step: each refills the matrix's values and
// refreshes its preconditioner. Under nvcc it all runs on one stream.
#include <cusp/assemble.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/ic0.h>

using space = cusp::device_memory;

template <class Policy>
void simulate(const Policy& exec) {
  // The triplets of I + dt K are those of K, and then the identity's.
  cusp::coo_matrix<int, double, space> K, triplets;
  cusp::gallery::poisson5pt(K, 30, 30);
  const std::size_t n = K.num_rows, stiff = K.num_entries;
  triplets = K;
  triplets.resize(n, n, stiff + n);
  cusp::copy(cusp::counting_array<int>(n), triplets.row_indices.subarray(stiff, n));
  cusp::copy(cusp::counting_array<int>(n), triplets.column_indices.subarray(stiff, n));
  cusp::blas::fill(triplets.values.subarray(stiff, n), 1);
  cusp::array1d<double, space> heat(n, 1), before(n);

  const cusp::assembly_plan<int, space> plan(exec, n, n, triplets.row_indices,
                                             triplets.column_indices);
  cusp::csr_matrix<int, double, space> A;
  plan.assemble(exec, triplets.values, A);
  cusp::precond::ic0<double, space> M(exec, A);
  for (int step = 1; step <= 4; ++step) {
    cusp::blas::scal(exec, triplets.values.subarray(0, stiff), 2);
    plan.refill(exec, triplets.values, A);
    M.update_values(exec, A);
    cusp::blas::copy(exec, heat, before);
    cusp::monitor<double> monitor(exec, before, 100, 1e-10);
    cusp::krylov::cg(exec, A, heat, before, monitor, M);
    std::cout << "step " << step << ": " << monitor.status() << ", total heat "
              << cusp::blas::nrm1(exec, heat) << "\n";
  }
}

int main() {
#ifdef __CUDACC__
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 1;
  simulate(cusp::cuda::par.on(stream));
  return cudaStreamDestroy(stream) == cudaSuccess ? 0 : 1;
#else
  simulate(space{});
#endif
}
