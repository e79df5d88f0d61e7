// Multiplies with arrays that other code owns, without copying them.
#include <cusp/csr_matrix.h>
#include <cusp/multiply.h>
#include <cusp/print.h>

// thrust::device_ptr says that a raw pointer, such as cudaMalloc's, is to device memory.
template <class T>
auto device_view(T* first, std::size_t size) {
  return cusp::make_array1d_view(thrust::device_ptr<T>(first), thrust::device_ptr<T>(first + size));
}

void product(int order, int entries, const int* offsets, const int* columns, const double* values,
             const double* x, double* y) {
  const auto A =
      cusp::make_csr_matrix_view(order, order, entries, device_view(offsets, order + 1),
                                 device_view(columns, entries), device_view(values, entries));
  cusp::multiply(A, device_view(x, order), device_view(y, order));
}

int main() {
  thrust::device_vector<int> offsets{0, 2, 3}, columns{0, 1, 1};
  thrust::device_vector<double> values{1, 2, 3}, x{10, 1}, y(2);
  product(2, 3, offsets.data().get(), columns.data().get(), values.data().get(), x.data().get(),
          y.data().get());
  cusp::print(y);
}
