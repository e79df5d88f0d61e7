/// \file
/// Algebraic multigrid that chooses its own method.
#pragma once

#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/detail/operator/lent_matrix.h>
#include <cusp/multilevel.h>
#include <cusp/precond/amg/detail/coarsening/chosen.h>
#include <cusp/precond/amg/detail/decisions.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// A preconditioner for diffusion, convection, elasticity and graphs, which needs only the matrix.
/// It picks its coarsening, smoother and block size from a sample of the rows, and print says what
/// it picked. The set-up runs in its memory space, and gives the same bits on every run. Threads
/// may share one. On the GPU its memory comes from the scratch pool, to which it returns.
///
/// For a symmetric matrix it is symmetric, and serves CG. A singular matrix needs a consistent
/// right-hand side. With a matrix that does not suit multigrid, such as an indefinite one, the
/// solver's monitor reports that it did not converge.
/// \snippet multigrid.cpp amg
template <class IndexType, class ValueType, class MemorySpace>
class amg : public multilevel<IndexType, ValueType, MemorySpace>,
            public detail::trusted_operator<amg<IndexType, ValueType, MemorySpace>> {
  using V = ValueType;
  using csr = csr_matrix<IndexType, ValueType, MemorySpace>;
  using view = detail::csr_view<IndexType, ValueType, MemorySpace>;
  using coarsening = detail::chosen_coarsening<IndexType, ValueType, MemorySpace>;

 public:
  /// An operator of order 0, with the options that initialize will use.
  explicit amg(const amg_options& options) : options_(options) {
    this->min_level_size = options.coarse_size;
    this->max_levels = options.max_levels;
  }

  /// An operator of order 0, to be initialised.
  amg() : amg(amg_options{}) {}

  /// See initialize.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  amg(const Matrix& A, const amg_options& options = {}) : amg(options) {
    initialize(A);
  }

  /// See initialize.
  template <class Matrix, class Candidates, detail::if_matrix<Matrix> = 0,
            detail::if_candidates<Candidates> = 0>
  amg(const Matrix& A, const Candidates& B, const amg_options& options = {}) : amg(options) {
    initialize(A, B);
  }

  /// Builds the hierarchy of a square matrix in any format and space, and waits for the stream.
  /// \throws invalid_input_exception if a shape or an option does not fit, or naming the first row
  ///         whose diagonal is zero or missing. The hierarchy is then as it was.
  template <class Policy, class Matrix>
  void initialize(const any_policy<Policy>& exec, const Matrix& A) {
    initialize_with(exec, A, {});
  }

  /// Builds the hierarchy by aggregation, around what A nearly takes to zero: one vector, or an
  /// array2d with one in each column, such as aggregation::rigid_body_modes gives.
  template <class Policy, class Matrix, class Candidates, detail::if_candidates<Candidates> = 0>
  void initialize(const any_policy<Policy>& exec, const Matrix& A, const Candidates& B) {
    initialize_with(exec, A,
                    detail::given_candidates<V, MemorySpace>(name, exec, A.num_rows, B).values);
  }

  /// Builds the hierarchy with no policy, from a matrix and, if there is one, B.
  template <class Matrix, class... Candidates, detail::if_matrix<Matrix> = 0>
  void initialize(const Matrix& A, const Candidates&... B) {
    initialize(MemorySpace{}, A, B...);
  }

  /// Takes new values of the same pattern. It keeps the coarse unknowns and the products' patterns,
  /// unless the values now call for another method, or strong connections have become negligible
  /// or the reverse. Then it starts afresh.
  /// \throws invalid_input_exception if the pattern differs or the diagonal has a zero.
  /// \throws std::bad_alloc with the levels half done, so that the call must be made again.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    const detail::traced_range trace(name);
    const auto context = detail::context_for<csr>(name, exec);
    detail::with_canonical_view<IndexType, V, MemorySpace>(name, exec, A, [&](const view& finest) {
      this->require_pattern(name, context, finest);
      if (this->levels.empty()) return;
      if (is_adjoint_) return build(context, finest, {});
      auto policy = detail::policy_of(context);
      const auto& kept = state_.aggregation;
      const values none;
      const values& B = kept.has_given_b ? state_.records[0].B : none;
      if (planned(context, finest, B).differs_from(*this) ||
          this->is_outdated(finest, coarsening(policy, state_)))
        return build(context, finest, B);
      hash_of_values_.reset();
      [[maybe_unused]] const auto pooled = detail::pool_arrays(context);
      this->update(finest, coarsening(policy, state_));
      hash_if_lent(context, finest);
    });
  }

  /// `update_values` with no policy: it runs where the hierarchy is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

  /// The operator whose cycle is the conjugate transpose of this one's, as BiCG needs. Its
  /// update_values, which takes the adjoint of the new matrix, makes a set-up of its own.
  template <class Policy>
  amg adjoint(const any_policy<Policy>& exec) const {
    amg result(options_);
    result.decisions_ = decisions_;
    result.is_adjoint_ = true;
    result.become_adjoint_of(detail::context_for<csr>(name, exec), *this);
    return result;
  }

  /// `adjoint` with no policy: it runs where the hierarchy is.
  amg adjoint() const { return adjoint(MemorySpace{}); }

  /// The options of the last set-up, with what it chose filled in.
  const amg_options& chosen_options() const { return decisions_.options; }

  /// Shows what was chosen and why, and the levels' sizes.
  void print(std::ostream& out = std::cout) const {
    if (!this->levels.empty()) decisions_.print(out);
    amg::multilevel::print(out);
  }

 private:
  using values = array1d<V, MemorySpace>;
  using context_type = detail::context_in<MemorySpace>;
  static constexpr const char* name = coarsening::name;

  template <class Policy, class Matrix>
  void initialize_with(const any_policy<Policy>& exec, const Matrix& A, values B) {
    const detail::traced_range trace(name);
    detail::amg_decisions::check(name, options_, A.num_rows, B.size());
    detail::with_canonical_view<IndexType, V, MemorySpace>(name, exec, A, [&](const view& finest) {
      build(detail::context_for<csr>(name, exec), finest, std::move(B));
    });
  }

  // An operator with every choice made, and no levels yet.
  amg planned(const context_type& context, const view& A, const values& B) const {
    amg plan(options_);
    plan.min_level_size = this->min_level_size;
    plan.max_levels = this->max_levels;
    plan.factors_last_ = this->factors_last_;
    if (A.num_rows == 0) return plan;
    const std::size_t candidates = B.size() / A.num_rows;
    const auto found = detail::sample_statistics(context, detail::rows_of(A),
                                                 candidates == 1 ? detail::raw_cbegin(B) : nullptr);
    amg_options given = options_;
    given.coarse_size = this->min_level_size;
    given.max_levels = this->max_levels;
    plan.decisions_ = {given, found, A.num_rows, candidates};
    plan.cycle_ = plan.decisions_.options;
    plan.state_.decide(plan.decisions_.options, options_.strength.has_value(), found, candidates);
    return plan;
  }

  bool differs_from(const amg& other) const {
    return !decisions_.has_method_of(other.decisions_) ||
           !state_.aggregation.finest.has_method_of(other.state_.aggregation.finest);
  }

  // It builds another object, so that a failure leaves this one as it was.
  void build(const context_type& context, const view& A, values B) {
    amg built = planned(context, A, B);
    if (A.num_rows != 0) {
      [[maybe_unused]] const auto pooled = detail::pool_arrays(context);
      auto policy = detail::policy_of(context);
      coarsening method(policy, built.state_);
      if (built.state_.aggregates) method.aggregation.start(A.num_rows, std::move(B));
      built.max_levels = built.chosen_options().max_levels;
      built.set_up(A, std::move(method));
      built.max_levels = this->max_levels;
      built.hash_if_lent(context, A);
    }
    *this = std::move(built);
  }

  // Only slices and jagged rows are so much quicker than CSR that they pay for the hashes.
  void hash_if_lent(const context_type& context, const view& A) {
    const bool is_jagged = detail::optimized_access::encoding(*this->A_ptr).first->is_jagged();
    if ((is_jagged || detail::is_mostly_slices(*this->A_ptr)) &&
        !detail::is_small(detail::rows_of(A)))
      hash_of_values_ = detail::hash_of_values(context, detail::rows_of(A));
  }

  friend struct detail::borrower;
  detail::lent_matrix<typename amg::finest_type> lend() const {
    return {hash_of_values_ ? this->A_ptr.get() : nullptr, hash_of_values_.value_or(0)};
  }

  std::optional<std::uint64_t> hash_of_values_;
  bool is_adjoint_ = false;  // It then has none of the coarsening's state.
  amg_options options_;
  detail::amg_decisions decisions_;
  detail::chosen_state<IndexType, V, MemorySpace> state_;
};

CUSP_NAMESPACE_END
