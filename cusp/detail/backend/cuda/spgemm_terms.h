// Hands the terms of one row of a sparse product A B to a group of lanes, whatever the lengths of
// B's rows: the group takes `Lanes` entries of A at a time, and deals their terms out in order.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A row with at most this many entries of A, and as many terms or results, goes to 8 lanes.
constexpr int tiny_row = 64;
constexpr int tiny_lanes = 8;

// The columns [first, last]. Anything narrower than all of them needs B's rows sorted.
struct column_window {
  bool is_narrow = false;
  std::int64_t first = 0, last = 0;
};

// Which of the warps that share a row this is.
struct warp_share {
  int own = 0, count = 1;
};

// This group's bits of a ballot.
template <int Lanes>
__device__ unsigned group_ballot(bool holds) {
  return __ballot_sync(whole_warp, holds) >> (lane_index() & -Lanes) & whole_warp >> (32 - Lanes);
}

// The lane whose entry has the term `round + member`, given the running sums of the entries' terms.
template <int Lanes>
__device__ int owner_of_term(int end, int round, [[maybe_unused]] bool has_gaps) {
#if __CUDA_ARCH__ >= 800
  if (Lanes == warp_size && !has_gaps) {
    const auto ahead = static_cast<unsigned>(end - round - 1);
    const unsigned ends = __reduce_or_sync(whole_warp, ahead < warp_size ? 1U << ahead : 0);
    return __popc(__ballot_sync(whole_warp, end <= round)) +
           __popc(ends & bits_below(lane_index()));
  }
#endif
  int owner = 0;
  CUSP_UNROLL
  for (int gap = Lanes / 2; gap != 0; gap /= 2) {
    if (from_lane<Lanes>(end, owner + gap - 1) <= round + lane_index() % Lanes) owner += gap;
  }
  return owner;
}

// For A's entries [first, last), calls visit(is_term, hold(A's entry), load(B's entry)) in every
// lane of the warp at once, until that returns false. Each load is issued a round before its visit.
template <int Lanes, class Left, class Right, class Hold, class Load, class Visit>
__device__ void for_each_term(const Left& A, const Right& B, typename Left::index first,
                              typename Left::index last, column_window window, warp_share share,
                              Hold hold, Load load, Visit visit) {
  using Index = typename Right::index;
  const int member = lane_index() % Lanes;
  for (auto left = last - first; __any_sync(whole_warp, left > 0); left -= Lanes) {
    Index from = 0, to = 0;
    decltype(hold(first)) held{};
    if (member < left) {
      const auto k = last - left + member;
      const auto j = static_cast<Index>(element(A.columns, k));
      held = hold(k);
      from = B.row_at(j);
      to = B.row_at(j + 1);
      if (window.is_narrow) {
        const auto column = [&](Index m) { return static_cast<Index>(element(B.columns, m)); };
        from = bisect(from, to, [&](Index m) { return column(m) < window.first; });
        to = bisect(from, to, [&](Index m) { return column(m) <= window.last; });
      }
    }
    const int end = running_sum<Lanes>(static_cast<int>(to - from));
    const int terms = from_lane<Lanes>(end, Lanes - 1);
    const bool has_gaps = Lanes != warp_size || __any_sync(whole_warp, member < left && from == to);
    int round = share.own * Lanes, owner = 0;
    decltype(load(from)) coming{};
    const auto prefetch = [&] {
      if (Lanes == warp_size ? round >= terms : __all_sync(whole_warp, round >= terms))
        return false;
      owner = owner_of_term<Lanes>(end, round, has_gaps);
      const Index entry = round + member + from_lane<Lanes>(to - end, owner);
      if (round + member < terms) coming = load(entry);
      return true;
    };
    for (bool goes_on = prefetch(); goes_on;) {
      const bool is_term = round + member < terms;
      const auto of_a = from_lane<Lanes>(held, owner);
      const auto of_b = coming;
      round += share.count * Lanes;
      goes_on = prefetch();
      if (!visit(is_term, of_a, of_b)) return;
    }
  }
}

// Calls visit(is_term, column) for the columns of a row's terms, as for_each_term does for their
// values.
template <int Lanes, class Left, class Right, class Visit>
__device__ void for_each_term_column(const Left& A, const Right& B, typename Left::index first,
                                     typename Left::index last, column_window window,
                                     warp_share share, Visit visit) {
  for_each_term<Lanes>(
      A, B, first, last, window, share, [](auto) { return no_total{}; },
      [&](auto entry) { return element(B.columns, entry); },
      [&](bool is_term, no_total, auto column) { return visit(is_term, column); });
}

CUSP_NAMESPACE_END
