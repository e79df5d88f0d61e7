/// \file
/// Builds a distributed matrix from triplets, which may lie in other ranks' rows.
#pragma once

#include <cusp/assemble.h>
#include <cusp/distributed/csr_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Predicate>
struct is_not {
  Predicate holds;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const { return !holds(k); }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// Where each of a rank's triplets goes, so that new values need only be sent and summed. Any rank
/// may give triplets for any row, as a finite-element code does along its share's edge. Repeated
/// entries are summed in a fixed order, so the same shares give the same bits on every run.
/// \snippet distributed_elements.cpp assemble
template <class IndexType, class MemorySpace>
class assembly_plan {
  using context_type = detail::context_in<MemorySpace>;
  using wide_indices = cusp::array1d<std::int64_t, MemorySpace>;

 public:
  using memory_space = MemorySpace;  ///< Where the plan lives and works.

  /// A plan with no communicator, to be assigned to.
  assembly_plan() = default;

  /// Plans for the triplets of this rank, and waits for the stream.
  /// \param exec Where to run.
  /// \param row_layout The ranks' shares of the rows.
  /// \param column_layout Their shares of the columns. For a square matrix it is the same.
  /// \param rows Each triplet's global row, in the plan's memory. Its type may be wider than
  ///        IndexType.
  /// \param columns Each triplet's global column, likewise.
  /// \throws invalid_input_exception if their sizes differ, or an index is out of range.
  template <class Policy, class Rows, class Columns>
  assembly_plan(const any_policy<Policy>& exec, const distributed::layout& row_layout,
                const distributed::layout& column_layout, const Rows& rows, const Columns& columns)
      : rows_(row_layout), columns_(column_layout), triplets_(rows.size()) {
    using namespace detail;
    const auto context = context_for<assembly_plan, Rows, Columns>(name, exec);
    mpi_ranks ranks(rows_.communicator());
    ranks.together([&] {
      require_same_size(name, rows, columns);
      require_indices_below(name, context, "rows", rows, rows_.size());
      require_indices_below(name, context, "columns", columns, columns_.size());
      auto own_rows = scratch_copy<std::int64_t>(context, rows);
      route(context, ranks, own_rows);
      own_rows = at_owners<std::int64_t>(context, ranks, own_rows);
      for_each_element(context,
                       shift_index_step<std::int64_t>{-static_cast<std::int64_t>(rows_.first())},
                       reads(own_rows), writes(own_rows));
      local_ = {policy_of(context), rows_.local_size(), columns_.size(), own_rows,
                at_owners<std::int64_t>(context, ranks, columns)};
      context.wait();
    });
  }

  /// The constructor with no policy: it runs on the default stream.
  template <class Rows, class Columns>
  assembly_plan(const distributed::layout& row_layout, const distributed::layout& column_layout,
                const Rows& rows, const Columns& columns)
      : assembly_plan(MemorySpace{}, row_layout, column_layout, rows, columns) {}

  /// Replaces A by the matrix of these values, one for each of this rank's triplets.
  /// \throws invalid_input_exception if a rank's count of values is another. A is then as it was.
  template <class Policy, class Values, class V>
  void assemble(const any_policy<Policy>& exec, const Values& values,
                csr_matrix<IndexType, V, MemorySpace>& A) const {
    A = {exec, rows_.communicator(), summed<V>(exec, values), columns_};
  }

  /// The same for a matrix that this plan has assembled, whose plan of messages stays.
  template <class Policy, class Values, class V>
  void refill(const any_policy<Policy>& exec, const Values& values,
              csr_matrix<IndexType, V, MemorySpace>& A) const {
    A.update_values(exec, summed<V>(exec, values));
  }

  /// `assemble` with no policy: it runs on the default stream.
  template <class Values, class Matrix>
  void assemble(const Values& values, Matrix& A) const {
    assemble(MemorySpace{}, values, A);
  }

  /// `refill` with no policy: it runs on the default stream.
  template <class Values, class Matrix>
  void refill(const Values& values, Matrix& A) const {
    refill(MemorySpace{}, values, A);
  }

