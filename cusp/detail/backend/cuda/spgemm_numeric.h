// The numeric phase of SpGEMM on the GPU: the values of a product whose pattern is known.
//
// A group of lanes holds a *stretch* of a row's columns and their sums in shared memory, and finds
// each term's place by bisection. Terms are added in the order of A's entries and then B's, so no
// atomic sum is needed. Eight lanes take a tiny row, and a warp each stretch of a longer one.
#pragma once

#include <cusp/detail/backend/cuda/spgemm_terms.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int stretch_threads = 128, stretch_bytes = 4608;

template <class Index>
struct stretch {
  Index row, first;
};

template <class I, class V>
struct right_entry {
  I column;
  V value;
};

template <class Left, class Right, class I, class Term, class Step>
struct value_work {
  using Index = work_index_t<const typename Left::index*, const typename Right::index*, const I*>;
  using Sum = typename Term::sum_type;
  static constexpr int longest_stretch = stretch_bytes / (sizeof(I) + sizeof(Sum));

  Left A;
  Right B;
  // Rows of A that are longer than longest_row are left to expand_and_sort.h.
  std::int64_t longest_row;
  const I *offsets, *columns;
  Term term;
  Step step;
  stretch<Index>* stretches;
  unsigned long long* count;
};

// The whole warp calls it; a group with nothing to do has no columns.
template <int Lanes, int Most, class Work, class Index>
__device__ void sum_stretch(const Work& work, stretch<Index> own, int count, bool is_whole_row) {
  using Sum = typename Work::Sum;
  using I = std::decay_t<decltype(*work.columns)>;
  // The padding starts each group in other shared-memory banks.
  constexpr int stride = Lanes == warp_size ? Most : Most + Lanes;
  __shared__ I all_columns[stretch_threads / Lanes * stride];
  __shared__ uninitialized_array<Sum, stretch_threads / Lanes * stride> all_sums;
  I* columns = all_columns + threadIdx.x / Lanes * stride;
  Sum* sums = all_sums.data() + threadIdx.x / Lanes * stride;
  const int member = lane_index() % Lanes;
  const auto first = work.A.row_at(own.row), last = count == 0 ? first : work.A.row_at(own.row + 1);
  for (int i = member; i < count; i += Lanes) {
    columns[i] = work.columns[own.first + i];
    sums[i] = Sum{};
  }
  __syncwarp();

  column_window window;
  if (!is_whole_row)
    window = {true, static_cast<Index>(columns[0]), static_cast<Index>(columns[count - 1])};
  const int top = 1 << (31 - __clz(count | 1));
  for_each_term<Lanes>(
      work.A, work.B, first, last, window, {}, [&](auto k) { return element(work.A.values, k); },
      [&](auto m) {
        return right_entry<I, typename decltype(work.B)::value_type>{
            static_cast<I>(element(work.B.columns, m)), element(work.B.values, m)};
      },
      [&](bool is_term, const auto& a, const auto& b) {
        int place = Most;
        Sum term{};
        if (is_term) {
          term = work.term(a, b.value);
          place = columns[count - top] <= b.column ? count - top : 0;
          for (int gap = top / 2; gap != 0; gap /= 2)
            place += columns[place + gap] <= b.column ? gap : 0;
        }
        // Lanes whose places rise cannot collide, so each such run adds in one turn.
        const int before = __shfl_up_sync(whole_warp, place, 1, Lanes);
        const unsigned falls = group_ballot<Lanes>(is_term && member != 0 && place <= before);
        int turn = is_term ? __popc(falls & (2 * bits_below(member) + 1)) : -1;
        do {
          if (turn == 0) sums[place] = sums[place] + term;
          __syncwarp();
        } while (__any_sync(whole_warp, --turn >= 0));
        return true;
      });
  for (int i = member; i < count; i += Lanes) work.step(own.first + i, columns[i], sums[i]);
}

// Takes the tiny rows, and lists the stretches of the others.
template <class Work>
__global__ __launch_bounds__(stretch_threads) void tiny_values(Work work) {
  using Index = typename Work::Index;
  await_previous_kernel();
  const bool exists = thread_index() / tiny_lanes < static_cast<std::size_t>(work.A.num_rows);
  const auto row = static_cast<Index>(exists ? thread_index() / tiny_lanes : 0);
  const Index length = work.A.row_at(row + 1) - work.A.row_at(row), first = work.offsets[row];
  const Index count = exists && length <= work.longest_row ? work.offsets[row + 1] - first : 0;
  const bool is_tiny = count <= tiny_row && length <= tiny_row;
  if (__any_sync(whole_warp, !is_tiny)) {
    const bool lists = !is_tiny && lane_index() % tiny_lanes == 0;
    const auto parts = static_cast<Index>(lists ? divide_up(count, Work::longest_stretch) : 0);
    const Index end = running_sum(parts);
    const auto before =
        from_lane(lane_index() == warp_size - 1 ? atomicAdd(work.count, end) : 0, warp_size - 1);
    for (Index part = 0; part < parts; ++part) {
      work.stretches[before + end - parts + part] = {row, first + part * Work::longest_stretch};
    }
    if (!__any_sync(whole_warp, is_tiny)) return;
  }
  sum_stretch<tiny_lanes, tiny_row>(work, stretch<Index>{row, first},
                                    is_tiny ? static_cast<int>(count) : 0, true);
}

template <class Work>
__global__ __launch_bounds__(stretch_threads) void stretch_values(Work work) {
  using Index = typename Work::Index;
  await_previous_kernel();
  if (thread_index() / warp_size >= *work.count) return;
  const auto own = work.stretches[thread_index() / warp_size];
  const Index first = work.offsets[own.row], last = work.offsets[own.row + 1];
  sum_stretch<warp_size, Work::longest_stretch>(
      work, own, static_cast<int>(smaller<Index>(Work::longest_stretch, last - own.first)),
      last - first <= Work::longest_stretch);
}

template <class Left, class Right, class I, class Term, class Step>
class numeric_phase<cuda_context, Left, Right, I, Term, Step> {
  using Work = value_work<Left, Right, I, Term, Step>;

 public:
  numeric_phase(const cuda_context& context, const Left& A, const Right& B, spgemm_extent extent,
                std::int64_t longest_row)
      : context_(context),
        A_(A),
        B_(B),
        longest_row_(longest_row),
        stretches_(context, A.num_rows + extent.entries / Work::longest_stretch),
        count_(context, 1) {}

  void operator()(const I* offsets, const I* columns, Term term, Step step) const {
    const Work work{A_,   B_,   longest_row_,      offsets,      columns,
                    term, step, stretches_.data(), count_.data()};
    fill_elements(context_, count_, 0);
    launch(context_, {divide_up(A_.num_rows, stretch_threads / tiny_lanes), stretch_threads},
           tiny_values<Work>, work);
    const std::size_t count = fetch(context_, count_.data());
    if (count == 0) return;
    launch(context_, {divide_up(count, stretch_threads / warp_size), stretch_threads},
           stretch_values<Work>, work);
  }

 private:
  cuda_context context_;
  Left A_;
  Right B_;
  std::int64_t longest_row_;
  scratch<stretch<typename Work::Index>, cuda_context> stretches_;
  scratch<unsigned long long, cuda_context> count_;
};

CUSP_NAMESPACE_END
