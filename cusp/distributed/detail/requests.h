// How a set-up gets other ranks' elements, through the host.
//
// A set-up runs inside mpi_ranks::together, and each of its exchanges begins with a sum. So a rank
// that throws meets the others at their next one, and all throw.
#pragma once

#include <cusp/detail/array/pending_array.h>
#include <cusp/detail/backend/ghosts.h>
#include <cusp/distributed/detail/shares.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Items of any type, so that one kernel serves.
struct gather_item {
  const std::size_t* places;
  const char* from;
  char* to;
  std::size_t bytes;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    std::memcpy(to + k * bytes, from + places[k] * bytes, bytes);
  }
};

// Tells the owners once which of their items this rank wants.
template <class Context>
struct item_requests {
  std::vector<std::size_t> wanted_counts, asked_counts;  // By rank.
  scratch<std::size_t, Context> asked;                   // Counted from this rank's first.

  // `wanted` rises.
  item_requests(const Context& context, mpi_ranks& ranks, const rank_shares& shares,
                const global_numbers& wanted)
      : wanted_counts(shares.count_by_owner(wanted)), asked_counts(wanted_counts) {
    ranks.agree();
    global_numbers numbers = ranks.trade(wanted, asked_counts);
    for (std::size_t& number : numbers) number -= shares.first();
    asked = send_all(context, numbers);
  }

  // Returns the wanted items. `own` has this rank's, of `bytes` each, in the context's memory.
  std::vector<char> fetch(const Context& context, mpi_ranks& ranks, const void* own,
                          std::size_t bytes) const {
    const auto packed = make_scratch<char>(context, asked.size() * bytes);
    for_each_index(context, asked.size(),
                   gather_item{asked.data(), static_cast<const char*>(own), packed.data(), bytes});
    std::vector<char> sent(packed.size());
    context.transfer(sent.data(), packed.data(), sent.size());
    const rank_lists out(asked_counts, bytes);
    const rank_lists in(wanted_counts, bytes);
    std::vector<char> received(in.total * bytes);
    ranks.agree();
    ranks.trade(sent.data(), out, received.data(), in);
    return received;
  }
};

// The ghosts of a numbering, as the coarsenings see them.
template <class Context>
class ghost_exchange final : public ghost_rows {
 public:
  ghost_exchange(const Context& context, mpi_ranks& ranks, const local_numbering& numbering)
      : context_(context),
        ranks_(ranks),
        size_(numbering.size()),
        requests_(context, ranks, numbering.shares, numbering.ghosts) {
    is_distributed = true;
    rank = ranks.rank();
    first_own = numbering.below;
    own_count = numbering.own();
    to_global = numbering.shares.first() - numbering.below;
  }

  double sum(double own) const override { return ranks_.sum(own); }

  // `own` has `width` elements for each own row. The result has those of the ghosts too.
  template <class Array>
  Array with_ghosts(const Array& own, std::size_t width) const {
    Array all;
    resize_unfilled(all, size_ * width);
    copy_elements(context_, own, range{raw_begin(all) + first_own * width, own.size()});
    refresh_bytes(raw_begin(all), width * sizeof(value_t<Array>));
    return all;
  }

 private:
  void refresh_bytes(void* array, std::size_t bytes) const override {
    char* const own = static_cast<char*>(array) + first_own * bytes;
    const std::vector<char> ghosts = requests_.fetch(context_, ranks_, own, bytes);
    const std::size_t before = first_own * bytes;
    context_.transfer(array, ghosts.data(), before);
    context_.transfer(own + own_count * bytes, ghosts.data() + before, ghosts.size() - before);
  }

  Context context_;
  mpi_ranks& ranks_;
  std::size_t size_;
  item_requests<Context> requests_;
};

// Sends each item to the rank that owner(item) names. They arrive by rank, each in its order.
template <class T, class Owner>
std::vector<T> send_to_owners(mpi_ranks& ranks, const std::vector<T>& items, Owner owner) {
  std::vector<std::size_t> counts(ranks.count()), next(counts.size());
  for (const T& item : items) ++counts[owner(item)];
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::size_t{0});
  std::vector<T> sorted(items.size());
  for (const T& item : items) sorted[next[owner(item)]++] = item;
  ranks.agree();
  return ranks.trade(sorted, counts);
}

// A copy of some elements of an array.
template <class Context, class Array>
Array part_of(const Context& context, const Array& array, std::size_t first, std::size_t count) {
  Array part;
  resize_unfilled(part, count);
  copy_elements(context, range{raw_cbegin(array) + first, count}, part);
  return part;
}

CUSP_NAMESPACE_END
