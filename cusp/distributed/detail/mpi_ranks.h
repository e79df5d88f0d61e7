// The ranks of one call: their sums, their other collectives, and their failures.
//
// A rank that fails does not leave. It notes the exception and keeps to the pattern of messages
// until the next sum, which carries a flag and throws on all ranks. Every sum of a few numbers is
// the same MPI_Allreduce, so a rank that a user's exception took out of a nested call still meets
// the others.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/ranks.h>
#include <cusp/distributed/detail/shared_failure.h>
#include <cusp/distributed/detail/staging.h>

#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Totals whose + is that of the floats or doubles in them.
template <class Total>
constexpr bool adds_as_doubles = is_one_of<real_t<Total>, float, double>;
template <class A, class B>  // NOLINTNEXTLINE(misc-redundant-expression): A may be B.
inline constexpr bool adds_as_doubles<two_sums<A, B>> = adds_as_doubles<A> && adds_as_doubles<B>;

// Replaces each real number in a total by change(it).
template <class Total, class Change>
void change_reals(Total& total, Change& change) {
  if constexpr (std::is_floating_point_v<Total>) {
    total = static_cast<Total>(change(total));
  } else if constexpr (is_complex<Total>) {
    total.real(static_cast<real_t<Total>>(change(total.real())));
    total.imag(static_cast<real_t<Total>>(change(total.imag())));
  } else {
    change_reals(total.first, change);
    change_reals(total.second, change);
  }
}

// The sizes and places of one list for each rank, in bytes.
struct rank_lists {
  std::vector<int> bytes, starts;
  std::size_t total = 0;

  rank_lists() = default;
  rank_lists(const std::vector<std::size_t>& counts, std::size_t bytes_each) {
    for (const std::size_t count : counts) {
      starts.push_back(static_cast<int>(total * bytes_each));
      bytes.push_back(static_cast<int>(count * bytes_each));
      total += count;
    }
    if (!fits<int>(total * bytes_each))
      fail("cusp::distributed", total * bytes_each, " bytes are more than MPI moves in one call");
  }
};

class mpi_ranks {
 public:
  explicit mpi_ranks(MPI_Comm communicator) : communicator_(communicator) {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0)
      fail("cusp::distributed", "MPI is not running; call it between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL)
      fail("cusp::distributed", "the communicator is null, or an operand was never assigned to");
    check_mpi(MPI_Comm_rank(communicator, &rank_));
    check_mpi(MPI_Comm_size(communicator, &count_));
  }

  // Takes the ranks of the first distributed operand.
  template <class First, class... Others, std::enable_if_t<is_distributed<First>, int> = 0>
  explicit mpi_ranks(const First& first, const Others&...)
      : mpi_ranks(first.layout().communicator()) {
    first_row_ = first.layout().first();
  }

  template <class First, class... Others,
            std::enable_if_t<!is_distributed<First> && is_distributed<Others...>, int> = 0>
  explicit mpi_ranks(const First&, const Others&... others) : mpi_ranks(others...) {}

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int count() const { return count_; }

  // Does this rank's own work, and keeps its exception for the next sum.
  template <class Work>
  void attempt(Work work) {
    const std::size_t shared_before = last_shared().count;
    try {
      work();
    } catch (...) {
      if (last_shared().count != shared_before && has_same_ranks(last_shared().communicator)) throw;
      if (!failure_) failure_ = std::current_exception();
    }
  }

