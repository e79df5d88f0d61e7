// The multigrid hierarchy on one device. It owns the Galerkin products and their plans, each
// level's precision, and the update. It knows no method: see coarsening.h for what it asks of one.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/backend/kernel_chain.h>
#include <cusp/precond/amg/detail/coarsening.h>
#include <cusp/precond/amg/detail/cycle.h>
#include <cusp/precond/amg/detail/level.h>
#include <cusp/precond/amg/detail/level_loop.h>
#include <cusp/transpose.h>

#include <memory>
#include <optional>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
struct spare_transfers {
  csr_matrix<I, V, Space> P, R, coarse;
};

template <class V>
struct reciprocal_of {
  const V* values;
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t i) const { return V(1) / values[i]; }
};

/// The levels of a multilevel, and their set-up.
template <class I, class V, class Space, class Format, class Smoother, class Solver>
class hierarchy : public emptied_by_move<linear_operator<V, Space>> {
 protected:
  /// Whether the smoother and the format are the built-in ones, whose SpMVs are encoded and fused.
  static constexpr bool is_fused = std::is_same_v<Smoother, thrust::use_default> &&
                                   std::is_same_v<unless_default<Format, csr_format>, csr_format>;

 public:
  /// The type of the levels' matrices.
  using matrix_type = matrix_in_format<unless_default<Format, csr_format>, I, V, Space>;
  /// The type of the finest matrix, which the hierarchy has a copy of.
  using finest_type = std::conditional_t<is_fused, optimized_matrix<I, V, Space>, matrix_type>;

  /// One level.
  struct level {
    matrix_type R;                ///< The restriction, from this level to the next.
    matrix_type A;                ///< The level's matrix. It is empty on level 0; see A_ptr.
    matrix_type P;                ///< The prolongator, from the next level to this one.
    mutable array1d<V, Space> x;  ///< The iterate, for a Smoother or Format of your own.
    mutable array1d<V, Space> b;  ///< The right-hand side, for a Smoother or Format of your own.
    mutable array1d<V, Space> residual;  ///< The residual, for a Smoother or Format of your own.
    /// The level's smoother.
    mutable std::conditional_t<
        is_fused, built_in_smoother,
        typename as_smoother<unless_default<Smoother, precond::jacobi_smoother<V, Space>>>::type>
        smoother;
    level_plan<I, V, Space, is_fused> plan =
        {};  ///< What the library keeps for the cycle and for updates.
  };

  std::vector<level> levels;  ///< The levels, from the finest.
  /// The solver of the coarsest level.
  mutable unless_default<Solver, coarse_solver<V, Space>> solver;
  std::shared_ptr<finest_type> A_ptr;  ///< The finest matrix.
  std::size_t min_level_size = 500;    ///< A level of at most this many rows is the coarsest.
  std::size_t max_levels = 10;         ///< The hierarchy has at most this many levels.

 protected:
  using csr = csr_matrix<I, V, Space>;   ///< The format in which the set-up works.
  using csr_in = csr_view<I, V, Space>;  ///< What the set-up reads.

  cycle_options cycle_;  ///< The options of the cycle, with the smoother and its sweeps decided.
  bool solves_last_ =
      false;  ///< False if the coarsest level is too large to solve, and is smoothed.
  bool factors_last_ = false;  ///< Whether it is solved however large it is.

  /// Fills an empty hierarchy, and waits for the stream. `finest` has sorted rows and no
  /// duplicates.
  template <class Coarsening>
  void set_up(const csr_in& finest, Coarsening coarsening) {
    // So that no level moves, which might copy it.
    levels.reserve(std::clamp<std::size_t>(max_levels, 1, deepest_hierarchy));
    levels.emplace_back();
    compute<false>(finest, coarsening);
  }

  /// Computes the values of the levels that there are, and waits for the stream.
  template <class Coarsening>
  void update(const csr_in& finest, Coarsening coarsening) {
    compute<true>(finest, coarsening);
  }

