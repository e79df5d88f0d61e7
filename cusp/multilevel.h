/// \file
/// A hierarchy of ever coarser matrices, and the cycle that solves with it.
#pragma once

#include <cusp/detail/lu.h>
#include <cusp/detail/stored_operator.h>
#include <cusp/dia_matrix.h>
#include <cusp/hyb_matrix.h>
#include <cusp/krylov/detail/stationary.h>
#include <cusp/multilevel/cycle_options.h>
#include <cusp/multilevel/dense_inverse.h>
#include <cusp/multilevel/fused_level.h>
#include <cusp/precond/smoother/jacobi_smoother.h>
#include <cusp/precond/smoother/polynomial_smoother.h>

#include <memory>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Choice, class Default>
using unless_default =
    std::conditional_t<std::is_same_v<Choice, thrust::use_default>, Default, Choice>;

template <class Format, class I, class V, class M>
using matrix_in_format = std::conditional_t<
    std::is_same_v<Format, csr_format>, csr_matrix<I, V, M>,
    std::conditional_t<
        std::is_same_v<Format, coo_format>, coo_matrix<I, V, M>,
        std::conditional_t<std::is_same_v<Format, dia_format>, dia_matrix<I, V, M>,
                           std::conditional_t<std::is_same_v<Format, ell_format>,
                                              ell_matrix<I, V, M>, hyb_matrix<I, V, M>>>>>;

// CUSP 0.4 named the relaxations themselves.
template <class Smoother>
struct as_smoother : exactly<Smoother> {};
template <class V, class M>
struct as_smoother<relaxation::jacobi<V, M>> : exactly<precond::jacobi_smoother<V, M>> {};
template <class V, class M>
struct as_smoother<relaxation::polynomial<V, M>> : exactly<precond::polynomial_smoother<V, M>> {};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A multigrid hierarchy. A method such as precond::aggregation::smoothed_aggregation fills it.
///
/// With the default Format and Smoother, the cycle reads its own copies of the levels, and threads
/// may share the hierarchy if Solver is the default too. Otherwise each thread needs its own.
/// \tparam Format The tag of the levels' format; CSR by default.
/// \tparam Smoother It has `initialize(A, level)`, `presmooth(A, b, x)` for an x of zeros, and
///         `postsmooth(A, b, x)`; see precond::jacobi_smoother.
/// \tparam Solver It is made from the last level's matrix, and called as `(b, x)` on host arrays.
template <class IndexType, class ValueType, class MemorySpace, class Format = thrust::use_default,
          class Smoother = thrust::use_default, class Solver = thrust::use_default>
class multilevel : public detail::emptied_by_move<linear_operator<ValueType, MemorySpace>> {
 protected:
  /// Whether the built-in cycle runs.
  static constexpr bool is_fused =
      std::is_same_v<Smoother, thrust::use_default> &&
      std::is_same_v<detail::unless_default<Format, csr_format>, csr_format>;

 private:
  using V = ValueType;
  using context_type = detail::context_in<MemorySpace>;
  using array = array1d<ValueType, MemorySpace>;
  static constexpr bool has_own_solver = std::is_same_v<Solver, thrust::use_default>;

 public:
  /// The type of the levels' matrices.
  using matrix_type = detail::matrix_in_format<detail::unless_default<Format, csr_format>,
                                               IndexType, V, MemorySpace>;
  /// The type of the finest one, which the hierarchy has a copy of.
  using finest_type =
      std::conditional_t<is_fused, optimized_matrix<IndexType, V, MemorySpace>, matrix_type>;

  /// One level.
  struct level {
    matrix_type R;           ///< From this level to the next.
    matrix_type A;           ///< Empty on level 0; see A_ptr.
    matrix_type P;           ///< From the next level to this one.
    mutable array x;         ///< A work vector, which the built-in cycle leaves empty.
    mutable array b;         ///< Another.
    mutable array residual;  ///< Another.
    /// The level's smoother.
    mutable std::conditional_t<is_fused, detail::fused_level<IndexType, V, MemorySpace>,
                               typename detail::as_smoother<detail::unless_default<
                                   Smoother, precond::jacobi_smoother<V, MemorySpace>>>::type>
        smoother;
  };

  std::vector<level> levels;  ///< From the finest.
  mutable detail::unless_default<Solver, detail::dense_inverse<V, context_type>>
      solver;                          ///< The last level's.
  std::shared_ptr<finest_type> A_ptr;  ///< The finest matrix.
  std::size_t min_level_size = 500;    ///< A level of at most so many rows is the last.
  std::size_t max_levels = 10;         ///< So is this one.

