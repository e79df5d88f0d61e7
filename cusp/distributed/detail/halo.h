// The exchange of *ghosts*: the elements of x that a rank's rows need and other ranks own.
#pragma once

#include <cusp/distributed/detail/shares.h>

#include <memory>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A communicator of the same ranks, so that our messages never meet the program's.
class private_communicator {
 public:
  explicit private_communicator(MPI_Comm given) { check_mpi(MPI_Comm_dup(given, &own_)); }
  private_communicator(const private_communicator&) = delete;
  private_communicator& operator=(const private_communicator&) = delete;

  ~private_communicator() {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) MPI_Comm_free(&own_);
  }

  MPI_Comm get() const { return own_; }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
};

template <class I, class V, class Context>
class halo {
  static constexpr bool on_gpu = !std::is_same_v<Context, cpu_context>;

 public:
  using shared_communicator = std::shared_ptr<const private_communicator>;

  static shared_communicator communicator_for(mpi_ranks& ranks) {
    ranks.agree();
    return std::make_shared<const private_communicator>(ranks.communicator());
  }

  // `ghosts` are global numbers, rising. Halos that share a communicator exchange one at a time.
  halo(const Context& context, mpi_ranks& ranks, shared_communicator communicator,
       const rank_shares& shares, const global_numbers& ghosts)
      : communicator_(std::move(communicator)) {
    const std::vector<std::size_t> counts = shares.count_by_owner(ghosts);
    sent_counts_ = counts;
    ranks.agree();
    const std::vector<std::size_t> wanted = ranks.trade(ghosts, sent_counts_);
    ranks.together([&] {
      incoming_ = messages_of(counts);
      outgoing_ = messages_of(sent_counts_);
      requests_.resize(incoming_.size() + outgoing_.size());
      std::vector<I> rows(wanted.size());
      for (std::size_t k = 0; k < rows.size(); ++k)
        rows[k] = static_cast<I>(wanted[k] - shares.first());
      sent_rows_ = {persistent(context), rows.size()};
      context.transfer(sent_rows_.data(), rows.data(), rows.size() * sizeof(I));
      const bool is_staged = on_gpu && !distributed::is_cuda_aware();
      sent_ = {is_staged ? pinned(context) : persistent(context), rows.size()};
      staged_ = {pinned(context), is_staged ? ghosts.size() : 0};
      ghosts_ = {persistent(context), ghosts.size()};
    });
  }

  // Brings the ghosts of x while meanwhile() works, and returns them in the context's memory.
  template <class Work>
  const V* exchange(const Context& context, mpi_ranks& ranks, const V* x, Work meanwhile) const {
    if (requests_.empty()) {
      ranks.attempt(meanwhile);
      return nullptr;
    }
    ranks.attempt([&] {
      copy_elements(context, gathered(range{x, 0}, sent_rows_), sent_);
      packed_.set(context);
      // The GPU only queues the work. The wait also shows that the last ghosts are done with.
      if (on_gpu) {
        meanwhile();
        packed_.wait();
      }
    });
    MPI_Request* request = requests_.data();
    V* const received = staged_.size() != 0 ? staged_.data() : ghosts_.data();
    for (const message& m : incoming_) {
      check_mpi(MPI_Irecv(received + m.first, m.bytes, MPI_BYTE, m.rank, 0, communicator_->get(),
                          request++));
    }
    for (const message& m : outgoing_) {
      check_mpi(MPI_Isend(sent_.data() + m.first, m.bytes, MPI_BYTE, m.rank, 0,
                          communicator_->get(), request++));
    }
    if (!on_gpu) ranks.attempt(meanwhile);
    check_mpi(
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    if (staged_.size() != 0) {
      ranks.attempt(
          [&] { copy_in_order(context, ghosts_.data(), received, staged_.size() * sizeof(V)); });
    }
    return ghosts_.data();
  }

  // The exchange of a set-up, on the host: takes a value for each of sent_rows(), and returns one
  // for each ghost.
  template <class T>
  std::vector<T> exchange_on_host(mpi_ranks& ranks, const std::vector<T>& sent) const {
    auto counts = sent_counts_;
    return ranks.trade(sent, counts);
  }

  const shared_communicator& communicator() const { return communicator_; }
  const plan_array<I, Context>& sent_rows() const { return sent_rows_; }
  std::size_t ghost_count() const { return ghosts_.size(); }
  std::size_t neighbour_count() const { return incoming_.size(); }

 private:
  struct message {
    int rank, bytes;
    std::size_t first;
  };

  static std::vector<message> messages_of(const std::vector<std::size_t>& counts) {
    const rank_lists lists(counts, sizeof(V));
    std::vector<message> messages;
    for (std::size_t r = 0; r < counts.size(); ++r) {
      if (counts[r] != 0)
        messages.push_back({static_cast<int>(r), lists.bytes[r], lists.starts[r] / sizeof(V)});
    }
    return messages;
  }

  shared_communicator communicator_;
  std::vector<std::size_t> sent_counts_;
  std::vector<message> incoming_, outgoing_;
  mutable std::vector<MPI_Request> requests_;
  plan_array<I, Context> sent_rows_;
  plan_array<V, Context> sent_, staged_, ghosts_;
  queue_mark<Context> packed_;
};

CUSP_NAMESPACE_END
