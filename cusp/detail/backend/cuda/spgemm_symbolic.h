// The symbolic phase of SpGEMM on the GPU: first each row's count, then its sorted columns.
//
// Tiny rows are sorted. A warp takes each of the others, with a hash table of column words in
// shared memory. A row that overflows its table moves on to a larger one, and at last to a block
// with a bitmap, which needs no sort.
#pragma once

#include <cusp/detail/backend/cuda/column_words.h>
#include <cusp/detail/backend/cuda/spgemm_even.h>
#include <cusp/detail/backend/cuda/spgemm_tiny.h>

#include <array>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int table_sizes = 3, smallest_table = 256;
constexpr int bitmap_threads = 256, bitmap_window = 1 << 18;
constexpr int heavy_row_bits = 20;

// A fuller table takes too long to probe.
CUSP_HOST_DEVICE constexpr int most_keys(int slots) {
  return slots / 4 * 3;
}

struct row_census {
  unsigned long long listed[table_sizes + 1], left_out;
  // The terms of the heavy rows, by the bit width of a row's count of them.
  unsigned long long heavy_terms[64];
};

// One warp may have to take all the terms of a row. Expanding and sorting them is slower for each
// term but even, so it wins for a few heavy rows. Returns the most terms that the kernels should
// take.
inline std::int64_t cheapest_term_limit(const row_census& census) {
  constexpr double ns_per_term_in_one_warp = 3, ns_per_expanded_term = 0.4, ns_to_expand_any = 3e6;
  std::int64_t limit = INT64_MAX;
  double expanded = 0, least = INFINITY;
  for (int bits = 62; bits >= heavy_row_bits - 1; --bits) {
    if (census.heavy_terms[bits] == 0 && bits >= heavy_row_bits) continue;
    const double cost = std::ldexp(ns_per_term_in_one_warp, bits) +
                        (expanded == 0 ? 0 : ns_to_expand_any + ns_per_expanded_term * expanded);
    if (cost < least && expanded != 0) limit = (std::int64_t{1} << bits) - 1;
    least = smaller(least, cost);
    expanded += static_cast<double>(census.heavy_terms[bits]);
  }
  return limit;
}

template <class Left, class Right, class I>
struct pattern_work : product_operands<Left, Right> {
  using Index = product_index_t<Left, Right, I>;

  std::int64_t* offsets;  // The counts go here, and are summed before the columns are found.
  I* columns;             // Null in the pass that only counts.
  row_census* census;
  word_rows<Right> words;
};

// Takes the tiny rows, and while counting lists the others.
template <class Work, class Index>
__global__ __launch_bounds__(tiny_threads) void tiny_patterns(Work work, Index* list) {
  await_previous_kernel();
  const group_row<Index> own(work, work.columns == nullptr);
  const int member = lane_index() % tiny_lanes;
  int count = 0;
  if (__any_sync(whole_warp, own.kind == row_kind::tiny))
    count =
        own.sort(work.B, work.columns != nullptr, [](int, Index) { return 0; }, [](int, int) {});
  if (work.columns != nullptr) {
    for (int place = member; place < count; place += tiny_lanes)
      work.columns[work.offsets[own.row] + place] = own.column_at(place);
    return;
  }
  if (member == 0 && own.kind != row_kind::missing) work.offsets[own.row] = count;
  if (member == 0 && own.kind == row_kind::left_out) atomicAdd(&work.census->left_out, 1ULL);
  const bool lists = member == 0 && own.kind == row_kind::hashed;
  if (!__syncthreads_or(lists)) return;
  const std::size_t place = reserve_places<tiny_threads>(work.census->listed, lists ? 1 : 0);
  if (!lists) return;
  list[place] = own.row;
  if (bit_width(own.terms) >= heavy_row_bits)
    atomicAdd(work.census->heavy_terms + bit_width(own.terms), own.terms);
}

// The column words of one row, in shared memory. Numbers and bits are kept apart, to spread them
// over all the banks.
class word_table {
 public:
  static constexpr unsigned vacant = ~0U;

  __device__ word_table(unsigned* storage, int slots)
      : numbers_(storage), bits_(storage + slots), slot_bits_(bit_width(slots - 1)) {
    for (int slot = 4 * lane_index(); slot < slots; slot += 4 * warp_size) {
      *reinterpret_cast<uint4*>(numbers_ + slot) = {vacant, vacant, vacant, vacant};
      *reinterpret_cast<uint4*>(bits_ + slot) = {};
    }
    __syncwarp();
  }

