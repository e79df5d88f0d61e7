// Who owns which rows or columns, and how a rank numbers those that it knows.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/distributed/layout.h>

#include <algorithm>

CUSP_NAMESPACE_BEGIN_IN(detail)

using global_numbers = std::vector<std::size_t>;

inline void sort_and_drop_repeats(global_numbers& numbers) {
  if (!std::is_sorted(numbers.begin(), numbers.end())) std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

// Consecutive shares, in the order of the ranks.
class rank_shares {
 public:
  rank_shares() = default;

  rank_shares(mpi_ranks& ranks, std::size_t own) : rank_(ranks.rank()) {
    ranks.agree();
    for (const std::size_t count : ranks.gather(own)) starts_.push_back(starts_.back() + count);
  }

  std::size_t first() const { return starts_[rank_]; }
  std::size_t own() const { return starts_[rank_ + 1] - first(); }
  std::size_t total() const { return starts_.back(); }
  bool is_own(std::size_t number) const { return number - first() < own(); }
  bool operator==(const rank_shares& other) const { return starts_ == other.starts_; }

  // The ranks that own anything.
  std::size_t busy_ranks() const {
    std::size_t busy = 0;
    for (std::size_t r = 1; r < starts_.size(); ++r) busy += starts_[r] != starts_[r - 1] ? 1 : 0;
    return busy;
  }

  bool cuts_blocks_of(std::size_t size) const {
    return std::any_of(starts_.begin(), starts_.end(),
                       [&](std::size_t n) { return n % size != 0; });
  }

  std::size_t owner_of(std::size_t number) const {
    return std::upper_bound(starts_.begin(), starts_.end(), number) - starts_.begin() - 1;
  }

  // How many of the rising numbers each rank owns.
  std::vector<std::size_t> count_by_owner(const global_numbers& numbers) const {
    std::vector<std::size_t> counts;
    auto next = numbers.begin();
    for (std::size_t r = 1; r < starts_.size(); ++r) {
      const auto first = std::exchange(next, std::lower_bound(next, numbers.end(), starts_[r]));
      counts.push_back(static_cast<std::size_t>(next - first));
    }
    return counts;
  }

  // Equal shares of whole blocks on `count` ranks, which lie far apart to spread over the machines.
  rank_shares gathered_on(std::size_t count, std::size_t block_size) const {
    rank_shares fewer = *this;
    const std::size_t ranks = starts_.size() - 1;
    for (std::size_t r = 0; r <= ranks; ++r)
      fewer.starts_[r] = total() / block_size * divide_up(r * count, ranks) / count * block_size;
    return fewer;
  }

  rank_shares in_blocks_of(std::size_t size) const {
    rank_shares blocks = *this;
    for (std::size_t& start : blocks.starts_) start /= size;
    return blocks;
  }

  global_numbers own_numbers() const {
    global_numbers numbers(own());
    std::iota(numbers.begin(), numbers.end(), first());
    return numbers;
  }

 private:
  global_numbers starts_{0};
  std::size_t rank_ = 0;
};

// A rank's own numbers, between the *ghosts*, which are other ranks'. Local numbers keep the global
// order, so a row that is sorted in one is sorted in the other.
struct local_numbering {
  rank_shares shares;
  global_numbers ghosts;  // Rising.
  std::size_t below = 0;  // The ghosts that come before the own numbers.

  local_numbering() = default;

  // `known` may be in any order, repeat, and have own numbers in it. Whole blocks are taken.
  local_numbering(rank_shares given, global_numbers known, std::size_t block_size = 1)
      : shares(std::move(given)) {
    const auto is_own = [&](std::size_t number) { return shares.is_own(number); };
    known.erase(std::remove_if(known.begin(), known.end(), is_own), known.end());
    for (std::size_t& number : known) number /= block_size;
    sort_and_drop_repeats(known);
    for (const std::size_t block : known) {
      for (std::size_t i = 0; i < block_size; ++i) ghosts.push_back(block * block_size + i);
    }
    below = std::lower_bound(ghosts.begin(), ghosts.end(), shares.first()) - ghosts.begin();
  }

  local_numbering in_blocks_of(std::size_t size) const {
    global_numbers blocks;
    for (std::size_t g = 0; g < ghosts.size(); g += size) blocks.push_back(ghosts[g] / size);
    return {shares.in_blocks_of(size), std::move(blocks)};
  }

  std::size_t own() const { return shares.own(); }
  std::size_t size() const { return own() + ghosts.size(); }

  std::size_t global(std::size_t local) const {
    if (local < below) return ghosts[local];
    return local - below < own() ? shares.first() + local - below : ghosts[local - own()];
  }

  static constexpr std::size_t unknown = SIZE_MAX;

  std::size_t local(std::size_t global) const {
    if (shares.is_own(global)) return below + global - shares.first();
    const auto found = std::lower_bound(ghosts.begin(), ghosts.end(), global);
    if (found == ghosts.end() || *found != global) return unknown;
    const auto ghost = static_cast<std::size_t>(found - ghosts.begin());
    return ghost < below ? ghost : ghost + own();
  }
};

template <class T, class Context, class Array>
std::vector<T> fetch_all(const Context& context, const Array& array) {
  return fetch_all(context, scratch_copy<T>(context, array).data(), array.size());
}

CUSP_NAMESPACE_END
