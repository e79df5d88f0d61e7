// The loop over the levels of a hierarchy that spans the ranks, with one process's limits. It
// runs inside mpi_ranks::together; see requests.h.
#pragma once

#include <cusp/distributed/detail/amg_coarsening.h>
#include <cusp/distributed/detail/amg_cycle.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class distributed_set_up {
  using context_type = context_in<Space>;
  using rows_type = rank_rows<I, V, Space>;
  using level_type = distributed_level<I, V, Space>;
  using fine_type = fine_level<I, V, Space>;
  using halo_type = halo<I, V, context_type>;
  using values = array1d<V, Space>;

 public:
  static constexpr const char* name = "cusp::distributed::amg";
  std::vector<level_type> levels;

  // `options` leave nothing open.
  distributed_set_up(const context_type& context, mpi_ranks& ranks,
                     std::shared_ptr<const matrix_parts<I, V, Space>> finest,
                     const precond::amg_options& options, std::size_t rows_per_rank,
                     distributed_choices<I, V, Space>& kept)
      : context_(context),
        ranks_(ranks),
        finest_(std::move(finest)),
        options_(options),
        rows_per_rank_(rows_per_rank),
        kept_(kept),
        coarsening_(context, ranks, kept) {}

  // B has this rank's rows of the near-nullspace vectors, if any were given.
  void build(values B) {
    if (coarsening_.aggregates())
      coarsening_.method().aggregation.start(finest_->rows.rows.own(), std::move(B));
    compute_levels();
  }

  // Keeps the coarse unknowns. Returns false if the new values call for others.
  bool update() {
    is_update_ = true;
    compute_levels();
    return !is_outdated_;
  }

 private:
  void compute_levels() {
    levels.reserve(deepest_hierarchy);
    const rows_type* A = &finest_->rows;
    for (std::size_t l = 0; A != nullptr; ++l) {
      level_type& level = levels.emplace_back();
      for (values* vector : {&level.b, &level.x})
        resize_work_array(context_, *vector, l == 0 ? 0 : A->rows.own());
      if (const rank_shares fewer = shares_for(l, A->rows); !(fewer == A->rows)) {
        gather(l, *A, fewer);
        A = &coarse_;
      }
      A = compute_level(l, *A) ? &coarse_ : nullptr;
    }
    context_.wait();
  }

  // A level moves only if that halves its ranks, or to the one rank that may have to solve it.
  rank_shares shares_for(std::size_t l, const rank_shares& now) const {
    const std::size_t block_size = coarsening_.block_size(l);
    const bool is_small = now.total() <= most_dense_rows(options_.coarse_size);
    const std::size_t wanted = is_small ? 1 : larger<std::size_t>(now.total() / rows_per_rank_, 1);
    const bool moves = (l != 0 || is_small) && 2 * wanted <= now.busy_ranks();
    return moves ? now.gathered_on(wanted, block_size) : now;
  }

  // Leaves the matrix in coarse_.
  void gather(std::size_t l, const rows_type& A, const rank_shares& fewer) {
    level_type& level = levels[l];
    const auto halo_from = [&](const rank_shares& from, const rank_shares& to) {
      return std::make_unique<const halo_type>(context_, ranks_, communicator(), from,
                                               to.own_numbers());
    };
    level.inward = halo_from(A.rows, fewer);
    level.outward = halo_from(fewer, A.rows);
    resize_work_array(context_, level.gathered_x, fewer.own());
    const item_requests<context_type> requests(context_, ranks_, A.rows, fewer.own_numbers());
    const auto move = [&](values& array, std::size_t width) {
      const auto bytes = requests.fetch(context_, ranks_, raw_cbegin(array), width * sizeof(V));
      resize_unfilled(array, fewer.own() * width);
      context_.transfer(raw_begin(array), bytes.data(), bytes.size());
    };
    if (l != 0) move(gross_, 1);
    if (coarsening_.aggregates() && !is_update_)
      move(coarsening_.vectors(l), coarsening_.candidates());
    coarse_ = moved_rows(context_, ranks_, A, fewer);
  }

  // Returns whether there is a next level, whose matrix then replaces coarse_.
  bool compute_level(std::size_t l, const rows_type& A) {
    level_type& level = levels[l];
    level.own_rows = A.rows.own();
    level.total_rows = A.rows.total();
    level.total_entries = ranks_.sum(A.local.num_entries);
    level.busy_ranks = A.rows.busy_ranks();
    resize_work_array(context_, level.work, level.own_rows);

    // An update numbers the ghosts as the set-up did, even on a level that did not coarsen.
    const bool may_coarsen = level.total_rows > options_.coarse_size &&
                             l + 1 < smaller(options_.max_levels, deepest_hierarchy);
    const auto around =
        with_ghost_layers(context_, ranks_, A, may_coarsen ? coarsening_.ghost_layers() : 0,
                          coarsening_.block_size(l));
    const local_numbering& rows = around.columns;
    const ghost_exchange ghosts(context_, ranks_, rows);
    const auto reciprocals = inverted_diagonal(name, context_, rows_of(around.all));
    const range own_reciprocals{static_cast<const V*>(reciprocals.data()) + rows.below, rows.own()};
    if (l == 0) {
      resize_unfilled(gross_, rows.own());
      copy_elements(context_, tabulated(rows.own(), reciprocal_of<V>{own_reciprocals.first}),
                    gross_);
    }
    if (coarsening_.aggregates() && !is_update_)
      coarsening_.vectors(l) = ghosts.with_ghosts(coarsening_.vectors(l), coarsening_.candidates());
    prepare_matrix(l, A, own_reciprocals, ghosts);

    std::optional<ghost_exchange<context_type>> nodes;
    if (coarsening_.block_size(l) != 1)
      nodes.emplace(context_, ranks_, rows.in_blocks_of(coarsening_.block_size(l)));
    const fine_type fine{around.all, reciprocals.data(), level.plan.spectral_radius, ghosts,
                         nodes ? *nodes : ghosts};
    const bool had_next = l < kept_.levels.size();
    if (is_update_ && l == 0 && had_next)
      is_outdated_ = ranks_.sum(coarsening_.method().is_outdated(fine) ? 1.0 : 0.0) != 0;
    if (is_outdated_) return false;
    const bool has_next = is_update_ ? had_next && coarsen(l, A, fine, rows, {})
                                     : may_coarsen && add_level(l, A, fine, rows);
    find_weights(level, fine, rows);
    level.is_solved = !has_next && level.total_rows <= most_dense_rows(options_.coarse_size);
    if (level.is_solved && level.own_rows != 0)
      level.solver = {context_, A.local, raw_cbegin(gross_)};
    return has_next;
  }

  void prepare_matrix(std::size_t l, const rows_type& A, range<const V*> reciprocals,
                      const ghost_rows& ghosts) {
    level_type& level = levels[l];
    if (&A == &finest_->rows) {
      level.A = level_operator<I, V, Space>(finest_);
    } else {
      level.A = {context_, ranks_, communicator(), A};
      const bool is_classical = !coarsening_.aggregates();
      const auto ones = filled(context_, is_classical ? level.own_rows : 0, V(1));
      const V* const B =
          is_classical ? ones.data() : raw_cbegin(coarsening_.vectors(l)) + ghosts.first_own;
      const bool rounds = options_.single_precision && l != 0 && level.own_rows != 0 &&
                          (is_classical || coarsening_.candidates() == 1) &&
                          dynamic_range(context_, reciprocals) < 1e50;
      level.A.prepare(context_, rounds, B, false);
    }
    if (!coarsening_.aggregates() && !uses_spectral_radius(options_.smoother)) return;
    const auto multiply = [&](const cycle_epilogue<V>& epilogue) {
      ranks_.agree();
      level.A.multiply(context_, ranks_, epilogue);
    };
    level.plan.spectral_radius = estimate_jacobi_radius(context_, reciprocals, multiply, ghosts);
  }

  bool add_level(std::size_t l, const rows_type& A, const fine_type& fine,
                 const local_numbering& rows) {
    double so_far = 0;
    for (const level_type& above : levels) so_far += static_cast<double>(above.total_entries);
    const std::size_t coarse_rows = coarsening_.choose(l, fine, rows);
    return add_densest_level(coarsening_, l, levels[l].total_rows, coarse_rows, [&] {
      const auto finest = static_cast<double>(levels[0].total_entries);
      if (coarsen(l, A, fine, rows, coarsening_.method().limits().budget(finest, so_far)))
        return true;
      levels[l].plan.is_coarse = {};
      return false;
    });
  }

  // Makes P, R and the next matrix, unless that is over the budget.
  bool coarsen(std::size_t l, const rows_type& A, const fine_type& fine,
               const local_numbering& rows, const level_budget& budget) {
    level_type& level = levels[l];
    const auto [P, R, facts] = coarsening_.interpolate(l, fine, rows, level.plan.is_coarse);
    const galerkin_limits most_terms = budget.terms(level.total_rows, R.rows.total());
    auto product = product_of_rows(context_, ranks_, A, P,
                                   {facts.fine_block, facts.fine_block, facts.coarse_block},
                                   most_terms.a_times_p);
    if (!product) return false;
    product = product_of_rows(context_, ranks_, R, *product,
                              {facts.coarse_block, facts.fine_block, facts.coarse_block},
                              most_terms.r_times_ap);
    if (!product || ranks_.sum(static_cast<double>(product->local.num_entries)) > budget.entries)
      return false;
    coarse_ = std::move(*product);
    drop_unused_ghosts(context_, coarse_);

    level.P = {context_, ranks_, communicator(), P};
    level.R = {context_, ranks_, communicator(), R};
    values coarse_gross;
    resize_unfilled(coarse_gross, coarse_.rows.own());
    const auto own_r = rows_of(level.R.block);
    for_each_row(
        context_, own_r,
        mend_diagonal<I, V>{own_r, rows_of(level.P.block), rows_of(coarse_.local),
                            !facts.has_restriction, raw_cbegin(gross_), raw_begin(coarse_gross),
                            raw_begin(coarse_.local.values), coarse_.columns.below});
    gross_ = std::move(coarse_gross);
    level.P.prepare(context_, options_.single_precision, nullptr, true);
    level.R.prepare(context_, options_.single_precision, nullptr, true);
    return true;
  }

  // Fine-coarse relaxation has two sets of weights.
  void find_weights(level_type& level, const fine_type& fine, const local_numbering& rows) const {
    find_smoother_weights(context_, options_, rows_of(fine.A), fine.reciprocals, level.plan);
    const values all = std::move(level.plan.weights);
    const std::size_t sets = all.size() > rows.size() ? 2 : 1;
    resize_unfilled(level.plan.weights, sets * rows.own());
    for (std::size_t set = 0; set < sets; ++set) {
      copy_elements(context_, range{raw_cbegin(all) + set * rows.size() + rows.below, rows.own()},
                    range{raw_begin(level.plan.weights) + set * rows.own(), rows.own()});
    }
    level.plan.is_coarse = {};
  }

  const auto& communicator() const { return finest_->neighbours->communicator(); }

  context_type context_;
  mpi_ranks& ranks_;
  std::shared_ptr<const matrix_parts<I, V, Space>> finest_;
  const precond::amg_options& options_;
  std::size_t rows_per_rank_;
  distributed_choices<I, V, Space>& kept_;
  distributed_coarsening<I, V, Space> coarsening_;
  rows_type coarse_;
  values gross_;  // Of the own rows; see galerkin.h.
  bool is_update_ = false;
  bool is_outdated_ = false;
};

CUSP_NAMESPACE_END
