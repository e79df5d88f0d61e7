/// \file
/// A sparse direct solver: Cholesky, LDL^T and LU, on the CPU's cores and on the GPU.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/direct_solver/detail/condition.h>
#include <cusp/direct_solver/detail/factorization.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct log_of_scales_step {
  CUSP_HOST_DEVICE double operator()(double of_row, double of_column) const {
    return ::log(of_row) + ::log(of_column);
  }
};

struct direct_access {
  // x = A^-1 b with no refinement.
  template <class Solver, class Context, class V>
  static void substitute(const Solver& solver, const Context& context, const V* b, V* x) {
    solver.apply(context, b, x, 0);
  }

  // The same for adjacent columns in double precision.
  template <class Solver, class Context, class V>
  static void solve_in_place(const Solver& solver, const Context& context, V* x,
                             std::size_t columns, bool refines) {
    solver.solve_in_place(context, x, columns, refines ? solver.options_.refinement_steps : 0);
  }

  template <class Solver, class Context, class V>
  static void solve_interleaved(const Solver& solver, const Context& context, std::size_t width,
                                const V* b, V* x) {
    solver.solve_columns(context, lay_out<row_major>(b, solver.num_rows, width, width),
                         lay_out<row_major>(x, solver.num_rows, width, width));
  }

  template <class Solver, class Context>
  static std::size_t negative_pivots(const Solver& solver, const Context& context) {
    return solver.factors().negative_pivots(context);
  }

  template <class Solver>
  static bool is_hermitian(const Solver& solver) {
    return solver.state_.analysis->kind == symmetry::hermitian;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// The operator x = A^-1 b, by a multifrontal factorisation with threshold pivoting and iterative
/// refinement. It finds from the matrix whether Cholesky's method, LDL^T or LU suits.
///
/// The factors are computed and stay in the operator's memory space, and the GPU analyses a large
/// mesh by itself. The results have the same bits on every run, for any number of threads. Copies
/// share the factors, and threads may solve with them at once.
/// \snippet recipes.cpp direct
template <class ValueType, class MemorySpace>
class direct_solver : public detail::stored_operator<direct_solver<ValueType, MemorySpace>,
                                                     ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to or to analyse a matrix.
  direct_solver() = default;

  /// Analyses and factorises a square matrix in any format and space.
  /// \throws invalid_input_exception if it is singular to working precision, or not finite.
  /// \throws runtime_exception before it factors, with the estimate, if that exceeds a limit, and
  ///         later if delayed pivots do.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  direct_solver(const any_policy<Policy>& exec, const Matrix& A, const direct_options& options = {})
      : options_(options) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  direct_solver(const Matrix& A, const direct_options& options = {})
      : direct_solver(MemorySpace{}, A, options) {}

  /// Only orders the matrix and predicts its statistics(). The values count too, since they show
  /// the symmetry and the large pivots. `update_values` then factorises, and repeats the analysis
  /// only for another pattern or symmetry, or for values with which this one fails.
  /// \throws What the constructor does before it factors.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  void analyze(const any_policy<Policy>& exec, const Matrix& A,
               const direct_options& options = {}) {
    direct_solver fresh;
    fresh.options_ = options;
    with_input(exec, A, [&](const auto& input) { fresh.state_.analyze(input, options); });
    detail::set_shape(fresh, A.num_rows, A.num_cols, A.num_entries);
    *this = std::move(fresh);
  }

