// The team of one GPU block; front.h says what a team is, and cpu/team.h what its calls do.
#pragma once

#include <cusp/direct_solver/detail/cuda/level_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int largest_team = 512;

template <class T>
struct block_team {
  static constexpr int panel_width = widest_panel, window_width = gpu_window_width,
                       solve_width = warp_size;
  int member = static_cast<int>(threadIdx.x);
  int size = static_cast<int>(blockDim.x);

  __device__ static void sync() { __syncthreads(); }

  __device__ static T* multipliers() {
    __shared__ uninitialized_array<T, widest_panel + 1> shared;
    return &shared[0];
  }

  __device__ real_t<T> largest(const T* x, int first, int last, int skipped) const {
    real_t<T> most = 0;
    for (int i = first + member; i < last; i += size)
      most = larger(most, i == skipped ? 0 : magnitude(x[i]));
    return largest_of_all(most);
  }

  __device__ int least(int own) const { return -largest_of_all(-own); }

  __device__ void subtract_product(T* w, const T* X, std::size_t pitch, int rows, int columns,
                                   const T* y) const {
    for (int i = member; i < rows; i += size) {
      T sum{};
      CUSP_UNROLL_BY_8
      for (int t = 0; t < columns; ++t) sum += X[i + t * pitch] * y[t];
      w[i] -= sum;
    }
  }

  __device__ void subtract_dots(T* w, const T* X, std::size_t pitch, int rows, int columns,
                                const T* y) const {
    constexpr int batch = is_complex<T> ? 4 : 8;
    const int warps = size / warp_size;
    for (int first = member / warp_size; first < columns; first += batch * warps) {
      T sums[batch] = {};
      for (int i = lane_index(); i < rows; i += warp_size) {
        CUSP_UNROLL
        for (int m = 0; m < batch; ++m)
          sums[m] += X[i + smaller(first + m * warps, columns - 1) * pitch] * y[i];
      }
      T own{};
      CUSP_UNROLL
      for (int m = 0; m < batch; ++m) {
        const T sum = from_lane(group_sum(sums[m]), 0);
        if (lane_index() == m) own = sum;
      }
      const int t = first + lane_index() * warps;
      if (lane_index() < batch && t < columns) w[t] -= own;
    }
  }

  __device__ void solve_lower(T* w, const T* L, std::size_t pitch, int order) const {
    substitute(w, order, [&](int step) { return step; }, L + member, pitch);
  }

  __device__ void solve_upper(T* w, const T* L, std::size_t pitch, int order) const {
    substitute(w, order, [&](int step) { return order - 1 - step; }, L + member * pitch, 1);
  }

 private:
  template <class Number>
  __device__ Number largest_of_all(Number own) const {
    __shared__ Number of_warps[largest_team / warp_size];
    for (int gap = 1; gap < warp_size; gap *= 2)
      own = larger(own, __shfl_xor_sync(whole_warp, own, gap));
    sync();
    if (lane_index() == 0) of_warps[member / warp_size] = own;
    sync();
    for (int warp = 0; warp < size / warp_size; ++warp) own = larger(own, of_warps[warp]);
    return own;
  }

  // The first warp solves a triangle, with a lane for each unknown. `turn` is its own inverse.
  template <class Turn>
  __device__ void substitute(T* w, int order, Turn turn, const T* line, std::size_t stride) const {
    if (member >= warp_size) return;
    constexpr int batch = 8;
    const int own_step = member < order ? turn(member) : 0;
    T own = member < order ? w[member] : T{};
    for (int first = 0; first < order - 1; first += batch) {
      T factors[batch];
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k)
        factors[k] = first + k < own_step ? line[turn(first + k) * stride] : T{};
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const T known = from_lane(own, turn(first + k) & (warp_size - 1));
        if (first + k < own_step) own -= factors[k] * known;
      }
    }
    if (member < order) w[member] = own;
  }
};

CUSP_NAMESPACE_END
