// A panel of pivots for each front of a level. Many blocks first try the columns as they stand, and
// test the threshold afterwards. One block then keeps the pivots before the first that has failed,
// and searches for the others as pivoting.h does.
#pragma once

#include <cusp/direct_solver/detail/cuda/level_view.h>
#include <cusp/direct_solver/detail/cuda/team.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int trial_threads = 128;

// The next columns of a front's window.
template <class T>
struct next_panel {
  front<T> F;
  T* spare;
  int first, width;

  __device__ next_panel(const front<T>& given, const front_progress<T>& progress)
      : F(given), spare(progress.spare), first(F.eliminated) {
    const int end = progress.state.window_end;
    const int left = (end == 0 ? smaller(int{gpu_window_width}, F.candidates) : end) - first;
    width = progress.state.is_done ? 0 : smaller(int{widest_panel}, left);
  }

  __device__ T* column(int side, int t) const { return F.column(side, first + t); }

  // It holds the new rows of the diagonal block, which all blocks read, and the old rows below.
  __device__ T* spare_column(int side, int t) const {
    return spare + std::size_t{1} * (side * width + t) * F.order;
  }
};

// Each block factors the diagonal block for itself, in shared memory. A thread then takes a row.
template <class T>
class panel_trial {
  using Real = real_t<T>;
  static constexpr int most = widest_panel, warps = trial_threads / warp_size;

  // Element k of a row of L is y_k * own + y_partner * beside, where y is that row of L D.
  struct inverse_pivot {
    T own, beside;
    int partner;
  };

 public:
  __device__ panel_trial(const next_panel<T>& panel, Real threshold, bool stores_pivots)
      : panel_(panel), F_(panel.F), threshold_(threshold), stores_pivots_(stores_pivots) {}

  // Returns the pivots that fail in this thread's row, which is counted through both sides.
  __device__ unsigned run(std::int64_t row) {
    load_block();
    for (int k = 0; k < panel_.width;) k += is_pair(k) ? take_two(k) : take_one(k);
    const int rows = F_.order - panel_.first;
    if (row < std::int64_t{rows} * F_.sides()) {
      const int side = row >= rows;
      solve_row(side, static_cast<int>(row - side * rows));
    }
    return failures_;
  }

 private:
  __device__ static T& block(int side, int i, int j) {
    __shared__ uninitialized_array<T, 2 * most * most> shared;
    return shared[(side * most + j) * most + i];
  }

  __device__ static inverse_pivot& inverse(int k) {
    __shared__ uninitialized_array<inverse_pivot, most> shared;
    return shared[k];
  }

  __device__ static int own_column(int m) {
    return static_cast<int>(threadIdx.x) / warp_size + m * warps;
  }

  __device__ void load_block() const {
    const int i = lane_index();
    for (int side = 0; side < F_.sides(); ++side) {
      T loaded[most / warps];
      CUSP_UNROLL
      for (int m = 0; m < most / warps; ++m) {
        const bool is_there = i >= own_column(m) && i < panel_.width;
        loaded[m] = is_there ? panel_.column(side, own_column(m))[panel_.first + i] : T{};
      }
      CUSP_UNROLL
      for (int m = 0; m < most / warps; ++m) block(side, i, own_column(m)) = loaded[m];
    }
    __syncthreads();
  }

  __device__ T diagonal(int k) const {
    return F_.kind == symmetry::hermitian ? T(real_part(block(0, k, k))) : block(0, k, k);
  }

  __device__ bool is_pair(int k) const {
    if (F_.sides() != 1 || k + 1 == panel_.width) return false;
    const Real own = magnitude(diagonal(k));
    const Real beside = magnitude(block(0, k + 1, k));
    if (!(own < Real(0.1) * beside && beside * beside > 4 * own)) return false;
    const bool is_regular = own * magnitude(diagonal(k + 1)) < beside * beside / 4;
    __syncthreads();
    return is_regular;
  }

  // The columns from `next` lose the terms of pivot column k, whose element of L this lane has.
  // Only the stores are conditional, so that the loads overlap.
  __device__ void update_block(int side, int k, int next, const T& l) const {
    const int i = lane_index();
    T updated[most / warps];
    CUSP_UNROLL
    for (int m = 0; m < most / warps; ++m) {
      const int j = own_column(m);
      updated[m] = block(side, i, j) - l * F_.mirror(block(F_.other(side), j, k));
    }
    CUSP_UNROLL
    for (int m = 0; m < most / warps; ++m) {
      if (own_column(m) >= next && i >= own_column(m)) block(side, i, own_column(m)) = updated[m];
    }
  }

  __device__ void record(int k, const pivot<T>& d, const inverse_pivot& inverted) const {
    inverse(k) = inverted;
    if (stores_pivots_) F_.pivots()[panel_.first + k] = d;
  }

  __device__ int take_one(int k) {
    const T d = diagonal(k);
    const T reciprocal = T(1) / d;
    for (int side = 0; side < F_.sides(); ++side)
      update_block(side, k, k + 1, block(side, lane_index(), k) * reciprocal);
    if (!is_finite(d) || !is_finite(reciprocal)) failures_ |= 1U << k;
    if (threadIdx.x == 0) record(k, {d, T{}, 0}, {reciprocal, T{}, 0});
    __syncthreads();
    return 1;
  }