  // Attempts the work, and returns the sum of its results if no rank has failed.
  template <class Work>
  auto together(Work work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      attempt(work);
      agree();
    } else {
      decltype(work()) own{};
      attempt([&] { own = work(); });
      return sum(own);
    }
  }

  void agree() { sum(0.0); }

  template <class Total>
  Total sum(Total total) {
    if constexpr (adds_as_doubles<Total>) {
      double message[1 + 4] = {};
      static_assert(sizeof(Total) <= 4 * sizeof(double));
      add_up(&total, 1, message, std::size(message));
      return total;
    } else {
      agree();
      const std::vector<Total> totals = gather(total);
      return std::accumulate(totals.begin() + 1, totals.end(), totals[0]);
    }
  }

  // Replaces each of `count` values in the context's memory by its sum over the ranks.
  template <class Context, class V>
  void sum_each(const Context& context, V* values, std::size_t count) {
    std::vector<V> on_host(count);
    std::vector<double> message(1 + count * sizeof(V) / sizeof(real_t<V>));
    attempt([&] { context.transfer(on_host.data(), values, count * sizeof(V)); });
    add_up(on_host.data(), count, message.data(), message.size());
    attempt([&] { context.transfer(values, on_host.data(), count * sizeof(V)); });
  }

  // Runs a step on this rank's elements, and returns its total over all ranks if it has one.
  template <class Context, class Step, class... Operands>
  auto run_step(const Context& context, const Step& step, const Operands&... operands) {
    using Total = total_t<Step, typename decltype(operands.open())::value_type...>;
    if constexpr (is_summed<Total>) {
      return together([&] {
        Total* const slot = total_slots<Total>(context);
        for_each_element(context, store_total<Step, Total>{step, slot}, operands...);
        context.wait();
        return *slot;
      });
    } else {
      attempt([&] { for_each_element(context, step, operands...); });
    }
  }

  template <class T>
  std::vector<T> gather(const T& own) const {
    std::vector<T> all(count_);
    check_mpi(
        MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, communicator_));
    return all;
  }

  // `all` holds this rank's list in its place, and gets the others.
  void join_in_place(void* all, const rank_lists& lists) const {
    check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, lists.bytes.data(),
                             lists.starts.data(), MPI_BYTE, communicator_));
  }

  // Every rank's list, end to end.
  template <class List>
  List join(const List& own) {
    const auto counts = gather<std::size_t>(own.size());
    const rank_lists lists(counts, sizeof(value_t<List>));
    List all;
    together([&] { all.resize(lists.total); });
    std::copy(own.begin(), own.end(), all.begin() + lists.starts[rank_] / sizeof(value_t<List>));
    join_in_place(all.data(), lists);
    return all;
  }

  // Sends the next counts[r] elements to each rank r in turn. `counts` becomes what each has sent
  // here, and the result is those lists end to end.
  template <class T>
  std::vector<T> trade(const std::vector<T>& sent, std::vector<std::size_t>& counts) {
    const std::vector<std::size_t> own_counts = counts;
    check_mpi(MPI_Alltoall(own_counts.data(), sizeof(std::size_t), MPI_BYTE, counts.data(),
                           sizeof(std::size_t), MPI_BYTE, communicator_));
    rank_lists out, in;
    std::vector<T> received;
    together([&] {
      out = {own_counts, sizeof(T)};
      in = {counts, sizeof(T)};
      received.resize(in.total);
    });
    trade(sent.data(), out, received.data(), in);
    return received;
  }

  // The same, where each rank knows what it will get.
  void trade(const void* sent, const rank_lists& out, void* received, const rank_lists& in) const {
    check_mpi(MPI_Alltoallv(sent, out.bytes.data(), out.starts.data(), MPI_BYTE, received,
                            in.bytes.data(), in.starts.data(), MPI_BYTE, communicator_));
  }

  // Throws unless all ranks have the same value, which then decides what they do next.
  template <class T>
  void require_same(const char* function, const char* what, T own) {
    const std::vector<T> all = gather(own);
    together([&] {
      if (own < all[0] || all[0] < own)
        fail(function, what, " is ", own, ", but ", all[0], " on rank 0");
    });
  }

  template <class Layout>
  void require_own_layout(const char* function, const Layout& layout) const {
    if (!has_same_ranks(layout.communicator()))
      fail(function, "the operands belong to different communicators");
  }

  template <class Operand>
  void require_own(const char* function, const Operand& operand) const {
    if constexpr (is_distributed<Operand>) require_own_layout(function, operand.layout());
    if constexpr (has_format<Operand, distributed_array_format>) {
      if (operand.local.size() != operand.layout().local_size()) {
        fail(function, "an array's local part has ", operand.local.size(),
             " elements, but the array was made with ", operand.layout().local_size());
      }
    }
  }

 private:
  // The failures that this thread has thrown on all ranks, which need no second round.
  struct shared_failures {
    std::size_t count = 0;
    MPI_Comm communicator = MPI_COMM_NULL;
  };

  static shared_failures& last_shared() {
    thread_local shared_failures failures;
    return failures;
  }

  bool has_same_ranks(MPI_Comm other) const {
    if (other == communicator_ || other == MPI_COMM_NULL) return other == communicator_;
    int likeness = MPI_UNEQUAL;
    check_mpi(MPI_Comm_compare(communicator_, other, &likeness));
    return likeness == MPI_CONGRUENT;
  }

  template <class Total>
  void add_up(Total* totals, std::size_t count, double* message, std::size_t length) {
    double* next = message;
    *next++ = failure_ ? 1 : 0;
    auto pack = [&](double real) { return *next++ = real; };
    for (std::size_t k = 0; k < count; ++k) change_reals(totals[k], pack);
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, message, static_cast<int>(length), MPI_DOUBLE, MPI_SUM,
                            communicator_));
    if (message[0] != 0) {
      last_shared() = {last_shared().count + 1, communicator_};
      const std::string place =
          first_row_ == 0 ? "" : concatenate(", whose rows start at ", first_row_);
      throw_on_all(communicator_, rank_, concatenate("rank ", rank_, place),
                   std::exchange(failure_, nullptr));
    }
    next = message + 1;
    auto unpack = [&](double) { return *next++; };
    for (std::size_t k = 0; k < count; ++k) change_reals(totals[k], unpack);
  }

  MPI_Comm communicator_;
  int rank_ = 0, count_ = 1;
  std::size_t first_row_ = 0;
  std::exception_ptr failure_;
};

CUSP_NAMESPACE_END
