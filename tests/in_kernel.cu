// The library inside a user's kernel.
#include <cusp/blas.h>
#include <cusp/csr_matrix.h>
#include <cusp/small_vector.h>

#include <cublas_v2.h>

#include "support/matrices.h"
#include "support/stream.cuh"

namespace {

using double_view = device_array<double>::view;
using int_view = device_array<int>::view;

__global__ void use_rows(cusp::csr_matrix<int, double, device>::view A, double_view results) {
  __shared__ cusp::uninitialized<cusp::complex<double>> shared;
  if (threadIdx.x == 0) shared.construct(0.0, 2.0);
  __syncthreads();
  const int i = threadIdx.x, first = A.row_offsets[i], last = A.row_offsets[i + 1];
  const auto row = A.values.subarray(first, last - first);
  cusp::blas::scal(thrust::device, row, shared.get().imag());
  results[i] = cusp::blas::dot(thrust::seq, row, row) + cusp::blas::nrmmax(thrust::seq, row);
}

__global__ void grow(int_view sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  cusp::small_vector<int, 4> numbers;
  for (int k = 1; k <= i % 12; ++k) numbers.push_back(k);
  const auto copy = numbers;
  int sum = 0;
  for (const int k : copy) sum += k;
  sums[i] = sum;
}

__global__ void exhaust_heap(int_view is_intact) {
  cusp::small_vector<int, 4> numbers(100, 7);
  std::size_t wanted = 128;
  while (numbers.try_reserve(wanted)) wanted *= 2;
  is_intact[0] = !numbers.try_resize(wanted) && numbers.size() == 100 && numbers.back() == 7;
}

}  // namespace

TEST_CASE("a kernel takes views by value and calls BLAS on them") {
  cusp::csr_matrix<int, double, device> A = tridiagonal(3);
  device_array<double> results(3);
  use_rows<<<1, 3>>>(A, results);
  CHECK(holds(results, {24, 28, 24}));
}

TEST_CASE("128 x 128 threads grow small vectors at once") {
  device_array<int> sums(128 * 128);
  grow<<<128, 128>>>(sums);
  std::vector<int> expected(sums.size());
  for (int i = 0; i < 128 * 128; ++i) expected[i] = i % 12 * (i % 12 + 1) / 2;
  CHECK(holds(sums, expected));
}

TEST_CASE("a full device heap leaves a small vector intact") {
  device_array<int> is_intact(1);
  exhaust_heap<<<1, 1>>>(is_intact);
  CHECK(holds(is_intact, {1}));
}

TEST_CASE("par.with uses the caller's cuBLAS handle and leaves its mode alone") {
  const cusp::array2d<double, device> A(2, 2, 3);
  device_array<double> x{1, 2}, y(2);
  const own_stream stream;
  cublasHandle_t handle = nullptr;
  cublasPointerMode_t mode = CUBLAS_POINTER_MODE_DEVICE;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  cublasSetStream(handle, stream);
  cublasSetPointerMode(handle, mode);
  cusp::blas::gemv(cusp::cuda::par.with(handle), A, x, y);
  CHECK(cusp::blas::nrm1(cusp::cuda::par.with(handle), y) == 18);
  cublasGetPointerMode(handle, &mode);
  CHECK(mode == CUBLAS_POINTER_MODE_DEVICE);
  cublasDestroy(handle);
}