  /// `analyze` with no policy.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  void analyze(const Matrix& A, const direct_options& options = {}) {
    analyze(MemorySpace{}, A, options);
  }

  /// x = A^-1 b, under a policy. x may be b. Both may be an array2d with a column for each system,
  /// and the factors are then read once for many.
  /// \throws invalid_input_exception if the shapes differ, or there are no factors yet.
  template <class Policy, class B, class X>
  void solve(const any_policy<Policy>& exec, const B& b, X&& x) const {
    if constexpr (detail::has_format<B, array2d_format>) {
      const auto context = detail::context_for<direct_solver, B, X>(name, exec);
      if (b.num_rows != this->num_rows || x.num_rows != b.num_rows || x.num_cols != b.num_cols) {
        detail::fail(name, "the matrix has order ", this->num_rows, ", but B is ", b.num_rows,
                     " x ", b.num_cols, " and X is ", x.num_rows, " x ", x.num_cols);
      }
      solve_columns(context, detail::elements_of(name, b), detail::writable_elements(name, x));
    } else {
      (*this)(exec, b, x);
    }
  }

  /// x = A^-1 b.
  template <class B, class X>
  void solve(const B& b, X&& x) const {
    solve(MemorySpace{}, b, x);
  }

  /// The operator x = A^-T b, which shares these factors. Its update_values takes the transpose of
  /// the new matrix.
  direct_solver transpose() const {
    direct_solver result = *this;
    result.form_.is_transposed = !form_.is_transposed;
    return result;
  }

  /// The operator x = A^-H b, in the same way.
  direct_solver adjoint() const {
    direct_solver result = transpose();
    result.form_.is_conjugated = !form_.is_conjugated;
    return result;
  }

  /// `adjoint` under a policy, which it does not need.
  template <class Policy>
  direct_solver adjoint(const any_policy<Policy>&) const {
    return adjoint();
  }

  /// The kind and the size of the factors.
  direct_statistics statistics() const {
    direct_statistics result = sizes();
    if (state_.factors && result.factorization == factorization_kind::ldlh &&
        inertia().negative == 0)
      result.factorization = factorization_kind::cholesky;
    return result;
  }

  /// The entries of L and U together, or of L if that is the only factor.
  std::size_t factor_entries() const { return sizes().factor_entries; }

  /// The signs of the eigenvalues, by Sylvester's law.
  /// \throws invalid_input_exception unless the matrix is Hermitian or real symmetric.
  cusp::inertia inertia() const {
    if (this->num_rows == 0) return {};
    if (factors().analysis->kind != detail::symmetry::hermitian)
      detail::fail(name, "only a Hermitian or real symmetric matrix has an inertia");
    const std::size_t negative = factors().negative_pivots(context_type{});
    return {this->num_rows - negative, negative};
  }

  /// The determinant of the matrix. If the factors are in single precision, it factors again.
  cusp::log_determinant<ValueType> log_determinant() const {
    using namespace detail;
    if (this->num_rows == 0) return {ValueType(1), 0};
    const context_type context;
    const auto scaled = factors().totals(context);
    const double of_scales =
        sum_elements(context, log_of_scales_step{}, reads(factors().A.row_scales),
                     reads(factors().A.column_scales));
    const factor_type sign = form_.is_conjugated ? cusp::conj(scaled.sign) : scaled.sign;
    return {ValueType(sign / cusp::abs(sign)), scaled.log_modulus - of_scales};
  }

  /// An estimate of the condition number in the 1-norm, from about five solves. It is a lower
  /// bound, and seldom off by more than a factor of 3.
  double condition_estimate() const {
    return this->num_rows == 0 ? 0 : detail::estimate_condition(context_type{}, factors(), form_);
  }

 private:
  friend typename direct_solver::stored_operator;
  friend struct detail::direct_access;
  using factor_type = detail::promoted_t<ValueType, double>;
  using context_type = detail::context_in<MemorySpace>;
  static constexpr const char* name = "cusp::direct_solver";

  // The statistics but for the test of definiteness, which reads the pivots.
  direct_statistics sizes() const {
    if (state_.factors) return state_.factors->statistics();
    return state_.analysis ? state_.analysis->predicted : direct_statistics{};
  }

  const auto& factors() const {
    if (!state_.factors)
      detail::fail(name, "the matrix is only analysed; call update_values first");
    return *state_.factors;
  }

  template <class Policy, class Matrix, class Use>
  static void with_input(const any_policy<Policy>& exec, const Matrix& A, Use use) {
    using namespace detail;
    using I = std::conditional_t<(sizeof(typename Matrix::index_type) > 4), std::int64_t, int>;
    require_square(name, A);
    if (A.num_rows == 0) return;
    const auto context = context_for<direct_solver>(name, exec);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    with_canonical_view<I, ValueType, MemorySpace>(name, exec, A, [&](const auto& rows) {
      use(as_direct_input<factor_type>(name, context, used_arrays(name, rows)));
    });
  }

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& A) {
    with_input(exec, A, [&](const auto& input) { state_.factorize(input, options_); });
    form_ = {};
  }

  template <class B, class X>
  void solve_columns(const context_type& context, const B& b, const X& x) const {
    using namespace detail;
    if (b.rows == 0) return;
    const auto copy = make_scratch<factor_type>(context, b.rows * b.columns);
    const auto columns = lay_out<column_major>(copy.data(), b.rows, b.columns, b.rows);
    set_elements(context, columns, b);
    solve_in_place(context, copy.data(), b.columns, options_.refinement_steps);
    set_elements(context, x, columns);
  }

  void solve_in_place(const context_type& context, factor_type* x, std::size_t columns,
                      std::size_t steps) const {
    const double tolerance = std::is_same_v<ValueType, factor_type> ? detail::refined_error : 1e-12;
    factors().solve(context, x, columns, form_, steps, tolerance);
  }

  void apply(const context_type& context, const ValueType* b, ValueType* x) const {
    apply(context, b, x, options_.refinement_steps);
  }

  void apply(const context_type& context, const ValueType* b, ValueType* x,
             std::size_t steps) const {
    using namespace detail;
    const auto copy = scratch_copy<factor_type>(context, range{b, this->num_rows});
    solve_in_place(context, copy.data(), 1, steps);
    copy_elements(context, copy, range{x, this->num_rows});
  }

  direct_options options_;
  detail::factorization<factor_type, context_type> state_;
  detail::operand_form form_;
};

CUSP_NAMESPACE_END
