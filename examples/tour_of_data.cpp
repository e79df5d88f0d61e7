// A few lines for each array, format and operation. The manual quotes them.
#include <cusp/blas.h>
#include <cusp/bsr_matrix.h>
#include <cusp/csr_matrix.h>
#include <cusp/io/spy.h>
#include <cusp/optimize.h>
#include <cusp/print.h>
#include <cusp/spgemm_plan.h>
#include <cusp/transpose.h>

#include <iostream>
#include <sstream>

using matrix = cusp::csr_matrix<int, double, cusp::device_memory>;

//! [execution_policy]
struct counted : cusp::execution_policy<counted> {
  int products = 0;
};

template <class Matrix, class X, class Y>
void multiply(counted& exec, const Matrix& A, const X& x, Y& y) {
  ++exec.products;
  cusp::multiply(A, x, y);
}
//! [execution_policy]

void arrays() {
  //! [array1d]
  cusp::array1d<float, cusp::host_memory> x(10, 1.0f);
  cusp::array1d<double, cusp::device_memory> y = x;
  //! [array1d]

  //! [copy]
  cusp::copy(cusp::counting_array<double>(5), y.subarray(5, 5));
  //! [copy]

  double* const device_pointer = y.data().get();
  //! [array1d_view]
  const thrust::device_ptr<double> first(device_pointer);
  auto view = cusp::make_array1d_view(first, first + 10);
  cusp::blas::fill(view.subarray(0, 5), 2.0);
  //! [array1d_view]
  std::cout << "the sum is " << cusp::blas::nrm1(y) << "\n";

  //! [array2d]
  cusp::array2d<float, cusp::host_memory, cusp::column_major> A(3, 2, 0.0f);
  A(2, 1) = 5;
  cusp::blas::fill(A.row(0), 1);
  //! [array2d]

  //! [print]
  cusp::print(A);
  //! [print]
}

matrix formats() {
  //! [csr_matrix]
  cusp::csr_matrix<int, double, cusp::host_memory> A(2, 3, 3);
  A.row_offsets = {0, 2, 3};
  A.column_indices = {0, 2, 1};
  A.values = {1, 2, 3};
  cusp::csr_matrix<int, double, cusp::device_memory> on_gpu = A;
  //! [csr_matrix]

  //! [bsr_matrix]
  cusp::bsr_matrix<int, double, cusp::device_memory> blocks(
      cusp::array2d<double, cusp::host_memory>(6, 6, 1.0), 3);
  auto same = cusp::make_bsr_matrix_view(6, 6, 4, 3, blocks.row_offsets, blocks.column_indices,
                                         blocks.values);
  //! [bsr_matrix]
  std::cout << "there are " << same.num_blocks() << " blocks\n";

  //! [coo_matrix]
  cusp::coo_matrix<int, double, cusp::host_memory> B(2, 2, 2);
  B.row_indices = {1, 0};
  B.column_indices = {0, 1};
  B.values = {3, 4};
  B.sort_by_row_and_column();
  //! [coo_matrix]

  //! [convert]
  cusp::csr_matrix<long, float, cusp::device_memory> C;
  cusp::convert(B, C);
  //! [convert]
  std::cout << "the first entry is " << C.values[0] << "\n";

  //! [spy]
  std::ostringstream picture;  // Or give a file's name.
  cusp::io::write_spy(A, picture);
  //! [spy]
  std::cout << "the picture begins with " << picture.str().substr(0, 4) << "\n";
  return on_gpu;
}

void operations(matrix A) {
  //! [multiply]
  cusp::array1d<double, cusp::device_memory> x(A.num_cols, 1.0), y(A.num_rows);
  cusp::multiply(A, x, y);
  //! [multiply]

  //! [shortest_paths]
  // One step of shortest paths: y[i] = min(y[i], A(i, j) + x[j]).
  cusp::multiply(A, x, y, cuda::std::identity(), thrust::plus<double>(), thrust::minimum<double>());
  //! [shortest_paths]
  std::cout << "the distances are " << y[0] << " and " << y[1] << "\n";

  //! [transpose]
  matrix At;
  cusp::transpose(A, At);
  //! [transpose]

  matrix C;
  //! [spgemm_plan]
  const cusp::spgemm_plan<int, cusp::device_memory> plan(A, At);
  for (int step = 0; step < 3; ++step) {
    cusp::blas::scal(A.values, 2);
    plan.multiply(A, At, C);
  }
  //! [spgemm_plan]
  std::cout << "the product begins with " << C.values[0] << "\n";

  //! [optimize]
  auto P = cusp::optimize(A);
  for (int step = 0; step < 3; ++step) {
    cusp::blas::scal(A.values, 0.5);
    P.update_values(A);
    cusp::multiply(P, x, y);
  }
  //! [optimize]
  counted exec;
  cusp::multiply(exec, P, x, y);
  std::cout << "after " << exec.products << " counted product, y sums to " << cusp::blas::nrm1(y)
            << "\n";
}

int main() {
  arrays();
  operations(formats());
}