  // Most words are known already, and loads find that out without queuing at their slot.
  __device__ bool surely_has(column_word word) const {
    const unsigned slot = hash_to_bits(word.number, slot_bits_);
    return numbers_[slot] == word.number && (word.bits & ~bits_[slot]) == 0;
  }

  // Returns the word's bits from before, which are 0 for only one caller. A slot must be vacant.
  __device__ unsigned add(column_word word) const {
    unsigned slot = hash_to_bits(word.number, slot_bits_);
    for (;; slot = (slot + 1) & bits_below(slot_bits_)) {
      const unsigned found = atomicCAS(numbers_ + slot, vacant, word.number);
      if (found == vacant || found == word.number) return atomicOr(bits_ + slot, word.bits);
    }
  }

  __device__ unsigned bits_of_word(unsigned number) const {
    unsigned slot = hash_to_bits(number, slot_bits_);
    while (numbers_[slot] != number) slot = (slot + 1) & bits_below(slot_bits_);
    return bits_[slot];
  }

 private:
  unsigned *numbers_, *bits_;
  int slot_bits_;
};

// Writes the columns of each lane's word after those of the lanes before it, and returns the end.
template <class I>
__device__ I* write_words(I* out, std::int64_t number, unsigned bits) {
  const int end = running_sum(__popc(bits));
  for (int at = end - __popc(bits); bits != 0; bits &= bits - 1)
    out[at++] = static_cast<I>(32 * number + countr_zero(bits));
  return out + from_lane(end, warp_size - 1);
}

// The shared words of a warp: its table, and while it finds columns a list of the table's keys.
CUSP_HOST_DEVICE constexpr int table_storage_words(int slots, bool finds_columns) {
  return (finds_columns ? 3 : 2) * slots;
}

// A row that overflows the table moves to `next_list`, and leaves -1 in its place.
template <class Work, class Index>
__global__ void hashed_patterns(Work work, int slots, Index* list, std::size_t rows,
                                Index* next_list, unsigned long long* next_size) {
  extern __shared__ uint4 table_storage[];
  await_previous_kernel();
  const std::size_t listed = thread_index() / warp_size;
  const Index row = listed < rows ? list[listed] : -1;
  if (row < 0) return;
  const bool finds_columns = work.columns != nullptr;
  unsigned* storage = reinterpret_cast<unsigned*>(table_storage) +
                      threadIdx.x / warp_size * table_storage_words(slots, finds_columns);
  unsigned* keys = storage + 2 * slots;
  const word_table table(storage, slots);
  int words = 0, columns = 0;
  for_each_word(work.A, row, work.words, {}, {}, [&](column_word word) {
    const bool is_known = word.bits == 0 || table.surely_has(word);
    if (__all_sync(whole_warp, is_known)) return true;
    __syncwarp();
    const unsigned before = is_known ? ~0U : table.add(word);
    __syncwarp();
    columns += __popc(word.bits & ~before);
    const unsigned news = __ballot_sync(whole_warp, before == 0);
    if (finds_columns && before == 0)
      keys[words + __popc(news & bits_below(lane_index()))] = word.number;
    words += __popc(news);
    return words <= most_keys(slots);
  });
  if (finds_columns) {
    warp_sort(keys, words);
    auto* out = work.columns + work.offsets[row];
    for (int i = lane_index(); i - lane_index() < words; i += warp_size) {
      const unsigned number = i < words ? keys[i] : 0;
      out = write_words(out, number, i < words ? table.bits_of_word(number) : 0);
    }
    return;
  }
  columns = group_sum(columns);
  if (lane_index() != 0) return;
  work.offsets[row] = columns;
  if (words <= most_keys(slots)) return;
  next_list[atomicAdd(next_size, 1ULL)] = row;
  list[listed] = -1;
}

// Each warp reads a stretch of the bitmap's words, so that its lanes write side by side.
template <class Work, class Index>
__global__ __launch_bounds__(bitmap_threads) void bitmap_patterns(Work work, const Index* list,
                                                                  int words) {
  constexpr int warps = bitmap_threads / warp_size;
  extern __shared__ unsigned bitmap[];
  __shared__ int warp_counts[warps];
  await_previous_kernel();
  const Index row = list[blockIdx.x];
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int first_word = warp * (words / warps) + lane_index();
  const int last_word = (warp + 1) * (words / warps);
  std::int64_t found = 0;
  for (unsigned base = 0; std::int64_t{32} * base < work.num_cols; base += words) {
    for (int w = first_word; w < last_word; w += warp_size) bitmap[w] = 0;
    __syncthreads();
    const word_window window{32 * words < work.num_cols, base, base + words - 1};
    for_each_word(work.A, row, work.words, window, {warp, warps}, [&](column_word word) {
      if (word.bits != 0) atomicOr(bitmap + (word.number - base), word.bits);
      return true;
    });
    __syncthreads();
    int count = 0;
    for (int w = first_word; w < last_word; w += warp_size) count += __popc(bitmap[w]);
    count = group_sum(count);
    if (lane_index() == 0) warp_counts[warp] = count;
    __syncthreads();
    std::int64_t before = found;
    for (int other = 0; other < warps; ++other) {
      found += warp_counts[other];
      before += other < warp ? warp_counts[other] : 0;
    }
    if (work.columns == nullptr) continue;
    auto* out = work.columns + work.offsets[row] + before;
    for (int w = first_word; w < last_word; w += warp_size)
      out = write_words(out, base + w, bitmap[w]);
  }
  if (work.columns == nullptr && threadIdx.x == 0) work.offsets[row] = found;
}