  /// Fills an empty hierarchy so that its cycle is the adjoint of the other's, and waits for the
  /// stream. The sweeps before and after a correction mirror each other, so they keep their order.
  void become_adjoint_of(const context_in<Space>& context, const hierarchy& other) {
    if (other.levels.empty()) return;
    const auto exec = policy_of(context);
    csr finest, transposed;
    cusp::convert(exec, *other.A_ptr, finest);
    cusp::adjoint(exec, finest, transposed);
    A_ptr = std::make_shared<finest_type>();
    optimized_access::encode_checked(context, transposed, *A_ptr);
    pattern_ = optimized_access::pattern(*A_ptr);
    set_shape(*this, other.num_rows, other.num_cols, other.num_entries);
    min_level_size = other.min_level_size;
    max_levels = other.max_levels;
    cycle_ = other.cycle_;
    solves_last_ = other.solves_last_;
    solver = other.solver.adjoint(context);
    levels.resize(other.levels.size());
    for (std::size_t l = 0; l < levels.size(); ++l) {
      const level& given = other.levels[l];
      level& own = levels[l];
      const auto take = [&](const csr& from, csr& to, auto& encoded, bool is_transfer) {
        if (from.num_rows == 0) return;
        cusp::adjoint(exec, from, to);
        encoded.prepare(context, to, false, nullptr, is_transfer);
      };
      take(given.A, own.A, own.plan.A, false);
      take(given.R, own.P, own.plan.P, true);
      take(given.P, own.R, own.plan.R, true);
      own.plan.spectral_radius = given.plan.spectral_radius;
      allocate_unfilled(own.plan.weights, given.plan.weights.size());
      copy_elements(context, given.plan.weights, own.plan.weights);
      for_each_element(context, conjugate_step{}, updates(own.plan.weights));
      group_rows(context, l, rows_of(l == 0 ? transposed : own.A));
    }
    context.wait();
  }

  /// Whether new values of the same pattern call for a new set-up.
  template <class Coarsening>
  bool is_outdated(const csr_in& finest, const Coarsening& coarsening) const {
    const auto context = context_for<csr>(Coarsening::name, coarsening.exec);
    const auto reciprocals = inverted_diagonal(Coarsening::name, context, rows_of(finest));
    return levels.size() > 1 && coarsening.is_outdated(fine_type{finest, reciprocals.data(), 0});
  }

  /// Throws unless `finest` has the pattern that the levels were made from.
  void require_pattern(const char* function, const context_in<Space>& context,
                       const csr_in& finest) const {
    pattern_.require(function, "the matrix", pattern_of(function, context, finest));
  }

  /// The shape of level l's matrix.
  matrix_base<int, int, any_memory, known_format> shape_of(std::size_t l) const {
    if (l == 0) return *this;
    return levels[l].A;
  }

 private:
  template <class, class>
  friend struct level_visit;

  static constexpr bool groups_rows = is_fused && std::is_same_v<context_in<Space>, cpu_context>;
  using fine_type = fine_level<I, V, Space>;
  using scratch_values = scratch<V, context_in<Space>>;

  // What compute_levels does on one device.
  template <class Coarsening>
  struct level_steps {
    hierarchy& owner;
    Coarsening& coarsening;
    context_in<Space> context;
    csr_in A;  // The current level's matrix.
    scratch_values reciprocals = {};
    scratch_values gross = {};  // See galerkin.h.
    std::optional<fine_type> fine = {};
    // Where the levels are not CSR, the set-up has its own copies.
    spare_transfers<I, V, Space> spare = {};
    csr own_matrix = {};

    std::size_t total_rows(std::size_t) const { return A.num_rows; }
    bool has_next(std::size_t l) const { return l + 1 < owner.levels.size(); }
    std::size_t choose(std::size_t l) { return coarsening.choose(l, *fine); }

    std::size_t open(std::size_t l, bool) {
      reciprocals = inverted_diagonal(Coarsening::name, context, rows_of(A));
      const auto diagonal = tabulated(A.num_rows, reciprocal_of<V>{reciprocals.data()});
      if (l == 0) gross = scratch_copy<V>(context, diagonal);
      fine.emplace(owner.prepare_level(context, l, A, reciprocals, coarsening));
      return A.num_entries;
    }

    bool coarsen(std::size_t l, const level_budget& budget) {
      auto& levels = owner.levels;
      if (!has_next(l)) levels.emplace_back();
      if (owner.coarsen(context, l, *fine, coarsening, budget, gross, spare)) return true;
      levels.pop_back();
      levels[l].P = matrix_type();
      levels[l].R = matrix_type();
      levels[l].plan.galerkin = {};
      levels[l].plan.is_coarse = {};
      spare = {};
      return false;
    }

