/// \file
/// One solver for any sparse system, which chooses its method at run time.
#pragma once

#include <cusp/detail/stopwatch.h>
#include <cusp/solver/detail/front.h>
#include <cusp/solver/detail/verdict.h>
#include <cusp/solver/parse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Any narrower index type shares the code of `int`, as does an operator that names none.
template <class Matrix, class = void>
struct solver_index {
  using type = int;
};
template <class Matrix>
struct solver_index<Matrix, std::enable_if_t<(sizeof(typename Matrix::index_type) > sizeof(int))>> {
  using type = typename Matrix::index_type;
};

template <class Matrix>
constexpr bool is_system = has_shape<Matrix> || is_matrix_free_operator<Matrix>;

// Adds one right-hand side's report to that of the earlier ones.
inline void merge_into(solver_report& all, const solver_report& one) {
  const std::size_t iterations = larger(all.iterations, one.iterations);
  const double error = std::fmax(all.error_estimate, one.error_estimate);
  if (all.columns.empty() || is_worse(one, all) || one.status == solver_status::stopped)
    static_cast<solver_attempt&>(all) = one;
  all.iterations = iterations;
  if (!std::isnan(all.error_estimate)) all.error_estimate = error;
  all.null_space_dimension = one.null_space_dimension;
  all.removed_from_b = larger(all.removed_from_b, one.removed_from_b);
  all.rebuilt |= one.rebuilt;
  all.attempts.insert(all.attempts.end(), one.attempts.begin(), one.attempts.end());
  all.columns.push_back(one);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Solves A x = b for any sparse matrix or operator, with a method that it chooses or that its
/// options name.
///
/// It looks at the matrix, sets up the method that suits it, and goes on to the next if that fails.
/// It judges the true residual, with the rows scaled too, and an estimate of the error. It projects
/// out a null space that it finds or is given. The choice counts work and reads no clock, so a
/// solve gives the same bits on every run. The last resort is direct_solver.
///
/// It takes a distributed::csr_matrix too; see distributed/solver.h. A program that links libcusp
/// compiles none of the methods.
///
/// It keeps a copy of the matrix or operator. It can be moved but not copied, and serves one thread
/// at a time. Every call waits for its stream.
/// \snippet recipes.cpp time_steps
template <class IndexType, class ValueType, class MemorySpace>
class solver {
  using V = ValueType;
  using csr = csr_matrix<IndexType, V, MemorySpace>;

 public:
  using index_type = IndexType;                     ///< The type of the matrix's indices.
  using value_type = ValueType;                     ///< The type in which it computes.
  using memory_space = MemorySpace;                 ///< Where it keeps the matrix and computes.
  using hints_type = solver_hints<V, MemorySpace>;  ///< What the matrix does not show.

  /// A solver with no matrix, to be assigned to.
  solver() = default;

  /// Examines a matrix of any shape, format and space, and sets up the first method that suits it.
  /// \param exec Where to run.
  /// \param A The matrix, an operator that has a shape, or a matrix_free_operator.
  /// \param options A solver_options, or a text such as `"tolerance=1e-10 method=gmres"`.
  /// \param hints What the matrix does not show.
  /// \throws invalid_input_exception for an unknown or unusable option, naming the valid ones;
  ///         for a hint that does not fit; or as the preconditioner or method that was asked for.
  template <class Policy, class Matrix>
  solver(const any_policy<Policy>& exec, const Matrix& A, const given_options& options = {},
         const hints_type& hints = {}) {
    build(exec, A, detail::matrix_use::copied, options, hints);
  }

  /// The constructor with no policy: it runs where the solver is.
  template <class Matrix, std::enable_if_t<detail::is_system<Matrix>, int> = 0>
  explicit solver(const Matrix& A, const given_options& options = {}, const hints_type& hints = {})
      : solver(MemorySpace{}, A, options, hints) {}

  /// \cond
  template <class Policy, class Matrix>
  solver(detail::matrix_use use, const any_policy<Policy>& exec, const Matrix& A,
         const given_options& options, const hints_type& hints) {
    build(exec, A, use, options, hints);
  }

  // For a solver that has used one stream only; see any_engine::retire.
  template <class Policy>
  void retire(const any_policy<Policy>& exec) {
    engine_->retire(detail::untyped(detail::context_for<csr>(detail::solver_name, exec)));
    engine_.reset();
  }
  /// \endcond

  /// Solves A x = b. A solve that fails throws nothing; the report says how it ended.
  /// \param exec Where to run.
  /// \param b The right-hand side, or an array2d with one in each column. Those are solved together
  ///        where that is quicker, and each has its own verdict.
  /// \param x The guess, and then the result, or the closest that any method came. A guess that is
  ///        worse than zero is not used.
  /// \param changes A solve_options, or a text such as `"tolerance=1e-3 transpose=adjoint"`. A
  ///        transposed solve keeps a copy of the adjoint, and reuses the set-up of multigrid,
  ///        ILUT, the direct solver and Jacobi, and any set-up of a Hermitian matrix.
  /// \throws invalid_input_exception if the shapes do not match, or x and b share memory.
  template <class Policy, class B, class X>
  solver_report solve(const any_policy<Policy>& exec, const B& b, X&& x,
                      const given_solve_options& changes = {}) {
    using namespace detail;
    static_assert(std::is_same_v<promoted_t<V, value_t<X>>, value_t<X>>,
                  "x must be able to hold the solver's values");
    static_assert(is_complex<V> || !(is_complex<value_t<B>> || is_complex<value_t<X>>),
                  "complex vectors need a complex solver");
    const traced_range trace(solver_name);
    const float_environment_scope without_traps;
    const stopwatch clock;
    const auto context = context_for<csr, B, X>(solver_name, exec);
    solver_report report;
    report.status = solver_status::converged;
    const solver_options all = engine().options(changes);
    report.tolerance = *all.tolerance;
    report.error_tolerance = *all.error_tolerance;
    with_own_errors([&] { solve_columns(context, local_part(b), local_part(x), changes, report); });
    const double setting_up = engine_->take_setup_seconds();
    report.setup_seconds = std::exchange(setup_seconds_, 0) + setting_up;
    report.solve_seconds = clock.seconds() - setting_up;
    return report;
  }

  /// `solve` with no policy: it runs where the solver is.
  template <class B, class X, std::enable_if_t<!detail::is_policy<B>, int> = 0>
  solver_report solve(const B& b, X&& x, const given_solve_options& changes = {}) {
    return solve(MemorySpace{}, b, x, changes);
  }

  /// Takes a matrix or operator with new values, and keeps what it can of the set-up. It sets up
  /// anew if the pattern has changed, and later if a solve fails or needs 1.5 times the first
  /// solve's iterations per digit. solver_report::rebuilt says when.
  /// \throws invalid_input_exception if the shape differs, and then changes nothing; or as the
  ///         constructor does.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    engine();
    set_up(exec, [&](const auto& context) {
      engine_->update_values(detail::untyped(context),
                             maker<Matrix>::describe(context, A, detail::matrix_use::copied));
    });
  }

  /// `update_values` with no policy: it runs where the solver is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

  /// The options, with the tolerances and the iteration limit filled in.
  solver_options options() const { return engine().options({}); }

 private:
  using engine_type = detail::any_engine;
  template <class Matrix>
  using maker = detail::engine_maker<IndexType, V, MemorySpace, Matrix>;

  const engine_type& engine() const {
    if (!engine_) detail::fail(detail::solver_name, "it has no matrix");
    return *engine_;
  }

  template <class Policy, class Work>
  void set_up(const any_policy<Policy>& exec, Work work) {
    const detail::traced_range trace(detail::solver_name);
    const detail::float_environment_scope without_traps;
    const detail::stopwatch clock;
    const auto context = detail::context_for<csr>(detail::solver_name, exec);
    detail::with_own_errors([&] { work(context); });
    context.wait();
    setup_seconds_ += clock.seconds();
  }

  template <class Policy, class Matrix>
  void build(const any_policy<Policy>& exec, const Matrix& A, detail::matrix_use use,
             const solver_options& options, const hints_type& hints) {
    set_up(exec, [&](const auto& context) {
      engine_ =
          maker<Matrix>::make(context, maker<Matrix>::describe(context, A, use), options, hints);
    });
  }

  template <class B, class X>
  void solve_columns(const detail::context_in<MemorySpace>& context, const B& b, X& x,
                     const solve_options& changes, solver_report& report) {
    using namespace detail;
    const auto right = elements_of(solver_name, b);
    const auto left = writable_elements(solver_name, x);
    engine_->together(right.columns, changes, [&] {
      auto [rows, columns] = engine_->own_shape();
      if (changes.transpose != transpose_kind::none) std::swap(rows, columns);
      if (right.rows != rows || left.rows != columns || right.columns != left.columns) {
        fail(solver_name, "the matrix is ", rows, " x ", columns, " but b is ", right.rows, " x ",
             right.columns, " and x is ", left.rows, " x ", left.columns);
      }
      if (overlap(storage_of(b), storage_of(x))) fail(solver_name, "x and b share memory");
      if constexpr (sizeof(real_t<value_t<B>>) > sizeof(real_t<V>)) {
        for (std::size_t j = 0; j < right.columns; ++j)
          require_in_range<real_t<V>>(solver_name, blas::nrm2(policy_of(context), column_of(b, j)));
      }
      for (const solver_report& one : solve_elements(context, right, left, changes))
        merge_into(report, one);
      context.wait();
    });
  }

  // Vectors of any other kind pass through copies, so that the methods are compiled once.
  template <class B, class X>
  std::vector<solver_report> solve_elements(const detail::context_in<MemorySpace>& context,
                                            const B& b, const X& x, const solve_options& changes) {
    using namespace detail;
    const auto solve = [&](const auto& right, const auto& left) {
      const engine_vectors vectors{b.columns, right.first, right.column_stride, left.first,
                                   left.column_stride};
      return engine_->solve(untyped(context), vectors, changes);
    };
    if constexpr (std::is_same_v<decltype(b.first), const V*> &&
                  std::is_same_v<decltype(x.first), V*>) {
      if (b.row_stride == 1 && x.row_stride == 1) return solve(b, x);
    }
    const auto copies = make_scratch<V>(context, (b.rows + x.rows) * b.columns);
    const auto right = lay_out<column_major>(copies.data(), b.rows, b.columns, b.rows);
    const auto left =
        lay_out<column_major>(copies.data() + b.rows * b.columns, x.rows, x.columns, x.rows);
    set_elements(context, right, b);
    set_elements(context, left, x);
    std::vector<solver_report> reports = solve(right, left);
    set_elements(context, x, left);
    return reports;
  }

  std::unique_ptr<engine_type> engine_;
  double setup_seconds_ = 0;
};

/// Solves A x = b once, with a cusp::solver of x's type and space; see there for the arguments. x
/// holds the guess.
/// \snippet first_solve.cpp solve
template <class Policy, class Matrix, class X, class B>
solver_report solve(
    const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b,
    const given_options& options = {},
    const solver_hints<detail::value_t<X>, detail::space_under<Policy, X, B>>& hints = {}) {
  using solver_type = solver<typename detail::solver_index<Matrix>::type, detail::value_t<X>,
                             detail::space_under<Policy, X, B>>;
  solver_type once(detail::matrix_use::borrowed, exec, A, options, hints);
  solver_report report = once.solve(exec, b, x);
  once.retire(exec);
  return report;
}

/// `solve` with no policy: it runs where x and b are.
template <class Matrix, class X, class B, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
solver_report solve(
    const Matrix& A, X&& x, const B& b, const given_options& options = {},
    const solver_hints<detail::value_t<X>, detail::default_policy<X, B>>& hints = {}) {
  return cusp::solve(detail::default_policy<X, B>{}, A, x, b, options, hints);
}

CUSP_NAMESPACE_END

// A program that has MPI gets the solver of distributed matrices with this one.
#ifdef MPI_VERSION
#  include <cusp/distributed/solver.h>
#endif
