// A rank's share of a matrix, and its product: the diagonal block while the ghosts travel, and then
// the *border* rows, which need them. An epilogue sees each row once, with its whole sum.
#pragma once

#include <cusp/distributed/detail/halo.h>
#include <cusp/distributed/detail/split_rows.h>
#include <cusp/optimize.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Epilogue, class Total, class V>
struct block_epilogue : store_total<Epilogue, Total> {
  const unsigned* is_border;  // A bit for each row; null if none is.
  V* partial;

  template <class Index>
  CUSP_HOST_DEVICE Total operator()(Index row, const V& sum) const {
    if (is_border != nullptr && (is_border[row / 32] >> row % 32 & 1) != 0) {
      partial[row] = sum;
      return Total{};
    }
    return call_step(static_cast<const Epilogue&>(*this), row, sum);
  }
};

template <class Epilogue, class Total, class I, class V>
struct border_epilogue : store_total<Epilogue, Total> {
  const I* rows;
  const V* partial;

  template <class Index>
  CUSP_HOST_DEVICE Total operator()(Index r, const V& sum) const {
    return call_step(static_cast<const Epilogue&>(*this), rows[r], partial[rows[r]] + sum);
  }
};

template <class I, class V, class Space>
struct matrix_parts {
  using Context = context_in<Space>;
  static constexpr const char* name = "cusp::distributed::csr_matrix";

  rank_rows<I, V, Space> rows;  // For set-ups.
  optimized_matrix<I, V, Space> block;
  border_rows<I, V, Space> border;
  array1d<unsigned, Space> is_border;
  std::shared_ptr<const halo<I, V, Context>> neighbours;

  // `known` is the halo of a matrix with the same pattern, or null.
  matrix_parts(const Context& context, mpi_ranks& ranks, rank_rows<I, V, Space> given,
               decltype(neighbours) known = nullptr)
      : rows(std::move(given)), border(context, rows), neighbours(std::move(known)) {
    const auto encode = [&](const auto& own) {
      optimized_access::encode_checked(context, own, block);
    };
    rows.columns.ghosts.empty() ? encode(rows.local) : encode(diagonal_block(context, rows));
    std::vector<unsigned> bits(border.rows.empty() ? 0 : divide_up(block.num_rows, 32));
    for (const I row : fetch_all<I>(context, border.rows)) bits[row / 32] |= 1U << row % 32;
    cusp::copy(policy_of(context), bits, is_border);
    if (neighbours) return;
    neighbours = std::make_shared<const halo<I, V, Context>>(
        context, ranks, halo<I, V, Context>::communicator_for(ranks), rows.columns.shares,
        rows.columns.ghosts);
  }

  // See distributed_access. A failure is left with `ranks` unless the step has a total.
  template <class Epilogue>
  auto multiply(const Context& context, mpi_ranks& ranks, const V* x, V* y,
                const Epilogue& epilogue) const {
    using Total = total_t<Epilogue, std::size_t, V>;
    const auto totalled = [&](int slot) {
      return store_total<Epilogue, Total>{
          epilogue, is_summed<Total> ? total_slots<Total>(context) + slot : nullptr};
    };
    const V* const ghosts = neighbours->exchange(context, ranks, x, [&] {
      optimized_access::multiply<V>(
          context, block, x,
          block_epilogue<Epilogue, Total, V>{totalled(0), raw_cbegin(is_border), y});
    });
    ranks.attempt([&] {
      if (border.rows.empty()) return;
      csr_spmv(context, used_arrays(name, border.entries), ghosts, times<V>{},
               border_epilogue<Epilogue, Total, I, V>{totalled(1), raw_cbegin(border.rows), y});
    });
    if constexpr (is_summed<Total>) {
      return ranks.together([&] {
        context.wait();
        const Total* const totals = total_slots<Total>(context);
        return border.rows.empty() ? totals[0] : totals[0] + totals[1];
      });
    }
  }
};

CUSP_NAMESPACE_END
