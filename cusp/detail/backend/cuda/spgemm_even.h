// SpGEMM on the GPU for a product whose rows are *even*: none has many terms or columns. It takes
// those of long rows by short ones, as multigrid's are, and each phase is then one kernel.
//
// A group of lanes takes a row, with a hash table of its columns in shared memory. The lanes go
// along one row of B at a time, so they never meet at a sum, and terms are added in a fixed order.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct even_tuning {
  static constexpr int threads = 128, batch = 4;
  static constexpr int slots_per_lane = 32, most_columns_per_lane = 24;
  static constexpr int most_entries = 512, most_terms_per_lane = 1024;
  // The count of a row that is not even.
  static constexpr std::int64_t too_many = std::int64_t{1} << 20;
};

// The term of a product that only needs its pattern.
struct no_sums {
  using sum_type = no_total;
};

template <class I>
struct store_column {
  I* columns;
  __device__ void operator()(std::size_t k, I column, no_total) const { columns[k] = column; }
};

template <class Sum>
class column_table {
 public:
  static constexpr bool has_sums = is_summed<Sum>;
  static constexpr std::size_t slot_bytes = sizeof(unsigned) + (has_sums ? sizeof(Sum) : 0);

  // Each group of the block has `room` slots, and this one uses `slots`. Both are multiples of 4.
  __device__ column_table(uint4* storage, int room, int slots, int shift)
      : keys_(reinterpret_cast<unsigned*>(storage) + (threadIdx.x >> shift) * room),
        sums_(reinterpret_cast<Sum*>(storage + (blockDim.x >> shift) * room / 4) +
              (threadIdx.x >> shift) * room),
        slots_(slots),
        lanes_(1 << shift) {
    CUSP_DO_NOT_UNROLL
    for (int slot = 4 * member(); slot < slots; slot += 4 * lanes_)
      *reinterpret_cast<uint4*>(keys_ + slot) = {vacant, vacant, vacant, vacant};
    __syncwarp();
  }

  __device__ int member() const { return lane_index() & (lanes_ - 1); }

  // Returns 1 for a new column, and too_many if the table is full.
  __device__ int add(unsigned column, [[maybe_unused]] const Sum& term) const {
    int slot = static_cast<int>(__umulhi(hash_to_bits(column, 32), slots_));
    unsigned found = atomicCAS(keys_ + slot, vacant, column);
    CUSP_DO_NOT_UNROLL
    for (int probes = 1; found != vacant && found != column; ++probes) {
      if (probes == slots_) return even_tuning::too_many;
      slot = slot + 1 == slots_ ? 0 : slot + 1;
      found = atomicCAS(keys_ + slot, vacant, column);
    }
    if constexpr (has_sums) sums_[slot] = (found == vacant ? Sum{} : sums_[slot]) + term;
    return found == vacant ? 1 : 0;
  }

  // Calls store(place, column, sum), with places in the columns' order. The whole warp calls it.
  template <class Store>
  __device__ void for_each_column(Store store) const {
    const int count = pack();
    for (int own = member(); own < count; own += 2 * lanes_) {
      const int second = smaller(own + lanes_, count - 1);
      const unsigned columns[] = {keys_[own], keys_[second]};
      int places[2] = {};
      CUSP_DO_NOT_UNROLL
      for (int slot = 0; slot < count; slot += 4) {
        const uint4 others = *reinterpret_cast<const uint4*>(keys_ + slot);
        CUSP_UNROLL
        for (int k = 0; k < 2; ++k) {
          for (const unsigned other : {others.x, others.y, others.z, others.w})
            places[k] += (other - columns[k]) >> 31;
        }
      }
      store(places[0], columns[0], sum_at(own));
      if (own + lanes_ < count) store(places[1], columns[1], sum_at(second));
    }
  }

 private:
  static constexpr unsigned vacant = ~0U >> 1;  // Two keys' difference has the sign of their order.

  __device__ Sum sum_at(int slot) const { return has_sums ? sums_[slot] : Sum{}; }

