// Queues a product and a norm on a stream of the program's own.
#include <cusp/gallery/poisson.h>
#include <cusp/multiply.h>

int main() {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) {
    std::cerr << "this example needs a GPU\n";
    return 77;
  }
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::gallery::poisson5pt(A, 10, 10);
  cusp::array1d<double, cusp::device_memory> x(A.num_rows, 1), y(A.num_rows);

  const auto exec = cusp::cuda::par.on(stream);
  cusp::multiply(exec, A, x, y);                   // Returns at once.
  std::cout << cusp::blas::nrm1(exec, y) << "\n";  // Waits for the stream.
  cudaStreamDestroy(stream);
}