 private:
  static constexpr const char* name = "cusp::distributed::assembly_plan";

  // Lists the triplets that stay, and those that leave in the order of their owners.
  void route(const context_type& context, detail::mpi_ranks& ranks,
             const detail::scratch<std::int64_t, context_type>& rows) {
    using namespace detail;
    const rank_shares shares(ranks, rows_.local_size());
    const is_ghost_column<const std::int64_t*> leaves{rows.data(), shares.first(), shares.own()};
    const auto own = select_positions(context, rows.size(), is_not<decltype(leaves)>{leaves});
    resize_unfilled(staying_, own.size() - 1);
    copy_elements(context, prefix(own, staying_.size()), staying_);

    const auto found = select_positions(context, rows.size(), leaves);
    const auto others = prefix(found, found.size() - 1);
    const auto places = fetch_all<std::int64_t>(context, others);
    const auto their_rows = fetch_all<std::int64_t>(context, gathered(rows, others));
    std::vector<std::vector<std::int64_t>> by_owner(ranks.count());
    for (std::size_t k = 0; k < places.size(); ++k)
      by_owner[shares.owner_of(their_rows[k])].push_back(places[k]);
    std::vector<std::int64_t> in_order;
    for (const auto& list : by_owner) {
      in_order.insert(in_order.end(), list.begin(), list.end());
      leaving_counts_.push_back(list.size());
    }
    cusp::copy(policy_of(context), in_order, leaving_);
  }

  // The elements of the triplets in this rank's rows: its own, and then those that it is sent.
  template <class T, class Array>
  detail::scratch<T, context_type> at_owners(const context_type& context, detail::mpi_ranks& ranks,
                                             const Array& array) const {
    using namespace detail;
    const auto sent = fetch_all<T>(context, gathered(array, leaving_));
    auto counts = leaving_counts_;
    ranks.agree();
    const std::vector<T> received = ranks.trade(sent, counts);
    auto all = make_scratch<T>(context, staying_.size() + received.size());
    copy_elements(context, gathered(array, staying_), all);
    context.transfer(all.data() + staying_.size(), received.data(), received.size() * sizeof(T));
    return all;
  }

  template <class V, class Policy, class Values>
  cusp::csr_matrix<std::int64_t, V, MemorySpace> summed(const any_policy<Policy>& exec,
                                                        const Values& values) const {
    using namespace detail;
    const auto context = context_for<assembly_plan, Values>(name, exec);
    cusp::csr_matrix<std::int64_t, V, MemorySpace> rows;
    mpi_ranks ranks(rows_.communicator());
    ranks.together([&] {
      if (values.size() != triplets_)
        fail(name, "this rank has ", triplets_, " triplets but ", values.size(), " values");
      local_.assemble(policy_of(context), at_owners<V>(context, ranks, values), rows);
    });
    return rows;
  }

  distributed::layout rows_, columns_;
  std::size_t triplets_ = 0;
  wide_indices staying_, leaving_;
  std::vector<std::size_t> leaving_counts_;
  cusp::assembly_plan<std::int64_t, MemorySpace> local_;
};

/// Builds A from each rank's triplets once; see assembly_plan for the arguments.
template <class Policy, class Rows, class Columns, class Values, class I, class V, class Space>
void assemble(const any_policy<Policy>& exec, const layout& row_layout, const layout& column_layout,
              const Rows& rows, const Columns& columns, const Values& values,
              csr_matrix<I, V, Space>& A) {
  assembly_plan<I, Space>(exec, row_layout, column_layout, rows, columns).assemble(exec, values, A);
}

/// `assemble` with no policy: it runs on the default stream.
template <class Rows, class Columns, class Values, class I, class V, class Space>
void assemble(const layout& row_layout, const layout& column_layout, const Rows& rows,
              const Columns& columns, const Values& values, csr_matrix<I, V, Space>& A) {
  distributed::assemble(Space{}, row_layout, column_layout, rows, columns, values, A);
}

CUSP_NAMESPACE_END
