// The steps of compute_levels for a hierarchy that spans the ranks. They run inside
// mpi_ranks::together; see requests.h.
#pragma once

#include <cusp/distributed/detail/amg_coarsening.h>
#include <cusp/distributed/detail/amg_cycle.h>
#include <cusp/precond/amg/detail/level_loop.h>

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
    compute<false>();
  }

  // Keeps the coarse unknowns. Returns false if the new values call for others.
  bool update() {
    is_update_ = true;
    compute<true>();
    return !is_outdated_;
  }

  std::size_t total_rows(std::size_t) const { return A_->rows.total(); }

  // An update numbers the ghosts as the set-up did, even on a level that did not coarsen.
  std::size_t open(std::size_t l, bool may_coarsen) {
    current_.reset();
    level_type& level = levels.emplace_back();
    for (values* vector : {&level.b, &level.x})
      resize_work_array(context_, *vector, l == 0 ? 0 : A_->rows.own());
    if (const rank_shares fewer = shares_for(l, A_->rows); !(fewer == A_->rows)) {
      gather(l, *A_, fewer);
      A_ = &coarse_;
    }
    level.own_rows = A_->rows.own();
    level.total_rows = A_->rows.total();
    level.total_entries = ranks_.sum(A_->local.num_entries);
    level.busy_ranks = A_->rows.busy_ranks();
    resize_work_array(context_, level.work, level.own_rows);
    current_.emplace(*this, may_coarsen ? coarsening_.ghost_layers() : 0,
                     coarsening_.block_size(l));
    prepare_level(l);
    return level.total_entries;
  }

  bool has_next(std::size_t l) {
    if (l >= kept_.levels.size()) return false;
    if (l == 0)
      is_outdated_ = ranks_.sum(coarsening_.method().is_outdated(fine(l)) ? 1.0 : 0.0) != 0;
    return !is_outdated_;
  }

  std::size_t choose(std::size_t l) { return coarsening_.choose(l, fine(l), numbering()); }

  bool coarsen(std::size_t l, const level_budget& budget) {
    if (make_next_level(l, *A_, fine(l), numbering(), budget)) return true;
    levels[l].plan.is_coarse = {};
    return false;
  }

  void close(std::size_t l, level_role role) {
    if (is_outdated_) return;
    level_type& level = levels[l];
    find_weights(level, fine(l), numbering());
    level.is_solved = role == level_role::solved;
    if (!level.is_solved) level.A.group_rows(context_, level.plan.weights);
    if (level.is_solved && level.own_rows != 0)
      level.solver = {context_, A_->local, raw_cbegin(gross_)};
    A_ = &coarse_;
  }

 private:
  // The current level's own rows, and copies of those around them.
  struct open_level {
    extended_rows<I, V, Space> around;
    ghost_exchange<context_type> ghosts;
    scratch<V, context_type> reciprocals;
    std::optional<ghost_exchange<context_type>> nodes;

    open_level(distributed_set_up& owner, int layers, std::size_t block_size)
        : around(with_ghost_layers(owner.context_, owner.ranks_, *owner.A_, layers, block_size)),
          ghosts(owner.context_, owner.ranks_, around.columns),
          reciprocals(inverted_diagonal(name, owner.context_, rows_of(around.all))) {
      if (block_size != 1)
        nodes.emplace(owner.context_, owner.ranks_, around.columns.in_blocks_of(block_size));
    }
  };

  const local_numbering& numbering() const { return current_->around.columns; }

  fine_type fine(std::size_t l) const {
    const open_level& now = *current_;
    return {view_of(now.around.all), now.reciprocals.data(), levels[l].plan.spectral_radius,
            now.ghosts, now.nodes ? *now.nodes : now.ghosts};
  }

  template <bool IsUpdate>
  void compute() {
    levels.reserve(deepest_hierarchy);
    compute_levels<IsUpdate>(*this, coarsening_, options_.coarse_size, options_.max_levels);
    current_.reset();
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

  void prepare_level(std::size_t l) {
    const auto& ghosts = current_->ghosts;
    const V* const reciprocals = current_->reciprocals.data();
    const range own{reciprocals + numbering().below, numbering().own()};
    if (l == 0) {
      resize_unfilled(gross_, own.size());
      copy_elements(context_, tabulated(own.size(), reciprocal_of<V>{own.first}), gross_);
    }
    if (coarsening_.aggregates() && !is_update_)
      coarsening_.vectors(l) = ghosts.with_ghosts(coarsening_.vectors(l), coarsening_.candidates());
    prepare_matrix(l, *A_, own, ghosts);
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

  // Makes P, R and the next matrix, unless that is over the budget.
  bool make_next_level(std::size_t l, const rows_type& A, const fine_type& fine,
                       const local_numbering& rows, const level_budget& budget) {
    level_type& level = levels[l];
    const auto [P, R, facts] = coarsening_.interpolate(l, fine, rows, level.plan.is_coarse);
    const galerkin_limits most_terms = budget.terms(level.total_rows, R.rows.total());
    auto product = galerkin_of_rows(context_, ranks_, R, A, P, facts, most_terms);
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
  const rows_type* A_ = &finest_->rows;  // The current level's matrix.
  std::optional<open_level> current_;
  values gross_;  // Of the own rows; see galerkin.h.
  bool is_update_ = false;
  bool is_outdated_ = false;
};

CUSP_NAMESPACE_END
