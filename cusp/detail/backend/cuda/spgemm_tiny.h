// SpGEMM's *tiny* rows on the GPU: those of at most 64 terms. Eight lanes sort a row's terms by
// column in registers. That finds the columns and the values at once, and needs no table.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/cuda/group_sort.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int tiny_term_bits = 6, tiny_terms = 1 << tiny_term_bits;
constexpr int tiny_lanes = 8, tiny_threads = 128, tiny_rows_per_block = tiny_threads / tiny_lanes;

template <class Left, class Right>
struct product_operands {
  Left A;
  Right B;
  std::int64_t num_cols;
  row_limits limits;
};

enum class row_kind : std::uint8_t { missing, tiny, hashed, left_out };

// A group's array in shared memory. The padding starts each group in other banks.
template <class T>
struct alignas(16) tiny_array
    : uninitialized_array<T, tiny_terms + (sizeof(T) < 16 ? tiny_lanes : 0)> {};

// The row of A that this lane's group takes. If it is tiny, its terms are numbered in the order of
// A's entries and then B's; if not, the group has none to sort. The whole warp calls every member.
template <class Index>
class group_row {
 public:
  Index row = 0, first = 0, length = 0;
  std::int64_t terms = 0;
  row_kind kind = row_kind::missing;

  // The terms of a row that is not tiny are counted only if `counts_terms`, or if they have a
  // limit.
  template <class Left, class Right>
  __device__ group_row(const product_operands<Left, Right>& operands, bool counts_terms) {
    __shared__ tiny_array<std::uint8_t> all_entries[tiny_rows_per_block];
    __shared__ tiny_array<Index> all_shifts[tiny_rows_per_block];
    entries_ = all_entries[threadIdx.x / tiny_lanes].data();
    shifts_ = all_shifts[threadIdx.x / tiny_lanes].data();
    const auto& [A, B, num_cols, limits] = operands;
    const bool exists = thread_index() / tiny_lanes < static_cast<std::size_t>(A.num_rows);
    if (exists) {
      row = static_cast<Index>(thread_index() / tiny_lanes);
      first = A.row_at(row);
      length = A.row_at(row + 1) - first;
    }
    // A key holds a column and a term's number in 32 bits.
    const bool may_be_tiny = exists && length <= tiny_terms && length <= limits.entries &&
                             num_cols <= std::int64_t{1} << (32 - tiny_term_bits);
    number_terms(A, B, may_be_tiny ? static_cast<int>(length) : 0);
    if (may_be_tiny && count_ <= tiny_terms) {
      kind = row_kind::tiny;
    } else {
      count_ = 0;
    }
    const bool is_larger = exists && kind != row_kind::tiny;
    if ((counts_terms || limits.terms != INT64_MAX) && __any_sync(whole_warp, is_larger))
      count_terms(A, B, is_larger && length <= limits.entries ? static_cast<int>(length) : 0);
    if (is_larger) kind = limits.admit(length, terms) ? row_kind::hashed : row_kind::left_out;
  }

  // Sorts the terms by column, and calls keep(term, load(place in A's row, B's entry)) for each.
  // Returns the number of columns, which can be read afterwards if `lists_columns`.
  template <class Right, class Load, class Keep>
  __device__ int sort(const Right& B, bool lists_columns, Load load, Keep keep) const {
    if (__all_sync(whole_warp, count_ <= tiny_lanes)) return sort<1>(B, lists_columns, load, keep);
    if (__all_sync(whole_warp, count_ <= 4 * tiny_lanes))
      return sort<4>(B, lists_columns, load, keep);
    return sort<tiny_terms / tiny_lanes>(B, lists_columns, load, keep);
  }

  // After the sort, the column at a place in the row, and the sum of its terms.
  __device__ unsigned column_at(int place) const {
    return sorted_keys()[entries_[place]] >> tiny_term_bits;
  }

  template <class Sum>
  __device__ Sum sum_at(int place, const Sum* products) const {
    int p = entries_[place];
    const int last = entries_[place + 1];
    Sum sum = Sum{} + products[sorted_keys()[p] % tiny_terms];
    CUSP_DO_NOT_UNROLL
    while (++p < last) sum = sum + products[sorted_keys()[p] % tiny_terms];
    return sum;
  }

 private:
  __device__ static int member() { return lane_index() % tiny_lanes; }
  __device__ unsigned* sorted_keys() const { return reinterpret_cast<unsigned*>(shifts_); }

