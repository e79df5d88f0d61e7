// Fills two halves of an array through views, and copies one onto the other.
#include <cusp/array1d.h>
#include <cusp/blas.h>
#include <cusp/print.h>

int main() {
  cusp::array1d<int, cusp::device_memory> numbers(4);
  const auto first_half = numbers.subarray(0, 2), second_half = numbers.subarray(2, 2);
  cusp::blas::fill(first_half, -1);
  cusp::blas::fill(second_half, 1);
  cusp::print(numbers);

  cusp::copy(first_half, second_half);
  cusp::print(numbers);
}
