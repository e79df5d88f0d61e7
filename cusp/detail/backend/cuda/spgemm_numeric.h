// The numeric phase of SpGEMM on the GPU.
//
// Tiny rows are sorted. The columns of the others are known, and a group of lanes takes a *stretch*
// of them, with their sums and a table of their places in shared memory. The group goes along one
// row of B at a time, so its lanes never meet at a sum, and terms are added in a fixed order.
#pragma once

#include <cusp/detail/backend/cuda/dealt_runs.h>
#include <cusp/detail/backend/cuda/place_table.h>
#include <cusp/detail/backend/cuda/spgemm_even.h>
#include <cusp/detail/backend/cuda/spgemm_tiny.h>

#include <cuda/std/utility>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int stretch_threads = 128;
// Below this mean length of the rows of B, a warp deals out their terms and so spans several.
constexpr int fewest_terms_per_row = 20;

template <class Index>
struct stretch {
  Index row, first;
};

// What a kernel's groups can hold.
struct stretch_shape {
  int lanes, columns;

  CUSP_HOST_DEVICE int slots() const { return smaller(512, 2 << bit_width(columns - 1)); }
  template <class Sum>
  CUSP_HOST_DEVICE std::size_t shared_bytes() const {
    return sizeof(uint4) * (slots() / 2 + divide_up(columns * larger(sizeof(Sum), sizeof(unsigned)),
                                                    sizeof(uint4)));
  }
};

// Rows that meet only short rows of B go to narrow groups, and are listed from the front of one
// array. The stretches of the others get a warp each, and are listed from its back.
struct stretch_counts {
  unsigned long long narrow, wide;
};

template <class Left, class Right, class I, class Term, class Step>
struct value_work : product_operands<Left, Right> {
  using Index = product_index_t<Left, Right, I>;
  using Sum = typename Term::sum_type;

  const I *offsets, *columns;
  Term term;
  Step step;
};

template <class Work, class Index>
__device__ void sum_tiny_row(const Work& work, const group_row<Index>& own) {
  using Sum = typename Work::Sum;
  using I = std::decay_t<decltype(*work.columns)>;
  __shared__ tiny_array<Sum> all_products[tiny_rows_per_block];
  Sum* products = all_products[threadIdx.x / tiny_lanes].data();
  const auto first = static_cast<Index>(work.offsets[own.row]);
  const auto values_of_a = work.A.values + (own.length != 0 ? own.first : 0);
  const int count = own.sort(
      work.B, true,
      [&](int k, Index m) {
        return ::cuda::std::make_pair(element(values_of_a, k), element(work.B.values, m));
      },
      [&](int t, const auto& factors) { products[t] = work.term(factors.first, factors.second); });
  CUSP_DO_NOT_UNROLL
  for (int place = lane_index() % tiny_lanes; place < count; place += tiny_lanes)
    work.step(first + place, static_cast<I>(own.column_at(place)), own.sum_at(place, products));
}

// Takes the tiny rows, and lists the stretches of the others.
template <class Work, class Index>
__global__ __launch_bounds__(tiny_threads,
                             resident_blocks(sizeof(typename Work::Sum) > 8 ? 768 : 1280,
                                             tiny_threads))  //
    void tiny_values(Work work, stretch_shape narrow, stretch_shape wide,
                     range<stretch<Index>*> list, stretch_counts* counts) {
  constexpr int longest_narrow_row = 1024;
  await_previous_kernel();
  const group_row<Index> own(work, false);
  if (__any_sync(whole_warp, own.kind == row_kind::tiny)) sum_tiny_row(work, own);
  const bool lists = own.kind == row_kind::hashed && lane_index() % tiny_lanes == 0;
  if (list.size() == 0 || !__syncthreads_or(lists)) return;
  const auto first = static_cast<Index>(work.offsets[own.row]);
  const int count = lists ? static_cast<int>(work.offsets[own.row + 1] - first) : 0;
  const bool is_narrow = count != 0 && count <= narrow.columns && own.length <= longest_narrow_row;
  const std::size_t front = reserve_places<tiny_threads>(&counts->narrow, is_narrow ? 1 : 0);
  if (is_narrow) list.first[front] = {own.row, first};
  __syncthreads();
  const int parts = is_narrow ? 0 : (count + wide.columns - 1) / wide.columns;
  const std::size_t back = reserve_places<tiny_threads>(&counts->wide, parts);
  for (int part = 0; part < parts; ++part)
    list.first[list.size() - 1 - back - part] = {own.row, first + part * wide.columns};
}

