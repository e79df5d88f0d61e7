/// \file
/// A hierarchy of ever coarser matrices, and the cycle that solves with it.
#pragma once

#include <cusp/detail/lu.h>
#include <cusp/krylov/detail/stationary.h>
#include <cusp/precond/amg/detail/hierarchy.h>

CUSP_NAMESPACE_BEGIN

/// A multigrid hierarchy. A method such as precond::aggregation::smoothed_aggregation fills it.
///
/// With the default Format and Smoother, the cycle reads its own copies of the levels, and threads
/// may share the hierarchy if Solver is the default too. Otherwise each thread needs its own.
/// \tparam Format The tag of the levels' format; CSR by default.
/// \tparam Smoother It has `initialize(A, level)`, `presmooth(A, b, x)` for an x of zeros, and
///         `postsmooth(A, b, x)`; see precond::jacobi_smoother. If those two take a policy first,
///         they get one with the call's stream; otherwise the cycle waits before and after them.
/// \tparam Solver It is made from the last level's matrix, and called as `(b, x)` on host arrays.
template <class IndexType, class ValueType, class MemorySpace, class Format = thrust::use_default,
          class Smoother = thrust::use_default, class Solver = thrust::use_default>
class multilevel
    : public detail::hierarchy<IndexType, ValueType, MemorySpace, Format, Smoother, Solver> {
  using base = typename multilevel::hierarchy;
  using V = ValueType;

 public:
  using base::levels;

  /// Sets min_level_size for the next set-up.
  void set_min_level_size(std::size_t rows) { this->min_level_size = rows; }
  /// Sets max_levels for the next set-up.
  void set_max_levels(std::size_t count) { this->max_levels = count; }

  /// One cycle from x = 0, under a policy.
  template <class Policy, class B, class X>
  void operator()(const any_policy<Policy>& exec, const B& b, X&& x) const {
    const auto context = detail::context_for<multilevel, B, X>(name, exec);
    detail::require_product_shape(name, *this, b, x);
    if (x.size() == 0) return;
    detail::on_distinct_pointers<V>(context, b, x, [&](const V* from, V* to) {
      const auto work = detail::make_scratch<V>(context, base::is_fused ? x.size() : 0);
      detail::level_visit<base>{context, *this, 0, from, to, work.data(), true}.run();
    });
  }

  /// One cycle from x = 0.
  template <class B, class X>
  void operator()(const B& b, X&& x) const {
    (*this)(MemorySpace{}, b, x);
  }

  /// Repeats cycles from the given x, under a policy. As a solver's preconditioner it does better.
  template <class Policy, class B, class X, class Monitor>
  void solve(const any_policy<Policy>& exec, const B& b, X&& x, Monitor& monitor) const {
    const typename base::finest_type none;
    detail::iterate_stationary("cusp::multilevel::solve", detail::derived(exec),
                               this->A_ptr ? *this->A_ptr : none, x, b, monitor, *this);
  }

  /// Repeats cycles from the given x.
  template <class B, class X, class Monitor>
  void solve(const B& b, X&& x, Monitor& monitor) const {
    solve(MemorySpace{}, b, x, monitor);
  }

  /// Repeats cycles to a relative 1e-5, at most 500 of them, without saying whether it got there.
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

 private:
  using base::shape_of;
  using shape = detail::matrix_base<int, int, any_memory, known_format>;
  static constexpr const char* name = "cusp::multilevel";

  double complexity(std::size_t shape::* count) const {
    double sum = 0;
    for (std::size_t l = 0; l < levels.size(); ++l) sum += static_cast<double>(shape_of(l).*count);
    return sum == 0 ? 1 : sum / static_cast<double>(shape_of(0).*count);
  }
};

CUSP_NAMESPACE_END
