// Factors the fronts of one level of the tree together. A block finds a front's panel of pivots,
// and the tiles of all the fronts are then updated in one launch.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/direct_solver/detail/cuda/cublas_update.h>
#include <cusp/direct_solver/detail/cuda/team.h>
#include <cusp/direct_solver/detail/cuda/update.h>
#include <cusp/direct_solver/detail/job.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The launches in which a front has several parts.
enum level_phase : std::uint8_t { assembling, updating_candidates, updating_rest, level_phases };

constexpr int columns_per_warp = 4;
constexpr int wide_strip_bits = 9;  // They suit cuBLAS.

inline int strip_bits_on_gpu(const front_shape& shape) {
  return shape.below >= 1024 && shape.own >= 64 ? wide_strip_bits : 6;
}

inline int team_size_for(int order) {
  return warp_size * std::clamp(order / (2 * warp_size), 1, largest_team / warp_size);
}

template <class T>
struct front_progress {
  pivoting_state state;
  T* vectors;
  int first_part[level_phases];
};

template <class T>
struct level_view {
  front<T>* fronts;
  front_progress<T>* progress;  // It has one more element, for the ends of the parts.
  int count;

  __device__ int owner_of(int part, level_phase phase) const {
    return bisect(0, count, [&](int f) { return progress[f + 1].first_part[phase] <= part; });
  }
};

template <class T>
struct assemble_part {
  front_assembly<T> assemble;
  level_view<T> level;

  __device__ void operator()(std::size_t warp, lane_group lanes) const {
    const auto part = static_cast<int>(warp);
    const int f = level.owner_of(part, assembling);
    const int first = (part - level.progress[f].first_part[assembling]) * columns_per_warp;
    assemble(lanes, static_cast<int>(level.fronts - assemble.all.fronts) + f, first,
             smaller(first + columns_per_warp, level.fronts[f].order));
  }
};

template <class T>
__global__ __launch_bounds__(largest_team) void panel_kernel(level_view<T> level,
                                                             double threshold) {
  front_progress<T>& progress = level.progress[blockIdx.x];
  pivoting_state state = progress.state;
  front<T> F = level.fronts[blockIdx.x];
  const block_team<T> team;
  team.sync();
  if (state.is_done) {
    state.updates[0] = {};
  } else {
    panel_factorization<T, block_team<T>>(team, F, state, progress.vectors, threshold).run();
  }
  if (team.member != 0) return;
  progress.state = state;
  level.fronts[blockIdx.x] = F;
}

template <class T>
__global__ __launch_bounds__(tiled_update<T>::threads) void front_update_kernel(level_view<T> level,
                                                                                level_phase phase) {
  const auto block = static_cast<int>(blockIdx.x);
  const int f = level.owner_of(block, phase);
  const front<T> F = level.fronts[f];
  const front_progress<T>* const own = level.progress + f;
  const int first = own[0].first_part[phase];
  CUSP_DO_NOT_UNROLL
  for (int k = 0; k < (phase == updating_rest ? 1 : 2); ++k) {
    tiled_update<T>{F, phase == updating_rest ? F.schur_complement() : own->state.updates[k]}.run(
        block - first, own[1].first_part[phase] - first);
  }
}

template <class T>
class level_factorization {
 public:
  scratch<T, cuda_context> updates;  // The next level reads them.

  // `fronts` are the host's copies, which are sized. They get their memory and their results.
  level_factorization(const cuda_context& context, const factor_job<T, cuda_context>& job,
                      const cublas_update<T>& cublas, range<front<T>*> fronts, int first)
      : context_(context),
        job_(job),
        cublas_(cublas),
        fronts_(fronts),
        progress_(fronts.size() + 1) {
    lay_out_fronts();
    const auto sent = make_scratch<front_progress<T>>(context, progress_.size());
    level_ = {job.assemble.all.fronts + first, sent.data(), static_cast<int>(fronts.size())};
    context.transfer(level_.fronts, fronts.first, fronts.size() * sizeof(front<T>));
    context.transfer(sent.data(), progress_.data(), progress_.size() * sizeof(front_progress<T>));
    for_each_warp(context, progress_.back().first_part[assembling],
                  assemble_part<T>{job.assemble, level_});
    eliminate();
    if (is_singular) return;
    update(level_.count, updating_rest);
    for (const front<T>& F : fronts) {
      if (takes_cublas(F) && F.eliminated != 0) cublas(context, F);
    }
  }