  // Gives up once there are too many.
  template <class Left, class Right>
  __device__ void number_terms(const Left& A, const Right& B, int entries) {
    int with_terms = 0;
    for (int k = member(); __any_sync(whole_warp, k < entries && count_ <= tiny_terms);
         k += tiny_lanes) {
      Index from = 0;
      int count = 0;
      if (k < entries) {
        const auto j = static_cast<Index>(element(A.columns, first + k));
        from = B.row_at(j);
        count = static_cast<int>(smaller<Index>(B.row_at(j + 1) - from, tiny_terms + 1));
      }
      const int end = count_ + running_sum<tiny_lanes>(count);
      const unsigned others = group_ballot(count != 0, tiny_lanes);
      if (count != 0 && end <= tiny_terms) {
        const int n = with_terms + __popc(others & bits_below(member()));
        shifts_[n] = from - (end - count);
        entries_[n] = static_cast<std::uint8_t>(k);
        starts_ |= std::uint64_t{1} << (end - count);
      }
      with_terms += __popc(others);
      count_ = from_lane<tiny_lanes>(end, tiny_lanes - 1);
    }
    CUSP_UNROLL
    for (int gap = 1; gap < tiny_lanes; gap *= 2)
      starts_ |= __shfl_xor_sync(whole_warp, starts_, gap);
    __syncwarp();
  }

  template <class Left, class Right>
  __device__ void count_terms(const Left& A, const Right& B, int entries) {
#pragma unroll 4
    for (int k = member(); k < entries; k += tiny_lanes) {
      const auto j = static_cast<Index>(element(A.columns, first + k));
      terms += B.row_at(j + 1) - B.row_at(j);
    }
    CUSP_UNROLL
    for (int gap = 1; gap < tiny_lanes; gap *= 2) terms += __shfl_xor_sync(whole_warp, terms, gap);
  }

  template <int Each, class Right, class Load, class Keep>
  __device__ int sort(const Right& B, bool lists_columns, Load load, Keep keep) const {
    struct alignas(Each == 1 ? 4 : 16) {
      unsigned at[Each];
    } keys;
    decltype(load(0, Index{})) loaded[Each];
    const unsigned starts[] = {static_cast<unsigned>(starts_),
                               static_cast<unsigned>(starts_ >> 32)};
    // Lanes with no term read the first entries, so that no branch comes between the loads.
    CUSP_UNROLL
    for (int k = 0, t = member(); k < Each; ++k, t += tiny_lanes) {
      const int half = k * tiny_lanes / 32;
      const int n = half * __popc(starts[0]) + __popc(starts[half] << (32 * half + 31 - t)) - 1;
      const Index entry = t < count_ ? shifts_[n] + t : 0;
      keys.at[k] = static_cast<unsigned>(element(B.columns, entry));
      loaded[k] = load(t < count_ ? entries_[n] : 0, entry);
    }
    CUSP_UNROLL
    for (int k = 0, t = member(); k < Each; ++k, t += tiny_lanes) {
      keys.at[k] = t < count_ ? keys.at[k] << tiny_term_bits | t : ~0U;
      if (t < count_) keep(t, loaded[k]);
    }
    sort_registers<tiny_lanes>(keys.at);

    unsigned before = __shfl_up_sync(whole_warp, keys.at[Each - 1], 1),
             firsts = member() == 0 ? 1 : 0;
    CUSP_UNROLL
    for (int k = 0; k < Each; ++k) {
      firsts |= (keys.at[k] ^ before) >= tiny_terms ? 1U << k : 0;
      before = keys.at[k];
    }
    firsts &= bits_below(larger(0, smaller(Each, count_ - member() * Each)));
    const int end = running_sum<tiny_lanes>(__popc(firsts));
    if (lists_columns) {
      __syncwarp();
      *reinterpret_cast<decltype(keys)*>(sorted_keys() + member() * Each) = keys;
      int place = end - __popc(firsts);
      CUSP_UNROLL
      for (int k = 0; k < Each; ++k) {
        if ((firsts >> k & 1) != 0)
          entries_[place++] = static_cast<std::uint8_t>(member() * Each + k);
      }
      if (member() == tiny_lanes - 1) entries_[end] = static_cast<std::uint8_t>(count_);
      __syncwarp();
    }
    return from_lane<tiny_lanes>(end, tiny_lanes - 1);
  }

  int count_ = 0;
  std::uint64_t starts_ = 0;  // Marks each entry's first term.
  // For each entry of A that has terms: its place in the row, and B's entry less the term's number.
  // After the sort they hold where each column's terms begin among the keys, and the keys.
  std::uint8_t* entries_;
  Index* shifts_;
};

CUSP_NAMESPACE_END
