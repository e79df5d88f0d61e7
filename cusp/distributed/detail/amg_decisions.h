// Lets all ranks choose the same multigrid.
#pragma once

#include <cusp/distributed/detail/row_algebra.h>
#include <cusp/distributed/detail/user_rows.h>
#include <cusp/precond/amg/detail/decisions.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The mean of the ranks' statistics. B is one vector if `has_b`. It throws if a diagonal entry is
// zero.
template <class Context, class I, class V, class Space>
matrix_statistics sample_all_ranks(const char* function, const Context& context, mpi_ranks& ranks,
                                   const rank_rows<I, V, Space>& A, const array1d<V, Space>& B,
                                   bool has_b) {
  const auto [around, rows] = with_ghost_layers(context, ranks, A, 1, 1);
  if (const auto zero = sum_elements(context, invert_diagonal_entry_step<I, V>{rows_of(around)},
                                     reads(range{positions(0).first + rows.below, rows.own()}),
                                     writes(make_scratch<V>(context, rows.own()))))
    fail_zero_diagonal(function, zero.position - rows.below);
  const auto global = make_scratch<std::size_t>(context, rows.size());
  convert_columns<make_global_step>(context, rows, positions(rows.size()), global);
  const auto vector =
      has_b ? ghost_exchange(context, ranks, rows).with_ghosts(B, 1) : array1d<V, Space>();
  matrix_statistics own = sample_statistics(context, rows_of(around), raw_cbegin(vector),
                                            {rows.below, rows.own(), global.data()});
  own.rows = own.rows == 0 ? 0 : static_cast<double>(rows.own());
  own.scale(own.rows);
  matrix_statistics all = ranks.sum(own);
  all.scale(1 / larger(all.rows, 1.0));
  for (std::size_t size = 2; size <= largest_detected_block; ++size) {
    if (A.rows.cuts_blocks_of(size)) all.is_in_node[size] = 0;
  }
  return all;
}

// Those that decide which messages are sent.
inline void require_same_options(const char* function, mpi_ranks& ranks,
                                 const precond::amg_options& o, std::size_t rows_per_rank) {
  const std::pair<const char*, std::size_t> counts[] = {
      {"coarsening", static_cast<std::size_t>(o.coarsening)},
      {"smoother", static_cast<std::size_t>(o.smoother)},
      {"cycle", static_cast<std::size_t>(o.cycle)},
      {"sweeps", o.sweeps},
      {"block_size", o.block_size},
      {"aggressive_levels", o.aggressive_levels.value_or(0)},
      {"interpolation_entries", o.interpolation_entries},
      {"coarse_size", o.coarse_size},
      {"max_levels", o.max_levels},
      {"rows_per_rank", rows_per_rank}};
  ranks.agree();
  for (const auto& [option, count] : counts) ranks.require_same(function, option, count);
}

CUSP_NAMESPACE_END
