// A call that is given bad input names the cause, and leaves its output as it was.
#include <cusp/gallery/poisson.h>
#include <cusp/multiply.h>

int main() {
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::gallery::poisson5pt(A, 3, 3);
  cusp::array1d<double, cusp::device_memory> x(8, 1), y(9, 7);
  try {
    cusp::multiply(A, x, y);
  } catch (const cusp::invalid_input_exception& error) {
    std::cout << error.what() << "\n";
  }
  std::cout << "y[0] is still " << y[0] << "\n";
}
