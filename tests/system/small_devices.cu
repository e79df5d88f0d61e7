// Streams with few multiprocessors, and devices with no memory pools.
#include <cusp/krylov/cg.h>
#include <cusp/precond/ilu0.h>

#include <cuda.h>
#include <dlfcn.h>

#include "support/files.h"
#include "support/systems.h"

namespace {

// The solve without a preconditioner and the substitutions are cooperative kernels.
void check_solves_on(cudaStream_t stream) {
  const auto given = poisson_square(400);
  const cusp::csr_matrix<int, double, device> A = given;
  const device_array<double> b = cusp::random_array<double>(A.num_rows);
  const auto exec = cusp::cuda::par.on(stream);
  const auto check_with = [&](const auto& M) {
    device_array<double> x(A.num_rows);
    cusp::monitor<double> monitor(b, 2000, 1e-6);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    cusp::krylov::cg(exec, A, x, b, monitor, M);
    CHECK(reference_residual(given, x, b) <= 1.01 * monitor.tolerance());
  };
  check_with(cusp::identity_operator<double, cusp::any_memory>());
  check_with(cusp::precond::ilu0<double, device>(exec, A));
}

}  // namespace

// support/gpu.cu hides the pools when this variable is set.
TEST_CASE("a device without memory pools solves" *
          doctest::skip(from_environment("CUSP_TESTS_NO_POOLS").empty())) {
  check_solves_on(nullptr);
  CHECK(cusp::scratch_pool_size() == 0);
  CHECK_NOTHROW(cusp::trim_scratch_pool());
}

#if CUDA_VERSION >= 12050
// The driver is not linked, so that the tests start on a machine that has none.
#  define DRIVER(NAME) reinterpret_cast<decltype(&NAME)>(dlsym(driver, #NAME))

TEST_CASE("a green context's stream solves" * doctest::test_suite("unsanitized")) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  REQUIRE(driver != nullptr);
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  const CUdevice gpu = cusp::detail::current_device();
  CUdevResource all{}, share{};
  unsigned groups = 1;
  REQUIRE(DRIVER(cuDeviceGetDevResource)(gpu, &all, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuDevSmResourceSplitByCount)(&share, &groups, &all, nullptr, 0, 8) ==
          CUDA_SUCCESS);
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUstream stream = nullptr;
  REQUIRE(DRIVER(cuDevResourceGenerateDesc)(&description, &share, 1) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuGreenCtxCreate)(&green, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM) ==
          CUDA_SUCCESS);
  REQUIRE(DRIVER(cuGreenCtxStreamCreate)(&stream, green, CU_STREAM_NON_BLOCKING, 0) ==
          CUDA_SUCCESS);
  check_solves_on(stream);
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(DRIVER(cuGreenCtxDestroy)(green) == CUDA_SUCCESS);
}

#  undef DRIVER
#endif
