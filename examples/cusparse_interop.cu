// Hands a matrix to cuSPARSE, and takes it back, without a copy. Link with -lcusparse.
#include <cusp/blas.h>
#include <cusp/gallery/poisson.h>
#include <cusp/interop/cusparse_descriptors.h>
#include <cusp/interop/cusparse_policy.h>

#include <iostream>

int main() {
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return 77;  // No GPU.
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::gallery::poisson5pt(A, 10, 10);
  cusp::array1d<double, cusp::device_memory> x(100, 1.0), y(100);

  //! [descriptors]
  const auto matrix = cusp::interop::make_descriptor(A);
  const auto from = cusp::interop::make_descriptor(x), to = cusp::interop::make_descriptor(y);
  //! [descriptors]
  cusparseHandle_t handle = nullptr;
  cusparseCreate(&handle);
  const double one = 1, zero = 0;
  std::size_t bytes = 0;
  cusparseSpMV_bufferSize(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, from, &zero, to,
                          CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
  cusp::array1d<char, cusp::device_memory> buffer(bytes);
  cusparseSpMV(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, from, &zero, to, CUDA_R_64F,
               CUSPARSE_SPMV_ALG_DEFAULT, buffer.data().get());
  cusparseDestroy(handle);

  //! [views]
  const auto same_matrix = cusp::interop::csr_view_of<int, double>(matrix.get());
  const auto product = cusp::interop::array1d_view_of<double>(to.get());
  //! [views]
  std::cout << same_matrix.num_entries << " entries, whose sum is " << cusp::blas::nrm1(product)
            << "\n";

  cusp::array1d<double, cusp::device_memory> z(100);
  //! [policy]
  cusp::multiply(cusp::cusparse::par, A, x, z);
  //! [policy]
  std::cout << (z == y ? "the policy agrees" : "the policy differs") << "\n";
}
