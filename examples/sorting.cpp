// Sorts device arrays and plain host memory.
#include <cusp/print.h>
#include <cusp/sort.h>

int main() {
  cusp::array1d<float, cusp::device_memory> scores{0.5, 2, 1};
  cusp::array1d<int, cusp::device_memory> names = cusp::counting_array<int>(3);
  cusp::stable_sort_by_key(scores, names, thrust::greater<float>());
  cusp::print(names);

  int plain[] = {30, 10, 20};
  const auto view = cusp::make_array1d_view(plain, plain + 3);
  cusp::sort(view);
  cusp::print(view);
}
