/// \file
/// Algebraic multigrid by smoothed aggregation.
#pragma once

#include <cusp/multilevel.h>
#include <cusp/precond/aggregation/options.h>
#include <cusp/precond/amg/detail/coarsening/aggregation.h>
#include <cusp/precond/amg/detail/coarsening/copied.h>

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// A preconditioner for large elliptic problems, whose iteration counts hardly grow with their
/// size. The set-up runs in its memory space, and gives the same bits on every run. multilevel
/// describes the last three parameters.
///
/// A policy may replace the set-up's six steps by functions of their names in its own namespace:
/// strength_of_connection, aggregate, fit_candidates, smooth_prolongator, form_restriction and
/// galerkin_product.
/// \snippet tour_of_solvers.cpp smoothed_aggregation
template <class IndexType, class ValueType, class MemorySpace, class Smoother = thrust::use_default,
          class Solver = thrust::use_default, class Format = thrust::use_default>
class smoothed_aggregation
    : public multilevel<IndexType, ValueType, MemorySpace, Format, Smoother, Solver>,
      public detail::trusted_operator<smoothed_aggregation<IndexType, ValueType, MemorySpace>> {
  using base = multilevel<IndexType, ValueType, MemorySpace, Format, Smoother, Solver>;
  using V = ValueType;
  using csr = csr_matrix<IndexType, ValueType, MemorySpace>;
  template <class Policy>
  using coarsening = detail::aggregation_coarsening<Policy, typename base::matrix_type>;

 public:
  std::vector<sa_level<csr>> sa_levels;  ///< What the set-up found on each level.

  /// An operator of order 0, to be initialised.
  smoothed_aggregation() = default;

  /// An operator of order 0, with the options that initialize will use.
  explicit smoothed_aggregation(const options& chosen) : state_{chosen, {}, {}} {
    this->min_level_size = chosen.coarse_size;
    this->max_levels = chosen.max_levels;
  }

  /// See initialize.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  smoothed_aggregation(const Matrix& A, const options& chosen = {}) : smoothed_aggregation(chosen) {
    initialize(A);
  }

  /// See initialize.
  template <class Matrix, class Candidates, detail::if_matrix<Matrix> = 0,
            detail::if_candidates<Candidates> = 0>
  smoothed_aggregation(const Matrix& A, const Candidates& B, const options& chosen = {})
      : smoothed_aggregation(chosen) {
    initialize(A, B);
  }

  /// With the smoothed_aggregation_options of CUSP 0.4 and 0.5.
  template <class Matrix, class Legacy, class = typename Legacy::IndexArray>
  smoothed_aggregation(const Matrix& A, const Legacy& steps)
      : smoothed_aggregation(A, constant_array<V>(A.num_rows, V(1)), steps) {}

  /// With a near-nullspace vector, and the smoothed_aggregation_options of CUSP 0.4 and 0.5.
  template <class Matrix, class Candidates, class Legacy, class = typename Legacy::IndexArray>
  smoothed_aggregation(const Matrix& A, const Candidates& B, const Legacy& steps) {
    this->min_level_size = steps.min_level_size;
    this->max_levels = steps.max_levels;
    initialize(steps.policy(), A, B);
  }

  /// A copy from another memory space, with the same levels.
  template <class OtherSpace, class OtherSmoother, class OtherSolver, class OtherFormat>
  smoothed_aggregation(const smoothed_aggregation<IndexType, V, OtherSpace, OtherSmoother,
                                                  OtherSolver, OtherFormat>& other)
      : smoothed_aggregation(other.state_.options) {
    this->min_level_size = other.min_level_size;
    this->max_levels = other.max_levels;
    if (other.levels.empty()) return;
    MemorySpace exec;
    state_.finest = other.state_.finest;
    state_.has_given_b = other.state_.has_given_b;
    choose_cycle();
    sa_levels.assign(other.sa_levels.begin(), other.sa_levels.end());
    this->levels.resize(sa_levels.size());
    this->update(detail::view_of(csr(*other.A_ptr)),
                 detail::copied_coarsening<coarsening<MemorySpace>, decltype(other.levels)>{
                     {exec, state_, sa_levels}, other.levels});
  }

  /// Builds the hierarchy of a square matrix in any format and space, and waits for the stream.
  /// \param exec Where to run.
  /// \param A The matrix, which is copied.
  /// \param B What A nearly takes to zero, away from its boundary conditions: one vector, or an
  ///          array2d with one in each column, such as rigid_body_modes gives.
  /// \throws invalid_input_exception if a shape or an option does not fit, or naming the first row
  ///         whose diagonal is zero or missing. The hierarchy is then as it was.
  template <class Policy, class Matrix, class Candidates, detail::if_candidates<Candidates> = 0>
  void initialize(const any_policy<Policy>& exec, const Matrix& A, const Candidates& B) {
    auto given = detail::given_candidates<V, MemorySpace>(name, exec, A.num_rows, B);
    build(detail::derived(exec), A, std::move(given.values), given.num_cols);
  }

  /// Builds the hierarchy with the default B: a column for each unknown of a node, with ones at
  /// that unknown. If the unknowns of a scalar problem are seen to be scaled, it estimates their
  /// scales.
  template <class Policy, class Matrix>
  void initialize(const any_policy<Policy>& exec, const Matrix& A) {
    build(detail::derived(exec), A, {}, 0);
  }

  /// Builds the hierarchy with no policy, from a matrix and, if there is one, B.
  template <class Matrix, class... Candidates, detail::if_matrix<Matrix> = 0>
  void initialize(const Matrix& A, const Candidates&... B) {
    initialize(MemorySpace{}, A, B...);
  }

  /// The name of initialize in CUSP 0.5.
  template <class... Arguments>
  void sa_initialize(const Arguments&... arguments) {
    initialize(arguments...);
  }

  /// Takes new values of the same pattern. It keeps the aggregates and the products' patterns,
  /// unless strong connections have become negligible or the reverse. Then, and with a Format or a
  /// step of your own, it starts afresh.
  /// \throws invalid_input_exception if the pattern differs or the diagonal has a zero.
  /// \throws std::bad_alloc with the levels half done, so that the call must be made again.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& given, const Matrix& A) {
    const detail::traced_range trace(name);
    Policy& exec = detail::derived(given);
    detail::with_canonical_view<IndexType, V, MemorySpace>(name, exec, A, [&](const auto& finest) {
      this->require_pattern(name, detail::context_for<csr>(name, exec), finest);
      if (sa_levels.empty()) return;
      const coarsening<Policy> kept{exec, state_, sa_levels};
      if (!has_patterns_ || !coarsening<Policy>::keeps_patterns || this->is_outdated(finest, kept))
        return build(exec, finest, sa_levels[0].B,
                     state_.has_given_b ? state_.finest.candidates : 0);
      this->update(finest, kept);
    });
  }

  /// `update_values` with no policy: it runs where the hierarchy is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

 private:
  template <class, class, class, class, class, class>
  friend class smoothed_aggregation;
  static constexpr const char* name = detail::aggregation_name;

  void choose_cycle() {
    cycle_options& cycle = this->cycle_ = state_.options;
    if (cycle.smoother == smoother_kind::automatic)
      cycle.smoother =
          state_.finest.candidates == 1 ? smoother_kind::jacobi : smoother_kind::chebyshev;
    if (cycle.sweeps == 0) cycle.sweeps = cycle.smoother == smoother_kind::chebyshev ? 2 : 1;
  }

  // It builds another object, so that a failure leaves this one as it was. With no
  // `candidates`, it takes the default B.
  template <class Policy, class Matrix>
  void build(Policy& exec, const Matrix& A, array1d<V, MemorySpace> B, std::size_t candidates) {
    const detail::traced_range trace(name);
    detail::require_block_size(name, A.num_rows, state_.options.block_size);
    detail::require_share(name, "the strength", state_.options.strength.value_or(0));
    if (state_.options.smoother == smoother_kind::fine_coarse) detail::fail_without_splitting(name);
    smoothed_aggregation built(state_.options);
    built.min_level_size = this->min_level_size;
    built.max_levels = this->max_levels;
    if (A.num_rows != 0 || A.num_cols != 0) {
      built.has_patterns_ = coarsening<Policy>::keeps_patterns;
      detail::with_canonical_view<IndexType, V, MemorySpace>(
          name, exec, A, [&](const auto& finest) {
            const auto context = detail::context_for<csr>(name, exec);
            const V* const given = candidates == 1 ? detail::raw_cbegin(B) : nullptr;
            // A user's own steps get the matrix and the vectors as they are.
            built.state_.decide(
                coarsening<Policy>::makes_coarse_matrix
                    ? detail::matrix_statistics{}
                    : detail::sample_statistics(context, detail::rows_of(finest), given),
                candidates);
            built.choose_cycle();
            coarsening<Policy> method{exec, built.state_, built.sa_levels};
            method.start(A.num_rows, std::move(B));
            built.set_up(finest, method);
          });
    }
    *this = std::move(built);
  }

  detail::aggregation_state<IndexType, V, MemorySpace> state_;
  bool has_patterns_ = false;
};

CUSP_NAMESPACE_END

#include <cusp/legacy/aggregation_options.h>
