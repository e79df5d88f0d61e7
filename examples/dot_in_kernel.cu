// Each thread takes the dot product of one row with a vector.
#include <cusp/blas.h>
#include <cusp/print.h>
#include <cusp/uninitialized.h>

using array = cusp::array1d<float, cusp::device_memory>;

__global__ void dot_rows(array::view rows, array::view x, array::view dots) {
  //! [shared]
  __shared__ cusp::uninitialized<array::view> shared_x;
  if (threadIdx.x == 0) shared_x.construct(x);
  __syncthreads();
  //! [shared]
  const auto row = rows.subarray(threadIdx.x * x.size(), x.size());
  dots[threadIdx.x] = cusp::blas::dot(thrust::seq, row, shared_x.get());
}

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cerr << "this example needs a GPU\n";
    return 77;
  }
  array rows{1, 2, 3, 4, 5, 6}, x{1, 0, -2}, dots(2);
  dot_rows<<<1, 2>>>(rows, x, dots);
  cusp::print(dots);
}