    void close(std::size_t l, level_role role) {
      auto& levels = owner.levels;
      if constexpr (is_fused) {
        find_smoother_weights(context, owner.cycle_, rows_of(A), reciprocals.data(),
                              levels[l].plan);
        if (role != level_role::solved) owner.group_rows(context, l, rows_of(A));
      }
      if (role != level_role::coarsened) {
        owner.prepare_last(context, A, gross.data(), role == level_role::solved);
      } else if constexpr (std::is_same_v<matrix_type, csr>) {
        A = view_of(levels[l + 1].A);
      } else {
        cusp::convert(coarsening.exec, spare.P, levels[l].P);
        cusp::convert(coarsening.exec, spare.R, levels[l].R);
        cusp::convert(coarsening.exec, spare.coarse, levels[l + 1].A);
        own_matrix = std::exchange(spare, {}).coarse;
        A = view_of(own_matrix);
      }
    }
  };

  template <bool IsUpdate, class Coarsening>
  void compute(const csr_in& finest, Coarsening& coarsening) {
    const auto context = context_for<csr>(Coarsening::name, coarsening.exec);
    constexpr bool is_all_ours = is_fused && std::is_same_v<Solver, thrust::use_default> &&
                                 is_own_policy<std::decay_t<decltype(coarsening.exec)>>;
    const auto chain = kernel_chain::begin_if(is_all_ours);
    if (this->num_rows == 0) {
      set_shape(*this, finest.num_rows, finest.num_cols, finest.num_entries);
      if (!is_fused) pattern_ = pattern_of(Coarsening::name, context, finest);
    }
    level_steps<Coarsening> steps{*this, coarsening, context, finest};
    compute_levels<IsUpdate>(steps, coarsening, min_level_size, max_levels);
    context.wait();
  }

  // Readies level l's matrix and smoother for the cycle.
  template <class Coarsening>
  fine_type prepare_level(const context_in<Space>& context, std::size_t l, const csr_in& A,
                          const scratch_values& reciprocals, Coarsening& coarsening) {
    auto& exec = coarsening.exec;
    auto& plan = levels[l].plan;
    if constexpr (is_fused) {
      // An update must not estimate the spectral radius from the old values.
      if constexpr (groups_rows) plan.A = {};
      if (l != 0) {
        const V* const B = coarsening.near_nullspace(l);
        // Rounding needs a vector whose product it can keep, and values within float's range.
        const bool rounds = cycle_.single_precision && B != nullptr &&
                            !plan.A.is_tiny(rows_of(A)) &&
                            dynamic_range(context, reciprocals) < 1e50;
        plan.A.prepare(context, A, rounds, B, false);
      } else if (A_ptr.use_count() == 1) {
        A_ptr->update_values(exec, A);
      } else {
        const auto finest = std::make_shared<finest_type>();
        optimized_access::encode_checked(context, A, *finest);
        A_ptr = finest;
        pattern_ = optimized_access::pattern(*finest);
      }
      if (coarsening.uses_spectral_radius() || uses_spectral_radius(cycle_.smoother)) {
        plan.spectral_radius = estimate_jacobi_radius(
            context, reciprocals,
            [&](const auto& epilogue) { multiply_level(context, l, epilogue); });
      }
    } else {
      plan.spectral_radius = eigen::estimate_rho_Dinv_A(exec, A);
    }
    const fine_type fine{A, reciprocals.data(), plan.spectral_radius};
    [[maybe_unused]] auto& description = coarsening.describe(l, fine);
    if constexpr (!is_fused) {
      context.call_out([&] {
        if (l == 0) A_ptr = std::make_shared<finest_type>(A);
        levels[l].smoother.initialize(l == 0 ? *A_ptr : levels[l].A, description);
        for (auto* work : {&levels[l].x, &levels[l].b, &levels[l].residual})
          work->resize(A.num_rows);
      });
    }
    return fine;
  }

