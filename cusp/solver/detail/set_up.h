// A preconditioner or factorisation that is chosen at run time.
#pragma once

#include <cusp/precond/ainv.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/field_split.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>
#include <cusp/precond/ilut.h>
#include <cusp/solver/detail/pseudo_inverse.h>
#include <cusp/solver/detail/survey.h>

#ifdef CUSP_HAS_SUPERLU
#  include <cusp/direct_solver.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct make_positive_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = cusp::abs(value);
  }
};

struct one_if_zero_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(double norm, V& value) const {
    value = V(norm == 0 ? 1 : norm);
  }
};

// Its values are left unset.
template <class Csr, class Context>
Csr diagonal_pattern(const Context& context, std::size_t order) {
  Csr D;
  resize_unfilled(D, order, order, order);
  copy_elements(context, positions(order + 1), D.row_offsets);
  copy_elements(context, positions(order), D.column_indices);
  return D;
}

inline precond::amg_options multigrid_options(const solver_options& options) {
  precond::amg_options own = options.amg;
  if (own.block_size == 0) own.block_size = options.block_size;
  return own;
}

template <class I, class V, class Space>
class chosen_preconditioner : public emptied_by_move<linear_operator<V, Space>>,
                              public trusted_operator<chosen_preconditioner<I, V, Space>> {
  using csr = csr_matrix<I, V, Space>;
  using policy = context_policy<context_in<Space>>;
  using multigrid = precond::amg<I, V, Space>;
  using with = preconditioner_kind;

 public:
  chosen_preconditioner() = default;

  // `modes` are multigrid's near-nullspace vectors, and may be empty.
  template <class Policy>
  chosen_preconditioner(const any_policy<Policy>& given, const csr& A, const candidate& choice,
                        const solver_options& options, const array2d<V, Space>& modes = {}) {
    const policy exec = policy_of(context_for<csr>(solver_name, given));
    this->resize(A.num_cols, A.num_cols, 0);
    if (choice.method == method_kind::direct) {
      factor(exec, A, options.direct, choice.effort);
      return;
    }
    switch (choice.preconditioner) {
      case with::automatic:
      case with::none:
        held_ = identity_operator<V, Space>();
        break;
      case with::jacobi:
        take_diagonal(exec, A, choice.method == method_kind::minres);
        break;
      case with::block_jacobi:
        hold(precond::block_jacobi<V, Space>(exec, A, block_size(exec, A, options)));
        break;
      case with::chebyshev:
        hold(precond::chebyshev<V, Space>(exec, A));
        break;
      case with::ilu0:
        hold(precond::ilu0<V, Space>(exec, A));
        break;
      case with::ic0:
        hold(shifted_ic0(exec, A));
        break;
      case with::ilut:
        hold(precond::ilut<V, Space>(exec, A, with_effort(A, options.ilut, choice.effort)));
        break;
      case with::ainv:
        hold(precond::nonsym_bridson_ainv<V, Space>(exec, A, V(0.01), -1, true, 5));
        break;
      case with::amg:
        take_multigrid(exec, A, options, modes);
        break;
      case with::field_split:
        hold(precond::field_split<V, Space, I>(exec, A, options.field_split));
        break;
    }
  }

  // Takes new values of the same pattern, unless it is as quickly made anew. Returns whether it
  // did.
  bool update_values(const policy& exec, const csr& A) {
    if (update_) update_(exec, A);
    return static_cast<bool>(update_);
  }

  // Solvers fuse a diagonal preconditioner if they see its type. It is null for the others.
  const precond::diagonal<V, Space>* diagonal() const { return diagonal_.get(); }

  const multigrid* hierarchy() const { return multigrid_; }  // It is null for the others.

  // The exact adjoint of multigrid's cycle.
  chosen_preconditioner adjoint(const policy& exec) const {
    chosen_preconditioner result;
    result.resize(this->num_rows, this->num_cols, 0);
    result.multigrid_ = result.hold(multigrid_->adjoint(exec));
    return result;
  }

  // Says that the solver will be given the matrix that this was made from.
  void vouch_for_matrix() { is_vouched_for_ = true; }

  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    held_(exec, x, y);
  }

 private:
  template <class Operator>
  const Operator* hold(Operator M) {
    const auto kept = std::make_shared<Operator>(std::move(M));
    held_ = std::cref(*kept);
    update_ = [kept](const policy& exec, const csr& A) { kept->update_values(exec, A); };
    return kept.get();
  }

  void take_diagonal(const policy& exec, const csr& A, bool must_be_definite) {
    csr moduli;
    if (must_be_definite) {
      moduli = diagonal_pattern<csr>(exec.context, A.num_rows);
      cusp::extract_diagonal(exec, A, moduli.values);
      for_each_element(exec.context, make_positive_step{}, updates(moduli.values));
    }
    diagonal_ = std::make_shared<precond::diagonal<V, Space>>(exec, must_be_definite ? moduli : A);
    held_ = std::cref(*diagonal_);
  }

  void take_multigrid(const policy& exec, const csr& A, const solver_options& options,
                      const array2d<V, Space>& modes) {
    multigrid M(multigrid_options(options));
    modes.num_cols == 0 ? M.initialize(exec, A) : M.initialize(exec, A, modes);
    multigrid_ = hold(std::move(M));
  }

  static std::size_t block_size(const policy& exec, const csr& A, const solver_options& options) {
    if (options.block_size != 0) return options.block_size;
    return sample_statistics(exec.context, rows_of(A)).block_size();
  }

  static precond::ic0<V, Space> shifted_ic0(const policy& exec, const csr& A) {
    for (double shift = 0;; shift = larger(1e-3, 4 * shift)) {
      try {
        return precond::ic0<V, Space>(exec, A, shift);
      } catch (const invalid_input_exception&) {
        if (shift > 1) throw;
      }
    }
  }

  // Fill that the user did not ask for stays within a few gigabytes.
  static precond::ilut_options with_effort(const csr& A, precond::ilut_options options,
                                           double effort) {
    const double most_fill = larger(options.fill, 2e8 / static_cast<double>(A.num_entries));
    return {options.drop_tolerance / effort,
            smaller(options.fill * std::pow(effort, 0.25), most_fill)};
  }

  void factor([[maybe_unused]] const policy& exec, [[maybe_unused]] const csr& A,
              direct_options options, double most_operations) {
    options.operation_limit = smaller(options.operation_limit, most_operations);
#ifdef CUSP_HAS_SUPERLU
    hold(direct_solver<V, Space>(exec, A, options));
#else
    fail(solver_name, needs_superlu);
#endif
  }

  friend struct borrower;
  auto lend() const {
    auto lent =
        multigrid_ != nullptr ? borrower::from(multigrid_) : decltype(borrower::from(multigrid_)){};
    lent.is_vouched_for = is_vouched_for_;
    return lent;
  }

  any_operator<V, Space> held_;
  std::function<void(const policy&, const csr&)> update_;  // It owns what held_ refers to.
  std::shared_ptr<const precond::diagonal<V, Space>> diagonal_;
  const multigrid* multigrid_ = nullptr;
  bool is_vouched_for_ = false;
};