  /// Sets min_level_size for the next set-up.
  void set_min_level_size(std::size_t rows) { min_level_size = rows; }
  /// Sets max_levels for the next set-up.
  void set_max_levels(std::size_t count) { max_levels = count; }

  /// One cycle from x = 0, under a policy.
  template <class Policy, class B, class X>
  void operator()(const any_policy<Policy>& exec, const B& b, X&& x) const {
    const auto context = detail::context_for<multilevel, B, X>(name, exec);
    detail::require_product_shape(name, *this, b, x);
    if (x.size() == 0) return;
    if constexpr (is_fused) {
      detail::on_distinct_pointers<V>(
          context, b, x, [&](const V* from, V* to) { visit(context, 0, from, to, true); });
    } else {
      context.call_out([&] {
        blas::copy(b, levels[0].b);
        blas::fill(levels[0].x, 0);
        visit_generally(0, true);
        blas::copy(levels[0].x, x);
      });
    }
  }

  /// One cycle from x = 0.
  template <class B, class X>
  void operator()(const B& b, X&& x) const {
    (*this)(MemorySpace{}, b, x);
  }

  /// Repeats cycles from the given x, under a policy. As a solver's preconditioner it does better.
  template <class Policy, class B, class X, class Monitor>
  void solve(const any_policy<Policy>& exec, const B& b, X&& x, Monitor& monitor) const {
    const finest_type none;
    detail::iterate_stationary("cusp::multilevel::solve", detail::derived(exec),
                               A_ptr ? *A_ptr : none, x, b, monitor, *this);
  }

  /// Repeats cycles from the given x.
  template <class B, class X, class Monitor>
  void solve(const B& b, X&& x, Monitor& monitor) const {
    solve(MemorySpace{}, b, x, monitor);
  }

  /// The same to a relative 1e-5 in at most 500 cycles, without saying whether it got there.
  template <class B, class X>
  void solve(const B& b, X&& x) const {
    cusp::monitor<V> monitor(b);
    solve(b, x, monitor);
  }

  /// The entries of all levels over those of the finest.
  double operator_complexity() const { return complexity(&shape::num_entries); }
  /// The rows of all levels over those of the finest.
  double grid_complexity() const { return complexity(&shape::num_rows); }

  /// Shows the levels' sizes.
  void print(std::ostream& out = std::cout) const {
    out << "\tNumber of Levels    :\t" << levels.size() << "\n\tOperator Complexity :\t"
        << operator_complexity() << "\n\tGrid Complexity     :\t" << grid_complexity()
        << "\n\tlevel\tunknowns\tnonzeros\n";
    for (std::size_t l = 0; l < levels.size(); ++l) {
      const double share = static_cast<double>(shape_of(l).num_entries) / operator_complexity() /
                           static_cast<double>(this->num_entries);
      out << detail::concatenate("\t", l, "\t", std::setw(8), std::right, shape_of(l).num_rows,
                                 "\t", std::setw(8), shape_of(l).num_entries, "  [", 100 * share,
                                 "%]\n");
    }
    out.flush();
  }

 protected:
  cycle_options cycle_;       ///< With nothing left automatic but the cycle.
  bool solves_last_ = false;  ///< Or else the last level is too large for that, and is smoothed.

  /// Applies a row step to the product with level l's matrix, in the built-in cycle.
  void multiply_level(const context_type& context, std::size_t l,
                      const detail::cycle_step<V>& step) const {
    if (l == 0) return detail::optimized_access::multiply<V>(context, *A_ptr, step.own.x, step);
    levels[l].smoother.A.multiply(context, detail::used_arrays(name, levels[l].A), step);
  }

  /// Makes the last level's solver from its CSR matrix, if that is small enough to hold densely.
  template <class Matrix>
  void prepare_last(const context_type& context, const Matrix& A) {
    constexpr std::size_t always = 1000, most = 20000;
    solves_last_ = !has_own_solver || A.num_rows <= std::clamp(min_level_size, always, most);
    if constexpr (has_own_solver) {
      solver = solves_last_ ? decltype(solver)(context, A) : decltype(solver)();
    } else {
      context.call_out([&] { solver = Solver(A); });
    }
  }

 private:
  using shape = detail::matrix_base<int, int, any_memory, known_format>;
  static constexpr const char* name = "cusp::multilevel";

  shape shape_of(std::size_t l) const { return l == 0 ? shape(*this) : shape(levels[l].A); }