  // Moves the columns to the first slots, and counts them.
  __device__ int pack() const {
    int count = 0;
    for (int slot = member(); __any_sync(whole_warp, slot < slots_); slot += lanes_) {
      const unsigned key = slot < slots_ ? keys_[slot] : vacant;
      const Sum sum = key != vacant ? sum_at(slot) : Sum{};
      if (key != vacant) keys_[slot] = vacant;
      const unsigned taken = group_ballot(key != vacant, lanes_);
      const int place = count + __popc(taken & bits_below(member()));
      __syncwarp();
      if (key != vacant) keys_[place] = key;
      if (has_sums && key != vacant) sums_[place] = sum;
      count += __popc(taken);
    }
    __syncwarp();
    return count;
  }

  unsigned* keys_;
  Sum* sums_;
  int slots_, lanes_;
};

// Adds the terms of A's entries [first, last) to the table, and returns the columns that this lane
// brought. If `Checks`, that is at least too_many in some lane of a warp with a row that is not
// even.
template <bool Checks, class Left, class Right, class Index, class Term, class Sum>
__device__ int add_row_terms(const Left& A, const Right& B, Index first, Index last, int lanes,
                             const Term& term, const column_table<Sum>& table) {
  constexpr int batch = even_tuning::batch;
  constexpr bool has_sums = is_summed<Sum>;
  constexpr auto too_many = static_cast<int>(even_tuning::too_many);
  const int member = table.member();
  int found = 0;
  int rounds = 0;
  for (auto left = static_cast<int>(last - first); __any_sync(whole_warp, left > 0);
       left -= lanes) {
    Index from = 0;
    int length = 0;
    typename Left::value_type value{};
    if (member < left) {
      const auto j = static_cast<Index>(element(A.columns, last - left + member));
      if constexpr (has_sums) value = element(A.values, last - left + member);
      from = B.row_at(j);
      length = static_cast<int>(smaller<Index>(B.row_at(j + 1) - from, too_many));
    }
    CUSP_DO_NOT_UNROLL
    for (int taken = 0; taken < lanes && __any_sync(whole_warp, taken < left); taken += batch) {
      Index starts[batch];
      int lengths[batch];
      typename Left::value_type factors[batch];
      int longest = 0;
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int owner = lane_index() - member + taken + k;
        starts[k] = from_lane(from, owner);
        lengths[k] = from_lane(length, owner);
        if constexpr (has_sums) factors[k] = from_lane(value, owner);
        longest = larger(longest, lengths[k]);
      }
      CUSP_DO_NOT_UNROLL
      for (int m = member; __any_sync(whole_warp, m < longest); m += lanes) {
        unsigned columns[batch] = {};
        typename Right::value_type values[batch] = {};
        CUSP_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (m >= lengths[k]) continue;
          columns[k] = static_cast<unsigned>(element(B.columns, starts[k] + m));
          if constexpr (has_sums) values[k] = element(B.values, starts[k] + m);
        }
        CUSP_UNROLL
        for (int k = 0; k < batch; ++k) {
          if constexpr (Checks) {  // Lanes with the same column would meet at its sum.
            const bool repeats = __shfl_up_sync(whole_warp, columns[k], 1) == columns[k];
            if (repeats && member != 0 && m < lengths[k]) found += too_many;
          }
          if constexpr (has_sums) {
            if (m < lengths[k]) table.add(columns[k], term(factors[k], values[k]));
            __syncwarp();
          } else if (m < lengths[k]) {
            found += table.add(columns[k], {});
          }
        }
        rounds += batch;
        if (Checks &&
            __any_sync(whole_warp, found >= too_many || rounds > even_tuning::most_terms_per_lane))
          return too_many;
      }
    }
  }
  __syncwarp();
  return found;
}

// counts[A.num_rows] starts at 0, and becomes too_many if a row is not even.
template <class Left, class Right, class Index>
__global__ __launch_bounds__(even_tuning::threads) void count_even_rows(Left A, Right B, int shift,
                                                                        std::int64_t* counts) {
  extern __shared__ uint4 table_storage[];
  await_previous_kernel(next_kernel::ours);
  const std::size_t row = thread_index() >> shift;
  const auto rows = static_cast<std::size_t>(A.num_rows);
  volatile std::int64_t& verdict = counts[rows];
  const Index first = A.row_at(smaller(row, rows));
  const Index last = A.row_at(smaller(row + 1, rows));
  const int slots = even_tuning::slots_per_lane << shift;
  const column_table<no_total> table(table_storage, slots, slots, shift);
  if (__any_sync(whole_warp, verdict != 0)) return;
  const bool is_long = last - first > even_tuning::most_entries;
  const int count = group_sum(
      add_row_terms<true>(A, B, first, is_long ? first : last, 1 << shift, no_sums{}, table),
      1 << shift);
  if (table.member() != 0 || row >= rows) return;
  counts[row] = count;
  if (is_long || count > even_tuning::most_columns_per_lane << shift)
    verdict = even_tuning::too_many;
}