  // Makes P, R and the matrix of level l + 1, which go in `spare` if the levels are not CSR. It
  // gives up if that is over the budget.
  template <class Coarsening>
  bool coarsen(const context_in<Space>& context, std::size_t l, const fine_type& fine,
               Coarsening& coarsening, [[maybe_unused]] const level_budget& budget,
               scratch_values& gross, [[maybe_unused]] spare_transfers<I, V, Space>& spare) {
    auto& plan = levels[l].plan;
    const auto result = [&]() -> level_transfers<I, V, Space> {
      if constexpr (std::is_same_v<matrix_type, csr>) {
        return {levels[l].P, levels[l].R, levels[l + 1].A, plan.is_coarse};
      } else {
        return {spare.P, spare.R, spare.coarse, plan.is_coarse};
      }
    }();
    const auto& [P, R, coarse, is_coarse] = result;
    const transfer_facts facts = coarsening.interpolate(l, fine, result);
    if constexpr (!Coarsening::makes_coarse_matrix) {
      if (!facts.has_restriction) cusp::adjoint(coarsening.exec, P, R);
      require_transfer_shapes(Coarsening::name, R, fine.A, P,
                              decltype(shape_of(l))(P.num_cols, P.num_cols));
      if (!std::is_same_v<matrix_type, csr>) plan.galerkin = {};  // `coarse` has no pattern yet.
      const galerkin_limits most_terms = budget.terms(P.num_rows, P.num_cols);
      if (!plan.galerkin.multiply(context, R, fine.A, P, facts, most_terms, coarse) ||
          static_cast<double>(coarse.num_entries) > budget.entries)
        return false;
    }
    auto coarse_gross = make_scratch<V>(context, coarse.num_rows);
    for_each_row(
        context, rows_of(R),
        mend_diagonal<I, V>{rows_of(R), rows_of(P), rows_of(coarse), !facts.has_restriction,
                            gross.data(), coarse_gross.data(), raw_begin(coarse.values)});
    gross = std::move(coarse_gross);
    plan.P.prepare(context, P, cycle_.single_precision, nullptr, true);
    plan.R.prepare(context, R, cycle_.single_precision, nullptr, true);
    return true;
  }

  // Makes the coarsest level's solver. The built-in one may be dense, so it needs a small level.
  void prepare_last(const context_in<Space>& context, const csr_in& A,
                    [[maybe_unused]] const V* gross, bool is_small) {
    constexpr bool is_built_in = std::is_same_v<Solver, thrust::use_default>;
    solves_last_ = !is_built_in || is_small || factors_last_;
    if constexpr (is_built_in) {
      solver = solves_last_ ? decltype(solver)(context, A, gross) : decltype(solver)();
    } else {
      context.call_out([&] { solver = Solver(csr(A)); });
    }
  }

  // On the CPU, gives level l's matrix its form for the cycle, which depends on the smoother's
  // weights.
  void group_rows([[maybe_unused]] const context_in<Space>& context, [[maybe_unused]] std::size_t l,
                  [[maybe_unused]] const raw_rows<I, V>& A) {
    if constexpr (groups_rows) {
      auto& plan = levels[l].plan;
      if (l != 0 || plan.A.beats(*A_ptr, plan.weights)) plan.A.group(context, A, plan.weights);
    }
  }

  // An SpMV with level l's matrix.
  void multiply_level(const context_in<Space>& context, std::size_t l,
                      const cycle_epilogue<V>& epilogue) const {
    if (l != 0 || levels[l].plan.A.is_grouped())
      return levels[l].plan.A.multiply(context, levels[l].A, epilogue);
    if constexpr (is_fused) {
      optimized_access::multiply<V>(context, *A_ptr, epilogue.own.x, epilogue);
    } else {
      levels[l].plan.A.multiply(context, *A_ptr, epilogue);
    }
  }

  emptied_by_move<known_pattern> pattern_;
};

// One cycle from zero for each of several interleaved vectors. The hierarchy has the built-in
// format, smoother and solver.
template <class I, class V, class Space, class Default = thrust::use_default>
void cycle_interleaved(const context_in<Space>& context,
                       const hierarchy<I, V, Space, Default, Default, Default>& levels,
                       const interleaved_columns<I, V>& columns, const V* b, V* x) {
  const auto work = make_scratch<V>(context, levels.num_rows * columns.width);
  level_visit<hierarchy<I, V, Space, Default, Default, Default>, interleaved_columns<I, V>>{
      context, levels, 0, b, x, work.data(), true, columns}
      .run();
}

CUSP_NAMESPACE_END
