// The fronts of one level of the tree, as its kernels see them.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>
#include <cusp/direct_solver/detail/pivoting.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int gpu_window_width = 256;

// The launches in which a front has several parts.
enum level_phase : std::uint8_t {
  assembling,
  trying_panel,
  updating_candidates,
  updating_rest,
  level_phases
};

template <class T>
struct front_progress {
  pivoting_state state;
  T* spare;           // Room for a panel, and for at least two columns.
  unsigned failures;  // A bit for each pivot of the panel that was tried.
  int first_part[level_phases];
};

template <class T>
CUSP_HOST_DEVICE int spare_columns(const front<T>& F) {
  return larger(2, F.sides() * smaller(int{widest_panel}, F.candidates));
}

template <class T>
struct level_view {
  front<T>* fronts;
  front_progress<T>* progress;  // It has one more element, for the ends of the parts.
  int count;
  int* has_left_plan;  // It is set once a front has taken fewer pivots than it could have.
  bool trusts_plan;    // The host then reads nothing back, and starts afresh if that was wrong.

  __device__ bool is_abandoned() const { return trusts_plan && *has_left_plan != 0; }

  // A whole warp calls it, and searches 32 ways.
  __device__ int owner_of(int part, level_phase phase) const {
    int first = 0;
    for (int span = count; span > 1;) {
      span = (span + warp_size - 1) / warp_size;
      const int probe = first + lane_index() * span;
      const bool has_begun = probe < count && progress[probe].first_part[phase] <= part;
      first += (popcount(__ballot_sync(whole_warp, has_begun)) - 1) * span;
    }
    return first;
  }
};

CUSP_NAMESPACE_END
