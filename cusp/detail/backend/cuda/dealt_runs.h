// Each lane of a warp brings a run of positions, of any length. They are dealt out 32 at a time and
// in order, so that every lane has work and neighbours read neighbouring memory.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Which of the warps that share the same runs this is.
struct warp_share {
  int own = 0, count = 1;
};

// The whole warp calls every member. The runs' lengths add up to an int.
template <class Index>
class dealt_runs {
 public:
  __device__ dealt_runs(Index from, Index to)
      : end_(running_sum(static_cast<int>(to - from))),
        total_(from_lane(end_, warp_size - 1)),
        shift_(to - end_) {
    const unsigned with_runs = __ballot_sync(whole_warp, from < to);
    has_gaps_ = (with_runs & (with_runs + 1)) != 0;
  }

  __device__ int total() const { return total_; }

  // Calls visit(load(has one, the lane that brought it, position)) until that returns false. The
  // loads of `Batch` rounds are issued before the first of their visits.
  template <int Batch, class Load, class Visit>
  __device__ bool for_each(warp_share share, Load load, Visit visit) const {
    const int stride = share.count * warp_size;
    for (int first = share.own * warp_size; first < total_; first += Batch * stride) {
      decltype(load(false, 0, Index{})) loaded[Batch];
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) {
        if (first + k * stride >= total_) break;
        const int owner = owner_of(first + k * stride), own = first + k * stride + lane_index();
        loaded[k] = load(own < total_, owner, own + from_lane(shift_, owner));
      }
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) {
        if (first + k * stride < total_ && !visit(loaded[k])) return false;
      }
    }
    return true;
  }

 private:
  // The lane whose run has number `first + lane`.
  __device__ int owner_of(int first) const {
#if __CUDA_ARCH__ >= 800
    if (!has_gaps_) {
      const auto ahead = static_cast<unsigned>(end_ - first - 1);
      const unsigned ends = __reduce_or_sync(whole_warp, ahead < warp_size ? 1U << ahead : 0);
      return __popc(__ballot_sync(whole_warp, end_ <= first)) +
             __popc(ends & bits_below(lane_index()));
    }
#endif
    int owner = 0;
    CUSP_UNROLL
    for (int gap = warp_size / 2; gap != 0; gap /= 2) {
      if (from_lane(end_, owner + gap - 1) <= first + lane_index()) owner += gap;
    }
    return owner;
  }

  int end_, total_;
  Index shift_;  // A position less its number.
  bool has_gaps_;
};

CUSP_NAMESPACE_END