template <class Left, class Right, class Index, class Offset, class I, class Term, class Step>
__global__ __launch_bounds__(even_tuning::threads) void sum_even_rows(next_kernel next, Left A,
                                                                      Right B, int shift, int room,
                                                                      const Offset* offsets,
                                                                      Term term, Step step) {
  using Sum = typename Term::sum_type;
  extern __shared__ uint4 table_storage[];
  await_previous_kernel(next);
  const auto rows = static_cast<std::size_t>(A.num_rows);
  const std::size_t row = smaller(thread_index() >> shift, rows);
  const std::size_t next_row = smaller(row + 1, rows);
  const auto first = static_cast<Index>(offsets[row]);
  const auto count = static_cast<int>(offsets[next_row] - first);
  const column_table<Sum> table(table_storage, room, smaller(room, (count + 2) / 2 * 4), shift);
  add_row_terms<false, Left, Right, Index>(A, B, A.row_at(row), A.row_at(next_row), 1 << shift,
                                           term, table);
  table.for_each_column([&](int place, unsigned column, const Sum& sum) {
    step(first + place, static_cast<I>(column), sum);
  });
}

// The kernels of one product.
template <class Left, class Right, class I>
struct even_product {
  using Index = product_index_t<Left, Right, I>;
  cuda_context context;
  Left A;
  Right B;

  // Stores each row's count, and the extent and the shift in `facts`, or returns false. `counts`
  // holds zeros.
  bool count(spgemm_facts& facts, range<std::int64_t*> counts) const {
    const double row_of_b = static_cast<double>(B.nnz) / B.num_rows;
    const double terms = row_of_b * A.nnz / A.num_rows;
    // With fewer terms it is quicker to sort them, and long rows of B pack well into words.
    const bool suits = terms >= 40 && terms <= 1000 && row_of_b <= 12 && A.nnz / A.num_rows >= 12;
    if (!suits || facts.limits.entries == 0) return false;
    const int shift = row_of_b > 6 || terms > 250 ? 3 : 2;
    launch(context, shape<no_total>(shift, even_tuning::slots_per_lane << shift),
           count_even_rows<Left, Right, Index>, A, B, shift, counts.first);
    const spgemm_extent extent = sum_elements(context, spgemm_extent{}, reads(counts));
    if (extent.longest_row >= even_tuning::too_many) {
      fill_elements(context, counts, 0);
      return false;
    }
    facts.extent = extent;
    facts.even_shift = shift;
    return true;
  }

  // Calls step(entry, column, sum) for each entry.
  template <class Offset, class Term, class Step>
  void sum(const spgemm_facts& facts, const Offset* offsets, Term term, Step step) const {
    const auto longest = static_cast<int>(facts.extent.longest_row);
    // An odd number of 16 bytes starts the groups' tables in different banks.
    const int room = 4 * ((longest + longest / 8 + 3) / 4 | 1);
    const auto kernel = sum_even_rows<Left, Right, Index, Offset, I, Term, Step>;
    launch(context, shape<typename Term::sum_type>(facts.even_shift, room), kernel, kernel_after(),
           A, B, facts.even_shift, room, offsets, term, step);
  }

 private:
  template <class Sum>
  grid shape(int shift, int room) const {
    constexpr std::size_t usual_shared_bytes = 48 << 10;
    const auto bytes = [&](int threads) {
      return (threads >> shift) * room * column_table<Sum>::slot_bytes;
    };
    int threads = even_tuning::threads;
    while (threads > warp_size && bytes(threads) > usual_shared_bytes) threads /= 2;
    return {divide_up(A.num_rows, threads >> shift), threads, start::early, bytes(threads)};
  }
};

CUSP_NAMESPACE_END
