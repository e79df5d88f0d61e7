// Runs the coarsening of one device on a rank's rows and the nearest ghost rows, and keeps what it
// makes for the own rows. The ranks agree on a C/F splitting round by round, so it is the one that
// one device finds, but for the CPU's greedy start on convection.
#pragma once

#include <cusp/distributed/detail/row_algebra.h>
#include <cusp/precond/amg/detail/coarsening/chosen.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct count_coarse_step {
  template <class I>
  CUSP_HOST_DEVICE std::size_t operator()(I number) const {
    return number >= 0 ? 1 : 0;
  }
};

struct global_coarse_step {
  std::size_t to_global;
  template <class I>
  CUSP_HOST_DEVICE void operator()(I number, std::size_t& global) const {
    global = number >= 0 ? number + to_global : SIZE_MAX;
  }
};

// What a set-up leaves for its updates.
template <class I, class V, class Space>
struct distributed_choices {
  struct level {
    local_numbering coarse;        // The coarse unknowns that this rank's transfers know.
    csr_matrix<I, V, Space> P, R;  // With the ghosts' rows. An update keeps their patterns.
    array1d<V, Space> coarse_B;    // The near-nullspace vectors of `coarse`.
  };

  chosen_state<I, V, Space> state;
  std::vector<level> levels;
};

template <class I, class V, class Space>
struct distributed_transfers {
  rank_rows<I, V, Space> P, R;
  transfer_facts facts;
};

template <class I, class V, class Space>
class distributed_coarsening {
  using context_type = context_in<Space>;
  using fine_type = fine_level<I, V, Space>;

 public:
  distributed_coarsening(const context_type& context, mpi_ranks& ranks,
                         distributed_choices<I, V, Space>& kept)
      : context_(context), ranks_(ranks), kept_(kept), exec_(policy_of(context)) {}
  distributed_coarsening(const distributed_coarsening&) = delete;

  chosen_coarsening<I, V, Space>& method() { return method_; }
  bool aggregates() const { return kept_.state.aggregates; }
  std::size_t candidates() const { return kept_.state.aggregation.finest.candidates; }

  std::size_t block_size(std::size_t l) const {
    if (!aggregates()) return 1;
    return l == 0 ? kept_.state.aggregation.finest.block_size : candidates();
  }

  // An aggregate reaches two edges from its root.
  int ghost_layers() const { return aggregates() ? 2 : 1; }

  // Level l's near-nullspace vectors.
  array1d<V, Space>& vectors(std::size_t l) { return kept_.state.records[l].B; }

  // Picks the coarse unknowns, and counts those of all ranks.
  std::size_t choose(std::size_t l, const fine_type& fine, const local_numbering& rows) {
    const std::size_t count = method_.choose(l, fine);
    auto& level = kept_.levels.emplace_back();
    aggregates() ? share_aggregates(l, count, rows, level)
                 : number_coarse_points(kept_.state.splittings[l].numbers(), fine.ghosts, level);
    return level.coarse.shares.total();
  }

  distributed_transfers<I, V, Space> interpolate(std::size_t l, const fine_type& fine,
                                                 const local_numbering& rows,
                                                 array1d<char, Space>& is_coarse) {
    auto& level = kept_.levels[l];
    csr_matrix<I, V, Space> unused;
    const level_transfers<I, V, Space> made{level.P, level.R, unused, is_coarse};
    auto& state = kept_.state;
    distributed_transfers<I, V, Space> own;
    own.facts = aggregates() ? state.aggregation.steps[l].interpolate(exec_, fine, state.records[l],
                                                                      level.coarse_B, made)
                             : method_.interpolate(l, fine, made);
    if (ranks_.sum(own.facts.fine_block == 1 ? 1.0 : 0.0) != 0)
      own.facts = {own.facts.has_restriction};
    own.P = own_rows_of(context_, level.P, rows, level.coarse);
    if (aggregates()) lower_energy(l, fine, rows, own);
    own.R = own.facts.has_restriction && !aggregates()
                ? own_rows_of(context_, level.R, level.coarse, rows)
                : transpose_of_rows(context_, ranks_, own.P, true);
    if (own.facts.has_restriction && aggregates()) divide_by_diagonal(fine, rows, own.R);
    return own;
  }

  cost_limits limits() { return method().limits(); }
  bool thin_out(std::size_t l) {
    kept_.levels[l].P = {};
    kept_.levels[l].R = {};
    return method_.thin_out(l);
  }

  void forget(std::size_t l) {
    method_.forget(l);
    kept_.levels.pop_back();
  }

 private:
  using kept_level = typename distributed_choices<I, V, Space>::level;

