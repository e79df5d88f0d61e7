/// \file
/// Algebraic multigrid whose hierarchy spans MPI's ranks.
#pragma once

#include <cusp/distributed/csr_matrix.h>
#include <cusp/distributed/detail/amg_decisions.h>
#include <cusp/distributed/detail/amg_set_up.h>
#include <cusp/distributed/rigid_body_modes.h>
#include <cusp/precond/amg.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// The options of distributed::amg. They must be the same on every rank.
struct amg_options : precond::amg_options {
  /// The defaults.
  amg_options() = default;
  /// The options of one device, and the defaults for the rest.
  amg_options(const precond::amg_options& given) : precond::amg_options(given) {}

  /// A coarse level with at most half this many rows for each of its ranks is gathered onto fewer.
  /// With 0 it is 500 on the CPU and 20,000 on the GPU.
  std::size_t rows_per_rank = 0;
};

/// precond::amg for a distributed matrix: the same choices, coarsenings, smoothers and cycle, so
/// the iterations hardly depend on the ranks. On one rank it is precond::amg.
///
/// Coarse levels gather onto fewer ranks as they shrink, and one rank solves the coarsest. A cycle
/// sends messages to neighbours only. The unknowns of a node must be on one rank.
/// \snippet distributed_poisson.cpp solve
template <class IndexType, class ValueType, class MemorySpace>
class amg : public detail::emptied_by_move<
                detail::matrix_base<IndexType, ValueType, MemorySpace, distributed_format>> {
  using V = ValueType;
  using context_type = detail::context_in<MemorySpace>;
  using set_up_type = detail::distributed_set_up<IndexType, V, MemorySpace>;
  using level_type = detail::distributed_level<IndexType, V, MemorySpace>;
  using values = cusp::array1d<V, MemorySpace>;

  template <class T>
  using if_vectors =
      std::enable_if_t<detail::is_array<T> || detail::has_format<T, array2d_format> ||
                           detail::has_format<T, distributed_array_format>,
                       int>;

 public:
  using matrix_type = csr_matrix<IndexType, V, MemorySpace>;  ///< The matrix that it is made from.

  /// An operator with no communicator, to be initialised or assigned to.
  explicit amg(const amg_options& options = {}) : options_(options) {}

  /// See initialize.
  amg(const matrix_type& A, const amg_options& options = {}) : amg(options) { initialize(A); }

  /// See initialize.
  template <class Vectors, if_vectors<Vectors> = 0>
  amg(const matrix_type& A, const Vectors& B, const amg_options& options = {}) : amg(options) {
    initialize(A, B);
  }

  /// Builds the hierarchy, which shares the matrix's data, and waits for the stream.
  /// \throws invalid_input_exception if a shape or an option does not fit, a share cuts a node, or
  ///         a diagonal entry is zero. The hierarchy is then as it was.
  template <class Policy>
  void initialize(const any_policy<Policy>& exec, const matrix_type& A) {
    initialize(exec, A, cusp::array2d<V, MemorySpace>());
  }

  /// Builds the hierarchy by aggregation, around what A nearly takes to zero: a distributed vector,
  /// or this rank's rows of one or of an array2d. The ranks' rows must be of the same vectors; see
  /// distributed::rigid_body_modes. A rank with no rows may give an empty array.
  template <class Policy, class Vectors, if_vectors<Vectors> = 0>
  void initialize(const any_policy<Policy>& exec, const matrix_type& A, const Vectors& B) {
    collectively(exec, A, [&](const context_type& context, detail::mpi_ranks& ranks) {
      cusp::array2d<V, MemorySpace> own;
      cusp::convert(exec, detail::local_part(B), own);
      const std::size_t rows = A.layout().local_size();
      const std::size_t count = ranks.sum(detail::longest{rows == 0 ? 0 : own.num_cols}).length;
      if (rows != 0 && count != 0 && (own.num_rows != rows || own.num_cols != count)) {
        detail::fail(name, "this rank needs ", rows, " x ", count, " of B, but has ", own.num_rows,
                     " x ", own.num_cols);
      }
      values vectors = rows == 0 ? values() : std::move(own.values);
      return built(context, ranks, A, planned(context, ranks, A, std::move(vectors), count));
    });
  }

  /// Builds the hierarchy with no policy, from a matrix and, if there is one, B.
  template <class... Vectors>
  void initialize(const matrix_type& A, const Vectors&... B) {
    initialize(MemorySpace{}, A, B...);
  }

  /// Takes a matrix with new values in the same pattern and shares. It keeps the coarse unknowns,
  /// unless the values call for others; see precond::amg::update_values.
  /// \throws invalid_input_exception if the pattern differs or the diagonal has a zero.
  template <class Policy>
  void update_values(const any_policy<Policy>& exec, const matrix_type& A) {
    collectively(exec, A, [&](const context_type& context, detail::mpi_ranks& ranks) {
      ranks.require_own_layout(name, layout_);
      pattern_.require(name, "this rank's part", pattern_of(name, context, own_rows(A)));
      return updated(context, ranks, A);
    });
  }

  /// `update_values` with no policy: it runs on the default stream.
  void update_values(const matrix_type& A) { update_values(MemorySpace{}, A); }

  /// The ranks' shares of the rows.
  const distributed::layout& layout() const { return layout_; }

  /// The options of the last set-up, with what it chose filled in.
  const precond::amg_options& chosen_options() const {
    return whole_ ? whole_->chosen_options() : decisions_.options;
  }

  /// The number of levels.
  std::size_t num_levels() const {
    return whole_ ? whole_->levels.size() : levels_ ? levels_->size() : 0;
  }

  /// The entries of all levels over those of the finest, on all ranks.
  double operator_complexity() const {
    return whole_ ? whole_->operator_complexity() : complexity(&level_type::total_entries);
  }

  /// The same for the rows.
  double grid_complexity() const {
    return whole_ ? whole_->grid_complexity() : complexity(&level_type::total_rows);
  }

  /// Shows what was chosen and why, and each level's size and ranks. It is not collective.
  void print(std::ostream& out = std::cout) const {
    if (whole_) return whole_->print(out);
    if (!levels_) return;
    decisions_.print(out);
    out << "\tOperator Complexity :\t" << operator_complexity()
        << "\n\tlevel\tunknowns\tnonzeros\tranks\n";
    for (const level_type& level : *levels_) {
      out << detail::concatenate("\t", &level - levels_->data(), "\t", std::setw(8),
                                 level.total_rows, "\t", std::setw(8), level.total_entries, "\t",
                                 level.busy_ranks, "\n");
    }
    out.flush();
  }

 private:
  friend struct detail::distributed_access;
  static constexpr const char* name = set_up_type::name;

  static const auto& own_rows(const matrix_type& A) {
    return detail::distributed_access::parts(A)->rows;
  }

  // Becomes what make(context, ranks) returns, unless that fails on any rank.
  template <class Policy, class Make>
  void collectively(const any_policy<Policy>& exec, const matrix_type& A, Make make) {
    const detail::traced_range trace(name);
    const auto context = detail::context_for<amg>(name, exec);
    detail::mpi_ranks ranks(A);
    amg made;
    ranks.together([&] {
      [[maybe_unused]] const auto pooled = detail::pool_arrays(context);
      made = make(context, ranks);
    });
    *this = std::move(made);
  }

  // An operator with every choice made, and no levels yet.
  amg planned(const context_type& context, detail::mpi_ranks& ranks, const matrix_type& A, values B,
              std::size_t candidates) const {
    using namespace detail;
    const auto& own = own_rows(A);
    require_square_shares(name, own);
    amg_decisions::check(name, options_, own.rows.own(), candidates);
    amg plan(options_);
    set_shape(plan, A.num_rows, A.num_cols, A.num_entries);
    plan.layout_ = A.layout();
    plan.pattern_ = pattern_of(name, context, own);
    plan.B_ = std::move(B);
    plan.candidates_ = candidates;
    if (ranks.count() == 1) return plan;
    const matrix_statistics found =
        sample_all_ranks(name, context, ranks, own, plan.B_, candidates == 1);
    plan.decisions_ = {options_, found, A.num_rows, candidates};
    require_same_options(name, ranks, plan.decisions_.options, rows_per_rank());
    plan.kept_.state.decide(plan.decisions_.options, options_.strength.has_value(), found,
                            candidates);
    return plan;
  }

  // The plan with its levels.
  amg built(const context_type& context, detail::mpi_ranks& ranks, const matrix_type& A,
            amg plan) const {
    const std::size_t candidates = plan.candidates_;
    if (A.num_rows == 0) return plan;
    if (ranks.count() == 1) {
      const auto exec = detail::policy_of(context);
      const auto& whole = own_rows(A).local;
      plan.whole_ = std::make_shared<whole_type>(options_);
      candidates == 0
          ? plan.whole_->initialize(exec, whole)
          : plan.whole_->initialize(exec, whole,
                                    make_array2d_view(A.num_rows, candidates, candidates,
                                                      make_array1d_view(plan.B_), row_major()));
      return plan;
    }
    set_up_type set_up = plan.begin_set_up(context, ranks, A);
    set_up.build(detail::part_of(context, plan.B_, 0, plan.B_.size()));
    plan.levels_ = std::make_shared<const std::vector<level_type>>(std::move(set_up.levels));
    return plan;
  }

  amg updated(const context_type& context, detail::mpi_ranks& ranks, const matrix_type& A) {
    amg plan = planned(context, ranks, A, detail::part_of(context, B_, 0, B_.size()), candidates_);
    if (whole_) {
      plan.whole_ = whole_.use_count() == 1 ? whole_ : std::make_shared<whole_type>(*whole_);
      plan.whole_->update_values(detail::policy_of(context), own_rows(A).local);
      return plan;
    }
    const bool can_keep = ranks.sum(kept_is_whole_ ? 0.0 : 1.0) == 0;
    if (levels_ && can_keep && plan.decisions_.has_method_of(decisions_) &&
        plan.kept_.state.aggregation.finest.has_method_of(kept_.state.aggregation.finest)) {
      kept_is_whole_ = false;
      const auto fresh_decisions = std::exchange(plan.decisions_, decisions_);
      auto fresh_choices = std::exchange(plan.kept_, std::move(kept_));
      set_up_type set_up = plan.begin_set_up(context, ranks, A);
      if (set_up.update()) {
        plan.levels_ = std::make_shared<const std::vector<level_type>>(std::move(set_up.levels));
        return plan;
      }
      plan.decisions_ = fresh_decisions;
      plan.kept_ = std::move(fresh_choices);
    }
    return built(context, ranks, A, std::move(plan));
  }

  set_up_type begin_set_up(const context_type& context, detail::mpi_ranks& ranks,
                           const matrix_type& A) {
    return {context,         ranks, detail::distributed_access::parts(A), decisions_.options,
            rows_per_rank(), kept_};
  }

  std::size_t rows_per_rank() const {
    return options_.rows_per_rank != 0 ? options_.rows_per_rank
           : detail::is_on_gpu<amg>    ? 20000
                                       : 500;
  }

  double complexity(std::size_t level_type::* count) const {
    if (!levels_) return 1;
    double sum = 0;
    for (const level_type& level : *levels_) sum += static_cast<double>(level.*count);
    return sum / static_cast<double>(levels_->front().*count);
  }

  void apply(const context_type& context, detail::mpi_ranks& ranks, const V* b, V* x) const {
    using namespace detail;
    if (whole_) {
      const std::size_t rows = this->num_rows;
      ranks.attempt([&] { (*whole_)(policy_of(context), range{b, rows}, range{x, rows}); });
    } else if (levels_) {
      distributed_visit<IndexType, V, MemorySpace>{context, ranks, *levels_, decisions_.options,
                                                   0,       b,     x}
          .repeat(1);
    }
  }

  using whole_type = precond::amg<IndexType, V, MemorySpace>;

  amg_options options_;
  detail::emptied_by_move<distributed::layout> layout_;
  detail::known_pattern pattern_;
  values B_;  // As given, by rows.
  std::size_t candidates_ = 0;
  detail::amg_decisions decisions_;
  detail::distributed_choices<IndexType, V, MemorySpace> kept_;
  bool kept_is_whole_ = true;  // An update that fails leaves it unusable, and the next builds anew.
  std::shared_ptr<const std::vector<level_type>> levels_;
  std::shared_ptr<whole_type> whole_;  // It takes the levels' place if there is one rank.
};

CUSP_NAMESPACE_END
