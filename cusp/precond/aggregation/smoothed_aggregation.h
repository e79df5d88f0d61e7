/// \file
/// Algebraic multigrid by smoothed aggregation.
#pragma once

#include <cusp/multilevel.h>
#include <cusp/precond/aggregation/detail/coarsening.h>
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
    : public multilevel<IndexType, ValueType, MemorySpace, Format, Smoother, Solver> {
  using base = multilevel<IndexType, ValueType, MemorySpace, Format, Smoother, Solver>;
  using V = ValueType;
  using csr = csr_matrix<IndexType, ValueType, MemorySpace>;
  using coarsening = detail::coarsening<IndexType, ValueType, MemorySpace>;
  template <class T>
  using if_candidates =
      std::enable_if_t<detail::is_array<T> || detail::has_format<T, array2d_format>, int>;

 public:
  std::vector<sa_level<csr>> sa_levels;  ///< What the set-up found on each level.

  /// An operator of order 0, to be initialised.
  smoothed_aggregation() = default;

  /// The same, with the options that initialize will use.
  explicit smoothed_aggregation(const options& chosen) : options_(chosen) {
    this->min_level_size = chosen.coarse_size, this->max_levels = chosen.max_levels;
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

  /// The same with a near-nullspace vector.
  template <class Matrix, class Candidates, class Legacy, class = typename Legacy::IndexArray>
  smoothed_aggregation(const Matrix& A, const Candidates& B, const Legacy& steps) {
    this->min_level_size = steps.min_level_size, this->max_levels = steps.max_levels;
    initialize(steps.policy(), A, B);
  }

  /// A copy from another memory space, with the same levels.
  template <class OtherSpace, class OtherSmoother, class OtherSolver, class OtherFormat>
  smoothed_aggregation(const smoothed_aggregation<IndexType, V, OtherSpace, OtherSmoother,
                                                  OtherSolver, OtherFormat>& other)
      : smoothed_aggregation(other.options_) {
    this->min_level_size = other.min_level_size, this->max_levels = other.max_levels;
    if (other.levels.empty()) return;
    MemorySpace exec;
    const csr finest = *other.A_ptr;
    start(exec, finest, other.candidates_);
    sa_levels.assign(other.sa_levels.begin(), other.sa_levels.end());
    this->levels.resize(sa_levels.size());
    for (std::size_t l = 0; l < sa_levels.size(); ++l) {
      if (l != 0) coarse_matrix(l) = other.levels[l].A;
      prepare_level(exec, l, finest);
      if (l + 1 == sa_levels.size()) break;
      this->levels[l].P = other.levels[l].P, this->levels[l].R = other.levels[l].R;
      prepare_transfers(exec, l);
    }
    finish(exec, finest);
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

  /// The same, where B has a column for each unknown of a node, with ones at that unknown.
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

  /// Either of those, where the hierarchy is.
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
      pattern_.require(name, "the matrix",
                       detail::pattern_of(name, detail::context_for<csr>(name, exec), finest));
      if (sa_levels.empty()) return;
      if (!can_repeat_ || !coarsening::template is_repeatable<Policy>)
        return build(exec, finest, sa_levels[0].B, candidates_);
      const auto chain = begin_chain<Policy>();
      for (std::size_t l = 0; l < sa_levels.size(); ++l) {
        prepare_level(exec, l, finest);
        if (l + 1 != sa_levels.size()) compute_next(exec, l, finest);
      }
      finish(exec, finest);
    });
  }

  /// The same, where the hierarchy is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

 private:
  template <class, class, class, class, class, class>
  friend class smoothed_aggregation;
  static constexpr const char* name = "cusp::precond::aggregation::smoothed_aggregation";
  static constexpr bool is_csr = std::is_same_v<typename base::matrix_type, csr>;

  template <class Policy>
  static detail::kernel_chain begin_chain() {
    return detail::kernel_chain::begin_if(base::is_fused &&
                                          std::is_same_v<Solver, thrust::use_default> &&
                                          detail::is_own_policy<Policy>);
  }

  std::size_t checked_block_size(std::size_t rows) const {
    if (options_.block_size == 0 || rows % options_.block_size != 0)
      detail::fail(name, "the block size ", options_.block_size, " does not divide ", rows,
                   " rows");
    return options_.block_size;
  }

  csr& coarse_matrix(std::size_t l) {
    if constexpr (is_csr) {
      return this->levels[l].A;
    } else {
      return sa_levels[l].A_;
    }
  }
  const csr& matrix_of(std::size_t l, const csr& finest) {
    return l == 0 ? finest : coarse_matrix(l);
  }

  template <class Policy, class Matrix>
  void build(Policy& exec, const Matrix& A, array1d<V, MemorySpace> B, std::size_t candidates) {
    const detail::traced_range trace(name);
    checked_block_size(A.num_rows);
    if (!(options_.strength.value_or(0) >= 0) || options_.strength > 1)
      detail::fail(name, "the strength must be from 0 to 1, but is ", *options_.strength);
    smoothed_aggregation built(options_);
    built.min_level_size = this->min_level_size, built.max_levels = this->max_levels;
    if (A.num_rows != 0 || A.num_cols != 0) {
      detail::with_canonical<IndexType, V, MemorySpace>(name, exec, A, [&](const csr& finest) {
        built.coarsen(exec, finest, std::move(B), candidates);
      });
    }
    *this = std::move(built);
  }

  template <class Policy>
  void start(Policy& exec, const csr& finest, std::size_t candidates) {
    detail::set_shape(*this, finest.num_rows, finest.num_cols, finest.num_entries);
    pattern_ = detail::pattern_of(name, detail::context_for<csr>(name, exec), finest);
    candidates_ = candidates;
    cycle_options& cycle = this->cycle_ = options_;
    if (cycle.smoother == smoother_kind::automatic)
      cycle.smoother = candidates == 1 ? smoother_kind::jacobi : smoother_kind::chebyshev;
    if (cycle.sweeps == 0) cycle.sweeps = cycle.smoother == smoother_kind::jacobi ? 1 : 2;
  }

  template <class Policy>
  void coarsen(Policy& exec, const csr& finest, array1d<V, MemorySpace> B, std::size_t candidates) {
    // So that no level moves, which might copy it. Each has at most 4/5 of the rows before it.
    const std::size_t most = std::clamp<std::size_t>(this->max_levels, 1, 200);
    this->levels.reserve(most), sa_levels.reserve(most), steps_.reserve(most);
    const auto chain = begin_chain<Policy>();
    start(exec, finest, candidates);
    can_repeat_ = is_csr && coarsening::template is_repeatable<Policy>;
    detail::coarsening_choices choices{
        options_.block_size, candidates,
        options_.strength.value_or(candidates == 1 && options_.block_size == 1 ? 0.3 : 0)};
    this->levels.emplace_back(), sa_levels.emplace_back().B.swap(B);
    for (std::size_t l = 0;; ++l) {
      prepare_level(exec, l, finest);
      const csr& A = matrix_of(l, finest);
      if (A.num_rows <= this->min_level_size || l + 1 == most) break;
      steps_.emplace_back().choose(exec, A, detail::raw_cbegin(reciprocals(l)), choices,
                                   sa_levels[l], B);
      if (sa_levels[l].T.num_cols == 0 || 5 * sa_levels[l].T.num_cols > 4 * A.num_rows) break;
      this->levels.emplace_back(), sa_levels.emplace_back().B.swap(B);
      compute_next(exec, l, finest);
      choices.block_size = candidates;
      if (!options_.strength && !steps_[l].found_very_weak) choices.strength = 0;
    }
    finish(exec, finest);
  }

  auto& reciprocals([[maybe_unused]] std::size_t l) {
    if constexpr (base::is_fused) {
      return this->levels[l].smoother.reciprocals;
    } else {
      return this->levels[l].residual;  // It is free until the first cycle.
    }
  }

  template <class Policy>
  void prepare_level(Policy& exec, std::size_t l, const csr& finest) {
    using namespace detail;
    const auto context = context_for<csr>(name, exec);
    const csr& A = matrix_of(l, finest);
    auto& own = this->levels[l];
    reciprocals(l) = nonzero_diagonal<V, MemorySpace>(name, exec, A, true);
    if constexpr (base::is_fused) {
      if (l != 0) {
        // Rounding is made good for one near-nullspace vector only, and within float's range.
        const bool rounds = options_.single_precision && candidates_ == 1 &&
                            spread_of(context, reciprocals(l)) < 1e50;
        own.smoother.A.prepare(context, rows_of(A), A.num_cols, rounds, raw_cbegin(sa_levels[l].B),
                               false);
      } else if (this->A_ptr.use_count() == 1) {
        this->A_ptr->update_values(exec, A);
      } else {
        this->A_ptr = std::make_shared<typename base::finest_type>(exec, A);
      }
      own.smoother.radius = sa_levels[l].rho_DinvA =
          estimate_scaled_radius(context, raw_cbegin(reciprocals(l)), A.num_rows,
                                 [&](const auto& step) { this->multiply_level(context, l, step); });
    } else {
      sa_levels[l].rho_DinvA = eigen::estimate_rho_Dinv_A(exec, A);
      context.call_out([&] {
        if (l == 0) this->A_ptr = std::make_shared<typename base::finest_type>(A);
        if (l != 0 && !is_csr) own.A = A;
        own.smoother.initialize(l == 0 ? *this->A_ptr : own.A, sa_levels[l]);
        own.x.resize(A.num_rows), own.b.resize(A.num_rows);
      });
    }
  }

  template <class Policy>
  void compute_next(Policy& exec, std::size_t l, const csr& finest) {
    const auto compute = [&](csr& P, csr& R) {
      steps_[l].compute(exec, matrix_of(l, finest), detail::raw_cbegin(reciprocals(l)),
                        sa_levels[l], P, R, coarse_matrix(l + 1));
    };
    if constexpr (is_csr) {
      compute(this->levels[l].P, this->levels[l].R);
    } else {
      csr P, R;
      compute(P, R);
      cusp::convert(exec, P, this->levels[l].P), cusp::convert(exec, R, this->levels[l].R);
    }
    prepare_transfers(exec, l);
  }

  template <class Policy>
  void prepare_transfers([[maybe_unused]] Policy& exec, [[maybe_unused]] std::size_t l) {
    if constexpr (base::is_fused) {
      const auto context = detail::context_for<csr>(name, exec);
      auto& own = this->levels[l];
      own.smoother.P.prepare(context, detail::rows_of(own.P), own.P.num_cols,
                             options_.single_precision, nullptr, true);
      own.smoother.R.prepare(context, detail::rows_of(own.R), own.R.num_cols,
                             options_.single_precision, nullptr, true);
    }
  }

  template <class Policy>
  void finish(Policy& exec, const csr& finest) {
    const auto context = detail::context_for<csr>(name, exec);
    this->prepare_last(context, matrix_of(sa_levels.size() - 1, finest));
    context.wait();
  }

  options options_;
  std::size_t candidates_ = 1;
  detail::emptied_by_move<detail::known_pattern> pattern_;
  bool can_repeat_ = false;
  std::vector<coarsening> steps_;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class M>
inline constexpr bool
    is_costly_preconditioner<precond::aggregation::smoothed_aggregation<I, V, M>> = true;

CUSP_NAMESPACE_END

#include <cusp/legacy/aggregation_options.h>