  void share_aggregates(std::size_t l, std::size_t count, const local_numbering& rows,
                        kept_level& level) {
    // T has the columns of this rank's aggregates, which are its rows of the transpose.
    csr_matrix<I, V, Space>& T = kept_.state.records[l].T;
    rank_rows<I, V, Space> turned{{}, rank_shares(ranks_, count), rows};
    cusp::transpose(exec_, T, turned.local);
    auto all =
        with_ghost_rows(context_, ranks_, transpose_of_rows(context_, ranks_, turned, false), rows);
    T = std::move(all.all);
    level.coarse = std::move(all.columns);
    level.coarse_B =
        ghost_exchange(context_, ranks_, level.coarse).with_ghosts(vectors(l + 1), candidates());
  }

  // R reaches further than the ghost layers do, so the diagonal comes from its owners.
  void divide_by_diagonal(const fine_type& fine, const local_numbering& rows,
                          rank_rows<I, V, Space>& R) const {
    const auto reciprocals = make_scratch<V>(context_, R.columns.size());
    copy_elements(context_, range{fine.reciprocals + rows.below, rows.own()},
                  range{reciprocals.data() + R.columns.below, rows.own()});
    ghost_exchange(context_, ranks_, R.columns).refresh(reciprocals.data());
    for_each_element(context_, scale_columns_step<I, V>{reciprocals.data()},
                     reads(R.local.column_indices), updates(R.local.values));
  }

  void lower_energy(std::size_t l, const fine_type& fine, const local_numbering& rows,
                    distributed_transfers<I, V, Space>& own) {
    const std::size_t steps = kept_.state.aggregation.steps[l].energy_steps();
    if (steps == 0) return;
    auto P = with_ghost_rows(context_, ranks_, own.P, rows);
    const auto& level = kept_.levels[l];
    const auto own_B = part_of(context_, level.coarse_B, level.coarse.below * candidates(),
                               level.coarse.own() * candidates());
    const auto B = ghost_exchange(context_, ranks_, P.columns).with_ghosts(own_B, candidates());
    minimise_energy(context_, {own.facts.fine_block, own.facts.fine_block, own.facts.coarse_block},
                    rows_of(fine.A), fine.reciprocals, raw_cbegin(B),
                    static_cast<int>(candidates()), steps, P.all,
                    ghost_exchange(context_, ranks_, entries_of(P.all, rows, fine.ghosts)));
    own.P = own_rows_of(context_, P.all, rows, P.columns);
  }

  // Numbers the entries of all ranks' rows, of which P has whole copies.
  local_numbering entries_of(const csr_matrix<I, V, Space>& P, const local_numbering& rows,
                             const ghost_rows& ghosts) const {
    const auto offsets = fetch_all<std::size_t>(context_, P.row_offsets);
    const rank_shares shares(ranks_, offsets[rows.below + rows.own()] - offsets[rows.below]);
    global_numbers starts = offsets;
    for (std::size_t& start : starts) start += shares.first() - offsets[rows.below];
    const auto of_owners = send_all(context_, starts);
    ghosts.refresh(of_owners.data());
    starts = fetch_all<std::size_t>(context_, of_owners);
    global_numbers others;
    for (std::size_t g = 0; g < rows.ghosts.size(); ++g) {
      const std::size_t row = g < rows.below ? g : g + rows.own();
      for (std::size_t k = 0; k < offsets[row + 1] - offsets[row]; ++k)
        others.push_back(starts[row] + k);
    }
    return {shares, std::move(others)};
  }

  void number_coarse_points(const array1d<I, Space>& numbers, const ghost_rows& ghosts,
                            kept_level& level) {
    const auto count = [&](std::size_t first, std::size_t size) {
      return sum_elements(context_, count_coarse_step{},
                          reads(range{raw_cbegin(numbers) + first, size}));
    };
    const rank_shares shares(ranks_, count(ghosts.first_own, ghosts.own_count));
    const auto global = make_scratch<std::size_t>(context_, numbers.size());
    for_each_element(context_, global_coarse_step{shares.first() - count(0, ghosts.first_own)},
                     reads(numbers), writes(global));
    ghosts.refresh(global.data());
    const std::size_t end = ghosts.first_own + ghosts.own_count;
    auto known = fetch_all<std::size_t>(context_, prefix(global, ghosts.first_own));
    const auto above =
        fetch_all<std::size_t>(context_, range{global.data() + end, global.size() - end});
    known.insert(known.end(), above.begin(), above.end());
    known.erase(std::remove(known.begin(), known.end(), SIZE_MAX), known.end());
    level.coarse = {shares, std::move(known)};
  }

  context_type context_;
  mpi_ranks& ranks_;
  distributed_choices<I, V, Space>& kept_;
  context_policy<context_type> exec_;
  chosen_coarsening<I, V, Space> method_{exec_, kept_.state};
};

CUSP_NAMESPACE_END
