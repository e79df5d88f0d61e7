// Work that a group of lanes shares, written once. On the GPU the group is a warp or a part of one,
// so that its loads are adjacent. The CPU has a group of one.
//
//   for_each_row(context, A, work)       gives each row of a CSR matrix a group of fitting size; a
//                                        last argument may give the most entries for a lane
//   for_each_warp(context, count, work)  gives each item a whole warp
//   for_each_group(context, count, lanes, work)  gives each item about that many lanes
//
// All call work(i, lanes), whose loops start at `lanes.member` and step by `lanes.size`. Work for
// a whole warp may also name its 32 lanes, through for_each, ballot, least and per_lane.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A variable with a value for each lane of a warp. A GPU thread holds only its own.
template <class Lanes, class T>
struct per_lane {
  T values[Lanes::values_per_thread] = {};

  CUSP_HOST_DEVICE T& operator[](int lane) { return values[lane % Lanes::values_per_thread]; }
};

struct one_lane {
  static constexpr int member = 0, size = 1, values_per_thread = warp_size;

  static void sync() {}

  template <class T>
  static T from(const T& value, int) {
    return value;
  }

  template <class T>
  static T sum(const T& value) {
    return value;
  }

  static int place_among(bool holds, int& taken) { return std::exchange(taken, taken + holds); }

  template <class Function>
  static void for_each(unsigned mask, Function function) {
    for (; mask != 0; mask &= mask - 1) function(countr_zero(mask));
  }

  template <class Predicate>
  static unsigned ballot(Predicate holds) {
    unsigned mask = 0;
    for (int lane = 0; lane < warp_size; ++lane) mask |= unsigned{holds(lane)} << lane;
    return mask;
  }

  static int least(const per_lane<one_lane, int>& each) {
    int result = each.values[0];
    for (const int value : each.values) result = smaller(result, value);
    return result;
  }
};

template <class Matrix, class Work>
void for_each_row(const cpu_context& context, const Matrix& A, Work work, int = 0) {
  for_each_index(context, A.num_rows, [&](std::size_t row) { work(row, one_lane{}); });
}

template <class Work>
void for_each_group(const cpu_context& context, std::size_t count, std::size_t, Work work) {
  for_each_index(context, count, [&](std::size_t i) { work(i, one_lane{}); });
}

template <class Work>
void for_each_warp(const cpu_context& context, std::size_t count, Work work) {
  constexpr std::size_t items_per_chunk = 64;
  context.for_each_chunk(divide_up(count, items_per_chunk), [&](std::size_t chunk) {
    const std::size_t last = smaller(count, (chunk + 1) * items_per_chunk);
    for (std::size_t i = chunk * items_per_chunk; i < last; ++i) work(i, one_lane{});
  });
}

#if CUSP_HAS_KERNELS
struct lane_group {
  static constexpr int values_per_thread = 1;
  int member, size;

  __device__ explicit lane_group(int lanes) : member(lane_index() & (lanes - 1)), size(lanes) {}

  __device__ unsigned mask() const {
    return whole_warp >> (warp_size - size) << (lane_index() - member);
  }

  // A shuffle is slower for each different mask in the warp, so groups that are here whole share
  // one.
  __device__ unsigned shared_mask() const {
    if (size == warp_size) return whole_warp;
    const unsigned here = __activemask();
    return __all_sync(here, (here & mask()) == mask()) ? here : mask();
  }

  __device__ void sync() const { __syncwarp(mask()); }

  template <class T>
  __device__ T from(const T& value, int other) const {
    return cub::ShuffleIndex<warp_size>(value, lane_index() - member + other, shared_mask());
  }

  // Only member 0 gets the sum.
  template <class T>
  __device__ T sum(const T& value) const {
    return group_sum(value, size, shared_mask());
  }

  // Numbers the members for which it holds, from `taken` on, and adds them to that.
  __device__ int place_among(bool holds, int& taken) const {
    const unsigned all = __ballot_sync(shared_mask(), holds) & mask();
    taken += __popc(all);
    return taken - __popc(all >> lane_index());
  }

  template <class Function>
  __device__ void for_each(unsigned lanes, Function function) const {
    if (lanes >> member & 1) function(member);
  }

  template <class Predicate>
  __device__ unsigned ballot(Predicate holds) const {
    return __ballot_sync(whole_warp, holds(member));
  }

  __device__ int least(per_lane<lane_group, int> each) const {
#  if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(whole_warp, each[0]);
#  else
    for (int gap = 1; gap < warp_size; gap *= 2) {
      each[0] = smaller(each[0], from_lane(each[0], member ^ gap));
    }
    return each[0];
#  endif
  }
};

// A group has 2^shift lanes. The whole warp takes a row that would keep its group for long.
template <class Rows, class Work>
struct work_on_rows {
  Rows offsets;
  std::size_t rows;
  Work work;
  int shift;

  __device__ void operator()(std::size_t thread) const {
    constexpr int steps_of_long_row = 64;
    std::size_t row = thread >> shift;
    const bool is_long = row < rows && offsets[row + 1] - offsets[row] > steps_of_long_row << shift;
    lane_group lanes(1 << shift);
    unsigned waiting = __ballot_sync(whole_warp, is_long && lanes.member == 0);
    for (bool has_row = row < rows && !is_long;; has_row = true, waiting &= waiting - 1) {
      if (has_row) work(row, lanes);
      if (waiting == 0) return;
      row = (thread - lane_index() + countr_zero(waiting)) >> shift;
      lanes = lane_group(warp_size);
    }
  }
};

// For whole warps the size is known at compile time, which saves the masks.
template <class Work, bool IsWholeWarp>
struct work_in_groups {
  Work work;
  int shift;

  __device__ void operator()(std::size_t thread) const {
    const int bits = IsWholeWarp ? 5 : shift;
    work(thread >> bits, lane_group(1 << bits));
  }
};

template <class Work>
void for_each_group(const cuda_context& context, std::size_t count, std::size_t lanes, Work work) {
  const int shift = smaller(5, bit_width(larger<std::size_t>(lanes, 1) - 1));
  for_each_index(context, count << shift, work_in_groups<Work, false>{work, shift});
}

template <class Matrix, class Work>
void for_each_row(const cuda_context& context, const Matrix& A, Work work, int each = 6) {
  const std::size_t rows = A.num_rows;
  const int shift = smaller(5, bit_width(A.nnz / larger<std::size_t>(rows, 1) / each));
  for_each_index(context, divide_up(rows << shift, warp_size) * warp_size,
                 work_on_rows<decltype(A.rows), Work>{A.rows, rows, work, shift});
}

template <class Work>
void for_each_warp(const cuda_context& context, std::size_t count, Work work) {
  for_each_index(context, count * warp_size, work_in_groups<Work, true>{work, 5});
}
#endif

CUSP_NAMESPACE_END