  double complexity(std::size_t shape::* count) const {
    double sum = 0;
    for (std::size_t l = 0; l < levels.size(); ++l) sum += static_cast<double>(shape_of(l).*count);
    return sum == 0 ? 1 : sum / static_cast<double>(shape_of(0).*count);
  }

  // A second visit would cost too much where the levels shrink slowly.
  int visits_from(std::size_t l) const {
    if (cycle_.cycle == cycle_kind::V || (l + 2 == levels.size() && solves_last_)) return 1;
    return cycle_.cycle == cycle_kind::W ||
                   (l != 0 && 3 * shape_of(l + 1).num_entries <= shape_of(l).num_entries)
               ? 2
               : 1;
  }

  void solve_last(const context_type& context, const V* b, V* x) const {
    if constexpr (has_own_solver) {
      solver.apply(context, b, x);
    } else {
      array1d<V, host_memory> right(shape_of(levels.size() - 1).num_rows), solution(right.size());
      context.transfer(right.data(), b, right.size() * sizeof(V));
      solver(right, solution);
      context.transfer(x, solution.data(), solution.size() * sizeof(V));
    }
  }

  // Each sweep is one fused product into the other of two vectors, and the first from zero needs
  // no product.
  void visit(const context_type& context, std::size_t l, const V* b, V* result,
             bool from_zero) const {
    using namespace detail;
    const bool is_last = l + 1 == levels.size();
    if (is_last && solves_last_) return solve_last(context, b, result);
    const auto& own = levels[l].smoother;
    const auto other = make_scratch<V>(context, own.reciprocals.size());
    V *x = from_zero ? other.data() : result, *next = from_zero ? result : other.data();
    const auto smooth = [&](bool is_zero) {
      for (std::size_t k = 0; k < cycle_.sweeps; ++k) {
        const auto weights = cycle_.smoother == smoother_kind::jacobi
                                 ? chebyshev_weights{0, 4 / (3 * own.radius)}
                                 : chebyshev_step_weights(own.radius / 10, 1.1 * own.radius, k);
        if (is_zero && k == 0) {
          for_each_element(context, first_chebyshev_step<V>{static_cast<real_t<V>>(weights.weight)},
                           reads(own.reciprocals), reads(range{b, other.size()}),
                           writes(range{x, other.size()}));
          continue;
        }
        const V* before = weights.momentum == 0 ? x : is_zero && k == 1 ? nullptr : next;
        multiply_level(
            context, l,
            {cycle_job::smooth, {weights, raw_cbegin(own.reciprocals), b, x, before, next}});
        std::swap(x, next);
      }
    };

    smooth(from_zero);
    if (!is_last) {
      const auto coarse = make_scratch<V>(context, 2 * levels[l].R.num_rows);
      V *coarse_b = coarse.data(), *coarse_x = coarse_b + levels[l].R.num_rows;
      multiply_level(context, l, cycle_step_for<V>(cycle_job::residual, x, next, b));
      own.R.multiply(context, used_arrays(name, levels[l].R),
                     cycle_step_for<V>(cycle_job::assign, next, coarse_b));
      for (int v = 0; v < visits_from(l); ++v) visit(context, l + 1, coarse_b, coarse_x, v == 0);
      own.P.multiply(context, used_arrays(name, levels[l].P),
                     cycle_step_for<V>(cycle_job::add, coarse_x, x));
    }
    smooth(false);
  }

  void visit_generally(std::size_t l, bool from_zero) const {
    const level& own = levels[l];
    if (l + 1 == levels.size() && solves_last_)
      return solve_last({}, detail::raw_cbegin(own.b), detail::raw_begin(own.x));
    const matrix_type& A = l == 0 ? *A_ptr : own.A;
    from_zero ? own.smoother.presmooth(A, own.b, own.x) : own.smoother.postsmooth(A, own.b, own.x);
    if (l + 1 != levels.size()) {
      cusp::multiply(A, own.x, own.residual);
      blas::axpby(own.b, own.residual, own.residual, V(1), V(-1));
      cusp::multiply(own.R, own.residual, levels[l + 1].b);
      blas::fill(levels[l + 1].x, 0);
      for (int v = 0; v < visits_from(l); ++v) visit_generally(l + 1, v == 0);
      cusp::multiply(own.P, levels[l + 1].x, own.residual);
      blas::axpy(own.residual, own.x, V(1));
    }
    own.smoother.postsmooth(A, own.b, own.x);
  }
};

CUSP_NAMESPACE_END
