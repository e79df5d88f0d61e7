// What only a GPU has: streams, the scratch pool, graphs and limited memory.
#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include "support/brief.h"
#include "support/matrices.h"
#include "support/stream.cuh"

namespace {

__global__ void fill_slowly(double* x, int size) {
  for (const long long start = clock64(); clock64() - start < 20000000;) {
  }
  for (int i = threadIdx.x; i < size; i += blockDim.x) x[i] = 1;
}

struct default_stream_operator : cusp::linear_operator<double, device> {
  const cusp::csr_matrix<int, double, device>* A = nullptr;
  void operator()(const device_array<double>& x, device_array<double>& y) const {
    cusp::multiply(*A, x, y);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a product is ordered on the caller's stream", Matrix,
                   cusp::csr_matrix<int, double, device>, cusp::coo_matrix<int, double, device>) {
  const int order = 1000000;
  const Matrix A = tridiagonal(order);
  device_array<double> x(order), y(order);
  host_array<double> result, expected(order);
  expected.front() = expected.back() = 1;
  const own_stream stream;
  fill_slowly<<<1, 256, 0, stream>>>(thrust::raw_pointer_cast(x.data()), order);
  cusp::multiply(thrust::cuda::par.on(stream), A, x, y);
  cusp::copy(cusp::cuda::par.on(stream), y, result);
  CHECK(result == expected);
}

TEST_CASE("a solve on a stream never touches the default stream") {
  const int order = is_brief() ? 60 : 3000;
  const auto T = tridiagonal(order);
  const cusp::coo_matrix<int, double, device> entries = T;
  const device_array<double> b = reference_product(T, std::vector<double>(order, 1));
  device_array<double> x(order);
  cusp::csr_matrix<int, double, device> A;
  const own_stream stream;
  const auto exec = cusp::cuda::par.on(stream);
  CHECK(avoids_default_stream([&] {
    cusp::convert(exec, entries, A);
    const cusp::precond::diagonal<double, device> M(exec, A);
    cusp::monitor<double> monitor(exec, b, 3000, 1e-10);
    cusp::krylov::cg(exec, A, x, b, monitor, M);
  }));
  CHECK(reference_residual(T, x, b) < 1e-9);
  CHECK_FALSE(
      avoids_default_stream([&] { cudaMemsetAsync(x.data().get(), 0, 8, cudaStreamLegacy); }));
}

TEST_CASE("an operator that knows no stream is ordered with a solve on one") {
  const auto T = tridiagonal(200000);
  const cusp::csr_matrix<int, double, device> A = T;
  default_stream_operator wrapped;
  wrapped.A = &A;
  wrapped.resize(A.num_rows, A.num_cols, 0);
  const device_array<double> b = cusp::random_array<double>(A.num_rows);
  device_array<double> x(A.num_rows), expected(A.num_rows);
  cusp::monitor<double> first(b, 20), second(b, 20);
  cusp::krylov::cg(wrapped, expected, b, first);
  const own_stream stream;
  cusp::krylov::cg(cusp::cuda::par.on(stream), wrapped, x, b, second);
  CHECK(x == expected);
}

TEST_CASE("a product can be captured in a graph") {
  const cusp::csr_matrix<int, double, device> A = tridiagonal(5000);
  const device_array<double> x(5000, 1);
  device_array<double> y(5000);
  const own_stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  cusp::multiply(cusp::cuda::par.on(stream), A, x, y);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
  CHECK(cudaGraphLaunch(runnable, stream) == cudaSuccess);
  CHECK(cusp::blas::nrm1(cusp::cuda::par.on(stream), y) == 2);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}

TEST_CASE("a CUDA policy takes raw device pointers, and a wrong policy is refused") {
  device_array<double> owner{3, 4};
  double* const raw = thrust::raw_pointer_cast(owner.data());
  const auto view = cusp::make_array1d_view(raw, raw + 2);
  CHECK(cusp::blas::nrm2(thrust::device, view) == 5);
  CHECK_INVALID("CPU cannot work on GPU memory", cusp::blas::nrm2(thrust::host, owner));
  CHECK_INVALID("wrap raw device pointers", cusp::blas::dot(owner, view));
  CHECK_INVALID("cannot work on host_memory",
                cusp::blas::nrm2(thrust::device, host_array<double>(2)));
}

TEST_CASE("the scratch pool keeps its memory until it is trimmed") {
  CHECK(cusp::blas::nrm1(device_array<double>(100000, 1)) == 100000);
  CHECK(cusp::scratch_pool_size() > 0);
  cusp::trim_scratch_pool();
  CHECK(cusp::scratch_pool_size() == 0);
}

TEST_CASE("running out of GPU memory throws and leaves the library usable") {
  device_array<double> x{1, 2};
  CHECK_FAILS(std::bad_alloc, "no room for",
              x = cusp::constant_array<double>(std::size_t{1} << 40, 1));
  CHECK(cusp::blas::nrm1(x) == 3);
}
