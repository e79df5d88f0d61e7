// A user's own kernels, in a file that is built for nvcc's default architecture. CUB launches them
// early if the kernel before allows it, and such code has no wait.
#include <cub/device/device_merge_sort.cuh>

namespace {

struct is_less {
  __device__ bool operator()(double a, double b) const { return a < b; }
};

}  // namespace

// With no storage it only sets `bytes`.
cudaError_t foreign_sort(void* storage, std::size_t& bytes, double* keys, int count) {
  return cub::DeviceMergeSort::SortKeys(storage, bytes, keys, count, is_less());
}
