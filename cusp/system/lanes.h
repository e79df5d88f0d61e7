// Code for 32 lanes in step, written once: a warp runs it on the GPU, and a loop on the CPU.
//
// for_each_team(context, count, work) calls work(lanes, i) for each i. A variable that differs
// between the lanes is a per_lane<Lanes, T>, and is touched only inside the lanes' functions.
#pragma once

#include <cusp/system/bits.h>
#include <cusp/system/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int team_lanes = 32;

template <class Lanes, class T>
struct per_lane {
  T held[Lanes::held] = {};
  CUSP_HOST_DEVICE T& operator[](int lane) { return held[Lanes::held == 1 ? 0 : lane]; }
};

struct looped_lanes {
  static constexpr int held = team_lanes;

  static bool is_leader() { return true; }

  template <class Function>
  static void for_each(unsigned mask, Function function) {
    for (; mask != 0; mask &= mask - 1) function(lowest_bit(mask));
  }

  template <class Predicate>
  static unsigned ballot(Predicate holds) {
    unsigned mask = 0;
    for (int lane = 0; lane < team_lanes; ++lane) mask |= unsigned{holds(lane)} << lane;
    return mask;
  }

  static int least(const per_lane<looped_lanes, int>& values) {
    int result = values.held[0];
    for (const int value : values.held) result = smaller(result, value);
    return result;
  }

  template <class T>
  static T sum(per_lane<looped_lanes, T>& values) {
    return sum_in_place(values.held, team_lanes);
  }

  template <class T>
  static T from(per_lane<looped_lanes, T>& values, int lane) {
    return values[lane];
  }
};

template <class Work>
void for_each_team(const cpu_context& context, std::size_t count, Work work) {
  constexpr std::size_t teams_per_chunk = 64;
  context.for_each_chunk(divide_up(count, teams_per_chunk), [&](std::size_t chunk) {
    const std::size_t last = smaller(count, (chunk + 1) * teams_per_chunk);
    for (std::size_t i = chunk * teams_per_chunk; i < last; ++i) work(looped_lanes{}, i);
  });
}

#if CUSP_HAS_KERNELS
struct warp_lanes {
  static constexpr int held = 1;

  __device__ static bool is_leader() { return lane_index() == 0; }

  template <class Function>
  __device__ static void for_each(unsigned mask, Function function) {
    if (mask >> lane_index() & 1) function(lane_index());
  }

  template <class Predicate>
  __device__ static unsigned ballot(Predicate holds) {
    return __ballot_sync(whole_warp, holds(lane_index()));
  }

  __device__ static int least(per_lane<warp_lanes, int> values) {
#  if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(whole_warp, values[0]);
#  else
    for (int gap = 1; gap < warp_size; gap *= 2) {
      values[0] = smaller(values[0], __shfl_xor_sync(whole_warp, values[0], gap));
    }
    return values[0];
#  endif
  }

  // The leader gets it.
  template <class T>
  __device__ static T sum(per_lane<warp_lanes, T>& values) {
    return group_sum(values[0]);
  }

  template <class T>
  __device__ static T from(per_lane<warp_lanes, T>& values, int lane) {
    return from_lane(values[0], lane);
  }
};

template <class Work>
struct work_as_warp {
  Work work;
  __device__ void operator()(std::size_t thread) const { work(warp_lanes{}, thread / warp_size); }
};

template <class Work>
void for_each_team(const cuda_context& context, std::size_t count, Work work) {
  for_each_index(context, count * warp_size, work_as_warp<Work>{work});
}
#endif

CUSP_NAMESPACE_END