  bool is_singular = false;

 private:
  bool takes_cublas(const front<T>& F) const { return cublas_ && F.strip_bits == wide_strip_bits; }

  void lay_out_fronts() {
    std::size_t kept = 0;
    std::size_t temporary = 0;
    for (const front<T>& F : fronts_) {
      kept += F.kept_bytes();
      temporary += F.update_elements() + std::size_t{2} * F.order;
    }
    char* next_kept = job_.storage.take(context_, kept);
    updates = {context_, temporary};
    if (cublas_) clear_bytes(context_, updates);
    T* next = updates.data();
    front_progress<T>* own = progress_.data();
    for (front<T>& F : fronts_) {
      F.factor = reinterpret_cast<T*>(std::exchange(next_kept, next_kept + F.kept_bytes()));
      F.update = next;
      own->vectors = next + F.update_elements();
      next = own->vectors + std::size_t{2} * F.order;
      const auto tiles = [&](int first, int last) {
        return tiled_update<T>{F, {0, F.candidates, first, last}}.tiles();
      };
      const std::size_t parts[] = {divide_up(F.order, columns_per_warp),
                                   smaller<std::size_t>(tiles(0, F.candidates), 1024),
                                   takes_cublas(F) ? 0 : tiles(F.candidates, F.order)};
      for (int phase = 0; phase < level_phases; ++phase)
        own[1].first_part[phase] = own[0].first_part[phase] + static_cast<int>(parts[phase]);
      team_size_ = larger(team_size_, team_size_for(F.order));
      ++own;
    }
  }

  void update(int count, level_phase phase) const {
    const auto blocks = static_cast<std::size_t>(progress_[count].first_part[phase]);
    if (blocks == 0) return;
    launch(context_, {blocks, tiled_update<T>::threads}, front_update_kernel<T>, level_, phase);
  }

  void take_panels(int count) const {
    launch(context_, {static_cast<std::size_t>(count), team_size_}, panel_kernel<T>, level_,
           job_.threshold);
    update(count, updating_candidates);
  }

  // The fronts with most pivots come first. One whose candidates fail may need more rounds.
  void eliminate() {
    for (int count = level_.count, done = 0;; done += block_team<T>::panel_width) {
      while (count != 0 && fronts_.first[count - 1].candidates <= done) --count;
      if (count == 0) break;
      take_panels(count);
    }
    for (;; take_panels(level_.count)) {
      context_.transfer(fronts_.first, level_.fronts, fronts_.size() * sizeof(front<T>));
      const auto is_whole = [](const front<T>& F) { return F.delayed() == 0; };
      if (std::all_of(fronts_.begin(), fronts_.end(), is_whole)) return;
      progress_ = fetch_all(context_, level_.progress, progress_.size());
      bool is_done = true;
      for (int f = 0; f < level_.count; ++f) {
        is_done &= progress_[f].state.is_done || is_whole(fronts_.first[f]);
        is_singular |= progress_[f].state.is_singular;
      }
      if (is_done || is_singular) return;
    }
  }

  const cuda_context& context_;
  const factor_job<T, cuda_context>& job_;
  const cublas_update<T>& cublas_;
  range<front<T>*> fronts_;
  std::vector<front_progress<T>> progress_;
  level_view<T> level_{};
  int team_size_ = warp_size;
};

CUSP_NAMESPACE_END
