// The symbolic phase of SpGEMM on the GPU: first each row's count, then its sorted columns.
//
// Rows are binned by their terms. Eight lanes take a tiny row, with a hash table in shared memory;
// a warp takes a larger one; and a block takes the largest, with a bitmap that needs no sort. A row
// that overflows its table moves up a bin, so the bins need only guess well.
#pragma once

#include <cusp/detail/backend/cuda/group_sort.h>
#include <cusp/detail/backend/cuda/spgemm_terms.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum row_bin : std::uint8_t { small_table_bin, large_table_bin, bitmap_bin, listed_bins };

constexpr int tiny_table = 2 * tiny_row, small_table = 1024, large_table_bytes = 32768;
constexpr int bitmap_threads = 256, bitmap_window = 1 << 18;

// A fuller table takes too long to probe.
CUSP_HOST_DEVICE constexpr int most_keys(int slots) {
  return slots / 4 * 3;
}

struct bin_sizes {
  unsigned long long listed[listed_bins], left_out;
};

template <class Left, class Right, class I>
struct pattern_work {
  using Index = work_index_t<const typename Left::index*, const typename Right::index*, const I*>;

  Left A;
  Right B;
  // Rows of A that are longer than longest_row are left to expand_and_sort.h.
  std::int64_t num_cols, longest_row;
  std::int64_t* offsets;  // The counts go here, and are summed before the columns are found.
  I* columns;             // Null in the pass that only counts.
  Index* lists;
  bin_sizes* sizes;

  __device__ void list(row_bin bin, Index row) const {
    lists[static_cast<std::size_t>(bin) * A.num_rows + atomicAdd(&sizes->listed[bin], 1ULL)] = row;
  }
  __device__ Index listed(row_bin bin, std::size_t i) const {
    return lists[static_cast<std::size_t>(bin) * A.num_rows + i];
  }
  // Past a few windows, a bitmap is mostly zeros to clear and search.
  __device__ bool prefers_bitmap() const { return num_cols <= 4 * bitmap_window; }
};

// Returns whether the key is new. The table must have a free slot.
template <class Key>
__device__ bool insert_key(Key* table, int slot_bits, Key key) {
  for (unsigned slot = hash_to_bits(key, slot_bits);; slot = (slot + 1) & bits_below(slot_bits)) {
    const Key found = atomicCAS(table + slot, ~Key{}, key);
    if (found == ~Key{} || found == key) return found != key;
  }
}

// Returns the count of the row's columns, or one over `most` if it gave up. The whole warp calls
// it.
template <int Lanes, class Work, class Key, class Index>
__device__ int hash_row(const Work& work, Index row, bool is_wanted, Key* table, int slot_bits,
                        int most) {
  const int member = lane_index() % Lanes;
  for (int slot = member; slot < 1 << slot_bits; slot += Lanes) table[slot] = ~Key{};
  __syncwarp();
  const auto out =
      work.columns == nullptr || !is_wanted ? nullptr : work.columns + work.offsets[row];
  int count = 0;
  for_each_term_column<Lanes>(
      work.A, work.B, is_wanted ? work.A.row_at(row) : 0, is_wanted ? work.A.row_at(row + 1) : 0,
      {}, {}, [&](bool is_term, auto column) {
        const auto key = static_cast<Key>(column);
        // Most keys are there already, and a load finds those without queuing at their slot.
        const bool is_known = !is_term || table[hash_to_bits(key, slot_bits)] == key;
        __syncwarp();
        const bool is_new = !is_known && insert_key(table, slot_bits, key);
        __syncwarp();
        const unsigned news = group_ballot<Lanes>(is_new);
        if (is_new && out != nullptr) out[count + __popc(news & bits_below(member))] = key;
        count += __popc(news);
        return Lanes != warp_size || count <= most;
      });
  if (work.columns == nullptr) return count;
  __syncwarp();
  for (int i = member; i < count; i += Lanes) table[i] = static_cast<Key>(out[i]);
  group_sort<Lanes>(table, count);
  for (int i = member; i < count; i += Lanes) out[i] = table[i];
  return count;
}

template <class Work>
using table_key =
    std::conditional_t<sizeof(typename Work::Index) == 4, unsigned, unsigned long long>;

// Takes the tiny rows, and while counting puts the others in their bins.
template <class Work>
__global__ __launch_bounds__(element_threads) void tiny_patterns(Work work) {
  using Index = typename Work::Index;
  // The padding starts each group's table in other banks.
  __shared__ table_key<Work> tables[element_threads / tiny_lanes][tiny_table + tiny_lanes];
  await_previous_kernel();
  const int member = lane_index() % tiny_lanes;
  const bool exists = thread_index() / tiny_lanes < static_cast<std::size_t>(work.A.num_rows);
  const auto row = static_cast<Index>(exists ? thread_index() / tiny_lanes : 0);
  const Index first = work.A.row_at(row), length = work.A.row_at(row + 1) - first;

  // Of a longer row this is a sample, with each of B's rows counted up to a table's worth.
  int terms = 0;
  for (int k = member; k < smaller<Index>(length, tiny_row); k += tiny_lanes) {
    const auto j = static_cast<Index>(element(work.A.columns, first + k));
    const Index in_b = work.B.row_at(j + 1) - work.B.row_at(j);
    terms += in_b > small_table / 4 ? 1 << 20 : static_cast<int>(in_b);
  }
  terms = from_lane<tiny_lanes>(running_sum<tiny_lanes>(terms), tiny_lanes - 1);
  const bool is_left_out = length > work.longest_row;
  const bool is_tiny = exists && !is_left_out && length <= tiny_row && terms <= tiny_row;
  int count = 0;
  if (__any_sync(whole_warp, is_tiny)) {
    constexpr int table_bits = bit_width(tiny_table - 1);
    count = hash_row<tiny_lanes>(work, row, is_tiny, tables[threadIdx.x / tiny_lanes], table_bits,
                                 tiny_row);
  }
  if (!exists || member != 0 || work.columns != nullptr) return;
  work.offsets[row] = count;
  if (is_left_out) {
    atomicAdd(&work.sizes->left_out, 1ULL);
  } else if (!is_tiny && terms >= 1 << 20 && work.prefers_bitmap()) {
    work.list(bitmap_bin, row);
  } else if (!is_tiny) {
    work.list(small_table_bin, row);
  }
}