// Adds each lane's term to the sum at its place, or nowhere if that is negative. Within a row of B
// the places rise, but for a repeated column, whose last lane adds for all. Rows add in turns.
template <bool SpansRows, class Sum>
__device__ void add_terms(Sum* sums, int place, Sum term, int lanes) {
  const int previous = __shfl_up_sync(whole_warp, place, 1);
  const bool follows = place >= 0 && (lane_index() & (lanes - 1)) != 0;
  int turn = SpansRows ? __popc(__ballot_sync(whole_warp, follows && place < previous)
                                << (warp_size - 1 - lane_index()))
                       : 0;
  if (const unsigned repeating = __ballot_sync(whole_warp, follows && place == previous)) {
    const int before = __clz(~repeating << (warp_size - 1 - lane_index()));
    CUSP_DO_NOT_UNROLL
    for (int gap = 1; __any_sync(whole_warp, gap <= before); gap *= 2) {
      const Sum earlier = from_lane(term, lane_index() - gap);
      if (gap <= before) term = earlier + term;
    }
    if ((repeating >> lane_index() & 2) != 0) place = -1;
  }
  do {
    if (turn == 0 && place >= 0) sums[place] = sums[place] + term;
    __syncwarp();
  } while (SpansRows && __any_sync(whole_warp, --turn >= 0));
}

// As add_rows_of_b, for a whole warp and rows too short to keep its lanes busy one at a time.
template <int Batch, class Work, class Index, class Value, class Sum>
__device__ void add_dealt_terms(const Work& work, const dealt_runs<Index>& runs, Value value,
                                const place_table& places, Sum* sums) {
  struct loaded {
    int column = -1;
    Value left{};
    typename decltype(work.B)::value_type right{};
  };
  runs.template for_each<Batch>(
      {},
      [&](bool is_term, int owner, Index m) {
        const Value factor = from_lane(value, owner);
        return is_term ? loaded{static_cast<int>(element(work.B.columns, m)), factor,
                                element(work.B.values, m)}
                       : loaded{};
      },
      [&](const loaded& own) {
        const bool is_term = own.column >= 0;
        add_terms<true>(sums, is_term ? places.place_of(own.column) : -1,
                        is_term ? work.term(own.left, own.right) : Sum{}, warp_size);
        return true;
      });
}

// Each lane brings one entry of A, with its value and B's entries [from, to).
template <int Batch, class Work, class Index, class Value, class Sum>
__device__ void add_rows_of_b(const Work& work, Index from, Index to, Value value, int lanes,
                              const place_table& places, Sum* sums) {
  const int member = lane_index() & (lanes - 1);
  unsigned waiting = group_ballot(from < to, lanes);
  Index end = 0;
  int left = 0;  // The entries of B before `end` that are still to be taken.
  Value factor{};
  while (__any_sync(whole_warp, waiting != 0 || left > 0)) {
    Value factors[Batch];
    typename decltype(work.B)::value_type values[Batch] = {};
    int columns[Batch];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k, left -= lanes) {
      const bool moves_on = left <= 0 && waiting != 0;
      if (__any_sync(whole_warp, moves_on)) {
        const int owner = lane_index() - member + __ffs(waiting) - 1;
        const Index next_end = from_lane(to, owner);
        const int next_left = from_lane(static_cast<int>(to - from), owner);
        const Value next_factor = from_lane(value, owner);
        if (moves_on) {
          end = next_end;
          left = next_left;
          factor = next_factor;
          waiting &= waiting - 1;
        }
      }
      factors[k] = factor;
      columns[k] = -1;
      if (member < left) {
        columns[k] = static_cast<int>(element(work.B.columns, end - left + member));
        values[k] = element(work.B.values, end - left + member);
      }
    }
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      const bool is_term = columns[k] >= 0;
      add_terms<false>(sums, is_term ? places.place_of(columns[k]) : -1,
                       is_term ? work.term(factors[k], values[k]) : Sum{}, lanes);
    }
  }
}

// Narrows [from, to) to the positions whose key is from `lowest` to `highest`. The two bisections
// run side by side, because each of their steps waits for memory.
template <class KeyAt, class Index>
__device__ void narrow_to(KeyAt key_at, Index lowest, Index highest, Index& from, Index& to) {
  if (from == to) return;
  Index width = to - from;
  for (to = from; width > 1; width -= width / 2) {
    const bool is_low = key_at(from + width / 2) < lowest,
               is_within = key_at(to + width / 2) <= highest;
    from += is_low ? width / 2 : 0;
    to += is_within ? width / 2 : 0;
  }
  from += key_at(from) < lowest ? 1 : 0;
  to += key_at(to) <= highest ? 1 : 0;
}

