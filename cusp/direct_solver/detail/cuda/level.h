// Factors the fronts of one level of the tree together: each launch works on all of them.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/direct_solver/detail/cuda/cublas_update.h>
#include <cusp/direct_solver/detail/cuda/panel.h>
#include <cusp/direct_solver/detail/cuda/update.h>
#include <cusp/direct_solver/detail/job.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int wide_strip_bits = 9;  // They suit cuBLAS.

inline int strip_bits_on_gpu(const front_shape& shape) {
  return shape.below >= 2048 && shape.own >= 512 ? wide_strip_bits : 6;
}

inline int team_size_for(int order) {
  return warp_size * std::clamp(order / (2 * warp_size), 1, largest_team / warp_size);
}

CUSP_HOST_DEVICE inline int columns_per_warp(int order) {
  return order > 256 ? 1 : 4;
}

template <class T>
struct assemble_part {
  front_assembly<T> assemble;
  level_view<T> level;

  __device__ void operator()(std::size_t warp, lane_group) const {
    if (level.is_abandoned()) return;
    const auto part = static_cast<int>(warp);
    const int f = level.owner_of(part, assembling);
    const int order = level.fronts[f].order;
    const lane_group lanes(warp_size / columns_per_warp(order));
    const int j = (part - level.progress[f].first_part[assembling]) * columns_per_warp(order) +
                  lane_index() / lanes.size;
    if (j < order)
      assemble(lanes, static_cast<int>(level.fronts - assemble.all.fronts) + f, j, j + 1);
  }
};

template <class T>
class level_factorization {
 public:
  scratch<T, cuda_context> updates;  // The next level reads them.

  // `fronts` are the host's copies, which are sized. They get their memory and their results.
  level_factorization(const cuda_context& context, const factor_job<T, cuda_context>& job,
                      const cublas_update<T>& cublas, range<front<T>*> fronts, int first,
                      int* has_left_plan, bool trusts_plan)
      : context_(context),
        job_(job),
        cublas_(cublas),
        fronts_(fronts),
        progress_(fronts.size() + 1) {
    lay_out_fronts();
    const auto sent = make_scratch<front_progress<T>>(context, progress_.size());
    level_ = {job.assemble.all.fronts + first, sent.data(), static_cast<int>(fronts.size()),
              has_left_plan, trusts_plan};
    send(level_.fronts, fronts.first, fronts.size());
    send(sent.data(), progress_.data(), progress_.size());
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

  // It does not wait: CUDA has read pageable memory by the time that the call returns.
  template <class Element>
  void send(Element* to, const Element* from, std::size_t count) const {
    check_cuda(
        cudaMemcpyAsync(to, from, count * sizeof(Element), cudaMemcpyHostToDevice, context_.stream),
        "copying to the GPU");
  }

  void lay_out_fronts() {
    std::size_t kept = 0;
    std::size_t temporary = 0;
    for (const front<T>& F : fronts_) {
      kept += F.kept_bytes();
      temporary += F.update_elements() + std::size_t{1} * spare_columns(F) * F.order;
    }
    char* next_kept = job_.storage.take(context_, kept);
    updates = {context_, temporary};
    // cuBLAS also reads the unused elements above the diagonal.
    const auto is_wide = [&](const front<T>& F) { return takes_cublas(F); };
    if (std::any_of(fronts_.begin(), fronts_.end(), is_wide)) clear_bytes(context_, updates);
    T* next = updates.data();
    front_progress<T>* own = progress_.data();
    for (front<T>& F : fronts_) {
      F.factor = reinterpret_cast<T*>(std::exchange(next_kept, next_kept + F.kept_bytes()));
      F.update = next;
      own->spare = next + F.update_elements();
      next = own->spare + std::size_t{1} * spare_columns(F) * F.order;
      const auto tiles = [&](int first, int last) {
        return tiled_update<T>{F, {0, F.candidates, first, last}}.tiles();
      };
      const std::size_t parts[] = {divide_up(F.order, columns_per_warp(F.order)),
                                   divide_up(std::size_t{1} * F.sides() * F.order, trial_threads),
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

  void take_panels(int count, int planned) const {
    const auto blocks = static_cast<std::size_t>(progress_[count].first_part[trying_panel]);
    launch(context_, {blocks, trial_threads}, panel_trial_kernel<T>, level_, job_.threshold);
    launch(context_, {static_cast<std::size_t>(count), team_size_}, panel_kernel<T>, level_,
           job_.threshold, planned);
  }

  // The fronts with most pivots come first. One whose candidates fail may need more rounds.
  void eliminate() {
    int count = level_.count;
    const auto with_more_than = [&](int pivots) {
      while (count != 0 && fronts_.first[count - 1].candidates <= pivots) --count;
      return count;
    };
    for (int done = 0; with_more_than(done) != 0; done += widest_panel) {
      take_panels(with_more_than(done), done + widest_panel);
      update(with_more_than(level_.trusts_plan ? done + widest_panel : done), updating_candidates);
    }
    if (level_.trusts_plan) {
      for (front<T>& F : fronts_) F.eliminated = F.candidates;
      return;
    }
    for (;;) {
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
      take_panels(level_.count, 0);
      update(level_.count, updating_candidates);
    }
  }

  const cuda_context& context_;
  const factor_job<T, cuda_context>& job_;
  const cublas_update<T>& cublas_;
  range<front<T>*> fronts_;
  std::vector<front_progress<T>> progress_;
  level_view<T> level_{};
  int team_size_ = 128;
};

CUSP_NAMESPACE_END
