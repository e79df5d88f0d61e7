/// \file
/// Algebraic multigrid by smoothed aggregation.
#pragma once

#include <cusp/detail/amg/coarsening/aggregation.h>
#include <cusp/detail/amg/coarsening/copied.h>
#include <cusp/multilevel.h>
#include <cusp/precond/aggregation/options.h>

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
  template <class T>
  using if_candidates =
      std::enable_if_t<detail::is_array<T> || detail::has_format<T, array2d_format>, int>;

 public:
  std::vector<sa_level<csr>> sa_levels;  ///< What the set-up found on each level.

  /// An operator of order 0, to be initialised.
  smoothed_aggregation() = default;

  /// An operator of order 0, with the options that initialize will use.
  explicit smoothed_aggregation(const options& chosen) : state_{chosen, 1, {}} {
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
            if_candidates<Candidates> = 0>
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
    choose_cycle(other.state_.candidates);
    sa_levels.assign(other.sa_levels.begin(), other.sa_levels.end());
    this->levels.resize(sa_levels.size());
    this->update(*other.A_ptr,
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
  template <class Policy, class Matrix, class Candidates, if_candidates<Candidates> = 0>
  void initialize(const any_policy<Policy>& exec, const Matrix& A, const Candidates& B) {
    array2d<V, MemorySpace> by_rows;
    cusp::convert(exec, B, by_rows);
    if (by_rows.num_rows != A.num_rows || by_rows.num_cols == 0) {
      detail::fail(name, "the matrix has ", A.num_rows, " rows but B is ", by_rows.num_rows, " x ",
                   by_rows.num_cols);
    }
    build(detail::derived(exec), A, std::move(by_rows.values), by_rows.num_cols);
  }

  /// Builds the hierarchy with the default B: a column for each unknown of a node, with ones at
  /// that unknown.
  template <class Policy, class Matrix>
  void initialize(const any_policy<Policy>& exec, const Matrix& A) {
    const std::size_t size = checked_block_size(A.num_rows);
    array1d<V, MemorySpace> B;
    detail::resize_unfilled(B, A.num_rows * size);
    detail::set_elements(detail::context_for<csr>(name, exec),
                         detail::lay_out<row_major>(detail::raw_begin(B), A.num_rows, size, size),
                         detail::one_for_own_unknown{size});
    build(detail::derived(exec), A, std::move(B), size);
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

  /// Takes new values of the same pattern. It keeps the aggregates and the products' patterns, and
  /// so suits values that change gradually. With a Format or a step of your own, it starts afresh.
  /// \throws invalid_input_exception if the pattern differs or the diagonal has a zero.
  /// \throws std::bad_alloc with the levels half done, so that the call must be made again.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& given, const Matrix& A) {
    const detail::traced_range trace(name);
    Policy& exec = detail::derived(given);
    detail::with_canonical<IndexType, V, MemorySpace>(name, exec, A, [&](const csr& finest) {
      this->require_pattern(name, detail::context_for<csr>(name, exec), finest);
      if (sa_levels.empty()) return;
      if (!has_patterns_ || !coarsening<Policy>::keeps_patterns)
        return build(exec, finest, sa_levels[0].B, state_.candidates);
      this->update(finest, coarsening<Policy>{exec, state_, sa_levels});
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

  std::size_t checked_block_size(std::size_t rows) const {
    const std::size_t size = state_.options.block_size;
    if (size == 0 || rows % size != 0)
      detail::fail(name, "the block size ", size, " does not divide ", rows, " rows");
    return size;
  }

  void choose_cycle(std::size_t candidates) {
    state_.candidates = candidates;
    cycle_options& cycle = this->cycle_ = state_.options;
    if (cycle.smoother == smoother_kind::automatic)
      cycle.smoother = candidates == 1 ? smoother_kind::jacobi : smoother_kind::chebyshev;
    if (cycle.sweeps == 0) cycle.sweeps = cycle.smoother == smoother_kind::jacobi ? 1 : 2;
  }

  // It builds another object, so that a failure leaves this one as it was.
  template <class Policy, class Matrix>
  void build(Policy& exec, const Matrix& A, array1d<V, MemorySpace> B, std::size_t candidates) {
    const detail::traced_range trace(name);
    checked_block_size(A.num_rows);
    if (const double strength = state_.options.strength.value_or(0);
        !(strength >= 0) || strength > 1)
      detail::fail(name, "the strength must be from 0 to 1, but is ", strength);
    smoothed_aggregation built(state_.options);
    built.min_level_size = this->min_level_size;
    built.max_levels = this->max_levels;
    if (A.num_rows != 0 || A.num_cols != 0) {
      built.choose_cycle(candidates);
      built.has_patterns_ = coarsening<Policy>::keeps_patterns;
      // A user's smoother may keep a reference to its sa_level.
      built.sa_levels.reserve(std::min(this->max_levels, detail::deepest_hierarchy));
      built.sa_levels.emplace_back().B.swap(B);
      detail::with_canonical<IndexType, V, MemorySpace>(name, exec, A, [&](const csr& finest) {
        built.set_up(finest, coarsening<Policy>{exec, built.state_, built.sa_levels});
      });
    }
    *this = std::move(built);
  }

  detail::aggregation_state<IndexType, V, MemorySpace> state_;
  bool has_patterns_ = false;
};

CUSP_NAMESPACE_END

#include <cusp/legacy/aggregation_options.h>