template <class Work, class Index>
__global__ __launch_bounds__(stretch_threads) void stretch_values(Work work, stretch_shape shape,
                                                                  const stretch<Index>* list,
                                                                  std::ptrdiff_t stride,
                                                                  std::size_t listed) {
  using Sum = typename Work::Sum;
  constexpr int batch = sizeof(Sum) > 8 ? 2 : 4;
  extern __shared__ uint4 table_storage[];
  await_previous_kernel();
  const int lanes = shape.lanes, member = lane_index() & (lanes - 1), shift = 31 - __clz(lanes);
  const std::size_t group = thread_index() >> shift;
  const stretch<Index> own = list[stride * static_cast<std::ptrdiff_t>(smaller(group, listed - 1))];
  const auto row_first = static_cast<Index>(work.offsets[own.row]);
  const auto row_last = static_cast<Index>(work.offsets[own.row + 1]);
  const int count =
      group < listed ? static_cast<int>(smaller<Index>(shape.columns, row_last - own.first)) : 0;
  const Index last = work.A.row_at(own.row + 1);
  const int length = count == 0 ? 0 : static_cast<int>(last - work.A.row_at(own.row));

  uint4* storage =
      table_storage + (threadIdx.x >> shift) * (shape.shared_bytes<Sum>() / sizeof(uint4));
  Sum* sums = reinterpret_cast<Sum*>(storage + shape.slots() / 2);
  // The columns pass through the sums' memory, so that their loads do not wait for the table.
  const auto* columns = work.columns + own.first;
  auto* staged = reinterpret_cast<unsigned*>(sums);
#pragma unroll 4
  for (int place = member; place < count; place += lanes)
    staged[place] = static_cast<unsigned>(columns[place]);
  const place_table places(storage, smaller(shape.slots(), 2 << bit_width(count)), staged, count,
                           lanes);
  for (int place = member; place < count; place += lanes) sums[place] = Sum{};
  __syncwarp();

  for (int left = length; __any_sync(whole_warp, left > 0); left -= lanes) {
    Index from = 0, to = 0;
    typename decltype(work.A)::value_type value{};
    if (member < left) {
      const auto j = static_cast<Index>(element(work.A.columns, last - left + member));
      value = element(work.A.values, last - left + member);
      from = work.B.row_at(j);
      to = work.B.row_at(j + 1);
      if (count != row_last - row_first) {
        const auto column = [&](Index m) { return static_cast<Index>(element(work.B.columns, m)); };
        const auto lowest = static_cast<Index>(columns[0]),
                   highest = static_cast<Index>(columns[count - 1]);
        narrow_to(column, lowest, highest, from, to);
      }
    }
    if (lanes == warp_size) {
      const dealt_runs<Index> runs(from, to);
      if (runs.total() < fewest_terms_per_row * __popc(__ballot_sync(whole_warp, from < to))) {
        add_dealt_terms<batch>(work, runs, value, places, sums);
        continue;
      }
    }
    add_rows_of_b<batch>(work, from, to, value, lanes, places, sums);
  }
  for (int place = member; place < count; place += lanes)
    work.step(own.first + place, columns[place], sums[place]);
}

template <class Left, class Right, class I, class Term, class Step>
class numeric_phase<cuda_context, Left, Right, I, Term, Step> {
  using Work = value_work<Left, Right, I, Term, Step>;
  using Index = typename Work::Index;
  using Sum = typename Work::Sum;

 public:
  numeric_phase(const cuda_context& context, const Left& A, const Right& B,
                const spgemm_facts& facts)
      : context_(context),
        operands_{A, B, static_cast<std::int64_t>(facts.num_cols), facts.limits},
        facts_(facts) {
    if (facts.hashed_rows == 0) return;
    const int most_columns = smaller<int>(384, 3072 / sizeof(Sum));
    const auto longest =
        static_cast<int>(std::clamp<std::size_t>(facts.extent.longest_row, 1, most_columns));
    wide_ = {warp_size, longest};
    // A narrow group suits B's mean row, and takes longer than a warp, so it needs many rows.
    constexpr std::size_t fewest_threads = 1 << 19;
    const int lanes = 4 << smaller(3, bit_width(B.nnz / B.num_rows / 5));
    if (lanes < warp_size && facts.hashed_rows * lanes >= fewest_threads)
      narrow_ = {lanes, smaller(longest, most_columns * lanes / 48)};
    list_ = {context, facts.hashed_rows + facts.extent.entries / most_columns};
    counts_ = {context, 1};
  }

  void operator()(const I* offsets, const I* columns, Term term, Step step) const {
    if (facts_.even_shift != 0) {
      return even_product<Left, Right, I>{context_, operands_.A, operands_.B}.sum(facts_, offsets,
                                                                                  term, step);
    }
    Work work{operands_, offsets, columns, term, step};
    if (list_.size() != 0) clear_bytes(context_, counts_);
    launch(context_, {divide_up(work.A.num_rows, tiny_rows_per_block), tiny_threads, start::early},
           tiny_values<Work, Index>, work, narrow_, wide_, {list_.data(), list_.size()},
           counts_.data());
    if (list_.size() == 0) return;
    const stretch_counts counts = fetch(context_, counts_.data());
    if (step.columns == columns) work.step.columns = nullptr;
    sum_stretches(work, wide_, list_.end() - 1, -1, counts.wide);
    sum_stretches(work, narrow_, list_.begin(), 1, counts.narrow);
  }

 private:
  void sum_stretches(const Work& work, stretch_shape shape, const stretch<Index>* list,
                     std::ptrdiff_t stride, std::size_t listed) const {
    if (listed == 0) return;
    const int groups = stretch_threads / shape.lanes;
    launch(context_,
           {divide_up(listed, groups), stretch_threads, start::early,
            groups * shape.shared_bytes<Sum>()},
           stretch_values<Work, Index>, work, shape, list, stride, listed);
  }

  cuda_context context_;
  product_operands<Left, Right> operands_;
  spgemm_facts facts_;
  stretch_shape narrow_{}, wide_{};
  scratch<stretch<Index>, cuda_context> list_;
  scratch<stretch_counts, cuda_context> counts_;
};

CUSP_NAMESPACE_END