// Takes the census of the adjoint.
inline bool needs_scaling(const matrix_census& columns) {
  return columns.largest_norm > 100 * columns.least_norm;
}

// All that one candidate needs beside the matrix.
template <class I, class V, class Space>
struct solver_set_up {
  using csr = csr_matrix<I, V, Space>;

  candidate choice;
  chosen_preconditioner<I, V, Space> M, M_adjoint;
  csr A_adjoint;
  array1d<double, Space> column_norms;  // Only for LSQR.
  bool scales_columns = false;          // Whether M does that.

  // M is made from `regular`, which is A but for a 1 in each empty row.
  solver_set_up(const context_in<Space>& context, const csr& A, const csr& regular,
                const candidate& choice, const solver_options& options,
                const array2d<V, Space>& modes)
      : choice(choice) {
    if (choice.method == method_kind::qr || (choice.is_exact() && A.num_rows != A.num_cols)) {
      least_squares_.emplace(context, A, choice, options.direct);
      return;
    }
    const auto exec = policy_of(context);
    M = {exec, regular, choice, options, modes};
    if (&regular == &A) M.vouch_for_matrix();
    if (choice.method != method_kind::bicg && choice.method != method_kind::lsqr) return;
    cusp::adjoint(exec, regular, A_adjoint);
    M_adjoint = {exec, A_adjoint, choice, options, modes};
    M_adjoint.resize(A.num_cols, A.num_cols, 0);
    if (&regular != &A) cusp::adjoint(exec, A, A_adjoint);
    if (choice.method == method_kind::lsqr) examine_columns(context, options);
  }

  // For a choice that is exact.
  void solve(const context_in<Space>& context, range<const V*> b, range<V*> x) const {
    least_squares_ ? (*least_squares_)(context, b, x) : M(policy_of(context), b, x);
  }

  // Returns false if it must be made anew.
  bool update_values(const context_in<Space>& context, const csr& A) {
    return A_adjoint.num_rows == 0 && M.update_values(policy_of(context), A);
  }

 private:
  void examine_columns(const context_in<Space>& context, const solver_options& options) {
    row_survey<Space> columns(context, A_adjoint);
    column_norms = std::move(columns.norms);
    scales_columns = choice.scales_columns && needs_scaling(columns.census);
    if (!scales_columns) return;
    csr D = diagonal_pattern<csr>(context, column_norms.size());
    for_each_element(context, one_if_zero_step{}, reads(column_norms), writes(D.values));
    M = {policy_of(context), D, {method_kind::lsqr, preconditioner_kind::jacobi, ""}, options};
    M_adjoint = M;
  }

  std::optional<pseudo_inverse<V, Space>> least_squares_;
};

CUSP_NAMESPACE_END