template <class Left, class Right, class I>
class symbolic_phase<cuda_context, Left, Right, I> {
  using Work = pattern_work<Left, Right, I>;
  using Index = typename Work::Index;

 public:
  symbolic_phase(const cuda_context& context, const Left& A, const Right& B, spgemm_facts& facts,
                 std::int64_t* offsets)
      : context_(context),
        census_(context, 1),
        even_{context, A, B},
        work_{{A, B, static_cast<std::int64_t>(facts.num_cols), facts.limits},
              offsets,
              nullptr,
              census_.data(),
              {B, nullptr, nullptr}} {
    if (even_.count(facts, range{offsets, A.num_rows + std::size_t{1}})) {
      even_facts_ = facts;
      return;
    }
    lists_[0] = {context, static_cast<std::size_t>(A.num_rows)};
    take_census();
    facts.limits.terms = work_.limits.terms = cheapest_term_limit(seen_);
    if (facts.limits.terms != INT64_MAX) take_census();
    facts.leaves_rows_out = seen_.left_out != 0;
    facts.hashed_rows = seen_.listed[0];
    if (facts.hashed_rows == 0) return;
    words_ = {context, work_.words};
    run_listed_rows();
  }

  void write_columns(I* columns, columns_wanted wanted) {
    if (even_facts_.even_shift != 0) {
      if (wanted == columns_wanted::all)
        even_.sum(even_facts_, work_.offsets, no_sums{}, store_column<I>{columns});
      return;
    }
    work_.columns = columns;
    if (wanted == columns_wanted::all) run_tiny_rows();
    run_listed_rows();
  }

 private:
  void take_census() {
    clear_bytes(context_, census_);
    run_tiny_rows();
    seen_ = fetch(context_, census_.data());
  }

  void run_tiny_rows() {
    launch(context_, {divide_up(work_.A.num_rows, tiny_rows_per_block), tiny_threads, start::early},
           tiny_patterns<Work, Index>, work_, lists_[0].data());
  }

  void run_listed_rows() {
    const bool finds_columns = work_.columns != nullptr;
    for (int stage = 0; stage <= table_sizes && seen_.listed[stage] != 0; ++stage) {
      const std::size_t rows = seen_.listed[stage];
      const int slots = smallest_table << 2 * stage;
      // A bitmap wins unless it has many more words to clear and search than the table.
      if (stage == table_sizes || (stage != 0 && work_.num_cols / 32 <= 8 * slots))
        return run_bitmaps(lists_[stage].data(), rows);
      if (!finds_columns) lists_[stage + 1] = {context_, rows};
      const int warps = 4 >> stage;
      launch(context_,
             {divide_up(rows, warps), warps * warp_size, start::early,
              sizeof(unsigned) * warps * table_storage_words(slots, finds_columns)},
             hashed_patterns<Work, Index>, work_, slots, lists_[stage].data(), rows,
             lists_[stage + 1].data(), census_.data()->listed + stage + 1);
      if (!finds_columns) seen_ = fetch(context_, census_.data());
    }
  }

  void run_bitmaps(const Index* list, std::size_t rows) {
    const std::size_t words =
        divide_up(smaller<std::int64_t>(work_.num_cols, bitmap_window), 32 * bitmap_threads) *
        bitmap_threads;
    launch(context_, {rows, bitmap_threads, start::early, words * sizeof(unsigned)},
           bitmap_patterns<Work, Index>, work_, list, static_cast<int>(words));
  }

  cuda_context context_;
  scratch<row_census, cuda_context> census_;
  even_product<Left, Right, I> even_;
  spgemm_facts even_facts_;
  Work work_;
  row_census seen_{};
  std::array<scratch<Index, cuda_context>, table_sizes + 1> lists_;  // The rows of each stage.
  column_words<Right> words_;
};

CUSP_NAMESPACE_END