template <class Work>
__global__ void hashed_patterns(Work work, row_bin bin, std::size_t rows, int slots) {
  extern __shared__ uint4 table_storage[];
  await_previous_kernel();
  if (thread_index() / warp_size >= rows) return;
  const auto row = work.listed(bin, thread_index() / warp_size);
  auto* table = reinterpret_cast<table_key<Work>*>(table_storage) + threadIdx.x / warp_size * slots;
  const int most = most_keys(slots);
  if (work.columns != nullptr) {
    const std::int64_t count = work.offsets[row + 1] - work.offsets[row];
    if (count > most || count == 0) return;
    slots = smaller(slots, 4 * static_cast<int>(count));
  }
  const int count = hash_row<warp_size>(work, row, true, table, 31 - __clz(slots), most);
  if (lane_index() != 0 || work.columns != nullptr) return;
  work.offsets[row] = count;
  if (count <= most) return;
  work.list(bin == small_table_bin && !work.prefers_bitmap() ? large_table_bin : bitmap_bin, row);
}

// Each warp reads a stretch of the bitmap's words, so that its lanes write side by side.
template <class Work>
__global__ __launch_bounds__(bitmap_threads) void bitmap_patterns(Work work, int words) {
  constexpr int warps = bitmap_threads / warp_size;
  extern __shared__ unsigned bitmap[];
  __shared__ int warp_counts[warps];
  await_previous_kernel();
  const auto row = work.listed(bitmap_bin, blockIdx.x);
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int first_word = warp * (words / warps) + lane_index(),
            last_word = (warp + 1) * (words / warps);
  std::int64_t found = 0;
  for (std::int64_t base = 0; base < work.num_cols; base += 32 * words) {
    for (int w = first_word; w < last_word; w += warp_size) bitmap[w] = 0;
    __syncthreads();
    for_each_term_column<warp_size>(work.A, work.B, work.A.row_at(row), work.A.row_at(row + 1),
                                    {32 * words < work.num_cols, base, base + 32 * words - 1},
                                    {warp, warps}, [&](bool is_term, auto column) {
                                      if (!is_term) return true;
                                      const auto bit = static_cast<unsigned>(column - base);
                                      atomicOr(bitmap + bit / 32, 1U << bit % 32);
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
    for (int w = first_word; w < last_word; w += warp_size) {
      unsigned word = bitmap[w];
      const int end = running_sum(__popc(word));
      for (int at = end - __popc(word); word != 0; word &= word - 1) {
        out[at++] = base + 32 * w + countr_zero(word);
      }
      out += from_lane(end, warp_size - 1);
    }
  }
  if (work.columns == nullptr && threadIdx.x == 0) work.offsets[row] = found;
}

template <class Left, class Right, class I>
class symbolic_phase<cuda_context, Left, Right, I> {
  using Work = pattern_work<Left, Right, I>;

 public:
  symbolic_phase(const cuda_context& context, const Left& A, const Right& B, std::size_t num_cols,
                 std::int64_t longest_row, std::int64_t* offsets)
      : context_(context),
        lists_(context, std::size_t{listed_bins} * A.num_rows),
        sizes_(context, 1),
        work_{A,
              B,
              static_cast<std::int64_t>(num_cols),
              longest_row,
              offsets,
              nullptr,
              lists_.data(),
              sizes_.data()} {
    fill_elements(context, sizes_, {});
    run();
  }

  bool left_rows_out() const { return seen_.left_out != 0; }

  void write_columns(I* columns) {
    work_.columns = columns;
    run();
  }

 private:
  void run() {
    const auto fetch_counts = [&] {
      if (work_.columns == nullptr) seen_ = fetch(context_, sizes_.data());
    };
    launch(context_, {divide_up(work_.A.num_rows, element_threads / tiny_lanes), element_threads},
           tiny_patterns<Work>, work_);
    fetch_counts();
    for (const row_bin bin : {small_table_bin, large_table_bin}) {
      if (seen_.listed[bin] == 0) continue;
      constexpr std::size_t key_bytes = sizeof(table_key<Work>);
      const int slots = bin == small_table_bin ? small_table : large_table_bytes / key_bytes;
      const int warps = bin == small_table_bin ? 4 : 1;
      launch(context_,
             {divide_up(seen_.listed[bin], warps), warps * warp_size, start::early,
              key_bytes * warps * slots},
             hashed_patterns<Work>, work_, bin, seen_.listed[bin], slots);
      fetch_counts();
    }
    if (seen_.listed[bitmap_bin] == 0) return;
    const std::size_t words =
        divide_up(smaller<std::int64_t>(work_.num_cols, bitmap_window), 32 * bitmap_threads) *
        bitmap_threads;
    launch(context_,
           {seen_.listed[bitmap_bin], bitmap_threads, start::early, words * sizeof(unsigned)},
           bitmap_patterns<Work>, work_, static_cast<int>(words));
  }

  cuda_context context_;
  scratch<typename Work::Index, cuda_context> lists_;
  scratch<bin_sizes, cuda_context> sizes_;
  Work work_;
  bin_sizes seen_{};
};

CUSP_NAMESPACE_END
