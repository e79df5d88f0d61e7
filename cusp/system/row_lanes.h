// Work on each row of a CSR matrix, written once: a group of lanes shares the row on the GPU, so
// that its loads are adjacent, and the CPU has a group of one.
//
// for_each_row(context, A, work) calls work(row, lanes), whose loops start at `lanes.member` and
// step by `lanes.size`.
#pragma once

#include <cusp/system/bits.h>
#include <cusp/system/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct one_lane {
  static constexpr int member = 0, size = 1;

  static void sync() {}
  template <class T>
  static T from(const T& value, int) {
    return value;
  }
  template <class T>
  static T sum(const T& total) {
    return total;
  }
};

template <class Matrix, class Work>
void for_each_row(const cpu_context& context, const Matrix& A, Work work) {
  for_each_index(context, A.num_rows, [&](std::size_t row) { work(row, one_lane{}); });
}

#if CUSP_HAS_KERNELS
struct lane_group {
  int member, size;

  __device__ explicit lane_group(int lanes) : member(lane_index() & (lanes - 1)), size(lanes) {}
  __device__ unsigned mask() const {
    return whole_warp >> (warp_size - size) << (lane_index() - member);
  }
  __device__ void sync() const { __syncwarp(mask()); }

  template <class T>
  __device__ T from(const T& value, int other) const {
    return shuffle_words(value,
                         [&](unsigned word) { return __shfl_sync(mask(), word, other, size); });
  }

  // Member 0 gets it.
  template <class T>
  __device__ T sum(T total) const {
    for (int gap = size / 2; gap != 0; gap /= 2) {
      total = total + shuffle_words(total, [&](unsigned word) {
                return __shfl_down_sync(mask(), word, gap, size);
              });
    }
    return total;
  }
};

template <class Work>
struct work_in_groups {
  Work work;
  int shift;
  __device__ void operator()(std::size_t thread) const {
    work(thread >> shift, lane_group(1 << shift));
  }
};

template <class Matrix, class Work>
void for_each_row(const cuda_context& context, const Matrix& A, Work work) {
  const std::size_t rows = A.num_rows;
  const int shift = smaller(5, bit_width(A.capacity / larger<std::size_t>(rows, 1) / 6));
  for_each_index(context, rows << shift, work_in_groups<Work>{work, shift});
}
#endif

CUSP_NAMESPACE_END