  __device__ int take_two(int k) {
    const T first = diagonal(k);
    const T second = diagonal(k + 1);
    const T lower = block(0, k + 1, k);
    const T upper = F_.mirror(lower);
    const T reciprocal = T(1) / (first * second - lower * upper);
    const T w = block(0, lane_index(), k);
    const T v = block(0, lane_index(), k + 1);
    update_block(0, k, k + 2, (w * second - v * lower) * reciprocal);
    update_block(0, k + 1, k + 2, (v * first - w * upper) * reciprocal);
    if (!is_finite(lower) || !is_finite(reciprocal)) failures_ |= 1U << k;
    __syncthreads();
    if (threadIdx.x == 0) {
      record(k, {first, upper, 1}, {second * reciprocal, -lower * reciprocal, 1});
      record(k + 1, {second, lower, -1}, {first * reciprocal, -upper * reciprocal, -1});
      block(0, k + 1, k) = T{};
    }
    __syncthreads();
    return 2;
  }

  // These are the tests of panel_factorization, for one element.
  __device__ bool is_stable(int side, const inverse_pivot& d, const T& y, const T& l) const {
    const Real size = F_.sides() == 1 ? magnitude(y) * magnitude(l) : magnitude(y);
    const Real bound = side == 1 ? Real{most_growth} : F_.sides() == 1 && d.partner == 0 ? 4 : -1;
    return larger(int{threshold_ * magnitude(l) <= 1}, int{size <= bound}) != 0;
  }

  __device__ void solve_row(int side, int row) {
    const bool is_in_block = row < panel_.width;
    const int count = smaller(row, panel_.width);
    T* const own = panel_.column(side, 0) + panel_.first + row;
    T* const spare = panel_.spare_column(side, 0) + panel_.first + row;
    const std::size_t pitch = F_.order;
    T y[most + 1];
    CUSP_UNROLL
    for (int t = 0; t <= most; ++t) y[t] = t < most && t < count ? own[t * pitch] : T{};
    CUSP_UNROLL
    for (int t = 0; t < most; ++t) {
      if (t < count && !is_in_block) spare[t * pitch] = y[t];
    }
    T* const to = is_in_block ? spare : own;
    const T* const across = &block(F_.other(side), 0, 0);
    CUSP_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) break;
      const inverse_pivot d = inverse(k);
      const T beside = d.partner == 1 ? y[k + 1] : y[k - (k != 0)];
      const T l = d.partner == 1 && k + 1 == row ? T{} : y[k] * d.own + beside * d.beside;
      failures_ |= unsigned{!is_stable(side, d, y[k], l)} << (k - (d.partner == -1));
      to[k * pitch] = l;
      CUSP_UNROLL
      for (int t = k + 1; t < most; ++t) y[t] -= l * F_.mirror(across[k * most + t]);
    }
  }

  const next_panel<T>& panel_;
  const front<T>& F_;
  Real threshold_;
  bool stores_pivots_;
  unsigned failures_ = 0;
};

template <class T>
__global__ __launch_bounds__(trial_threads) void panel_trial_kernel(level_view<T> level,
                                                                    double threshold) {
  if (level.is_abandoned()) return;
  const int f = level.owner_of(static_cast<int>(blockIdx.x), trying_panel);
  front_progress<T>& progress = level.progress[f];
  const next_panel<T> panel(level.fronts[f], progress);
  const std::int64_t first_row =
      std::int64_t{trial_threads} * (blockIdx.x - progress.first_part[trying_panel]);
  const std::int64_t rows = std::int64_t{panel.F.order - panel.first} * panel.F.sides();
  if (panel.width == 0 || first_row >= rows) return;
  const unsigned failures = panel_trial<T>(panel, static_cast<real_t<T>>(threshold), first_row == 0)
                                .run(first_row + threadIdx.x);
  if (failures != 0) atomicOr(&progress.failures, failures);
}

// Keeps the first `passed` columns of a trial, and undoes the others.
template <class T>
__device__ void settle_trial(const block_team<T>& team, const next_panel<T>& panel, int passed) {
  const int end = panel.first + panel.width;
  for (int side = 0; side < panel.F.sides(); ++side) {
    const T* __restrict__ const from = panel.spare_column(side, 0);
    T* __restrict__ const to = panel.column(side, 0);
    const std::size_t pitch = panel.F.order;
    const int row = panel.first + lane_index();
    CUSP_UNROLL_BY_8
    for (int t = team.member / warp_size; t < passed; t += team.size / warp_size) {
      if (lane_index() > t && row < end) to[t * pitch + row] = from[t * pitch + row];
    }
    for (int i = end + team.member; i < panel.F.order; i += team.size) {
      for (int t = passed; t < panel.width; ++t) to[t * pitch + i] = from[t * pitch + i];
    }
  }
}

// With no delay, `planned` pivots are done by its end.
template <class T>
__global__ __launch_bounds__(largest_team) void panel_kernel(level_view<T> level, double threshold,
                                                             int planned) {
  front_progress<T>& progress = level.progress[blockIdx.x];
  pivoting_state state = progress.state;
  front<T> F = level.fronts[blockIdx.x];
  const next_panel<T> panel(F, progress);
  const int passed = smaller(panel.width, countr_zero(progress.failures));
  const block_team<T> team;
  if (__syncthreads_or(level.is_abandoned()) != 0) return;
  if (state.is_done) {
    state.updates[0] = {};
  } else {
    settle_trial(team, panel, passed);
    panel_factorization<T, block_team<T>>(team, F, state, progress.spare,
                                          static_cast<real_t<T>>(threshold))
        .run(passed);
  }
  if (team.member != 0) return;
  progress.state = state;
  progress.failures = 0;
  level.fronts[blockIdx.x] = F;
  if (F.eliminated < smaller(planned, F.candidates)) *level.has_left_plan = 1;
}

CUSP_NAMESPACE_END
