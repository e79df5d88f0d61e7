// The solver and the preconditioner of the C interface, for one pair of types.
#pragma once

#include <cusp/compiled/detail/user_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One function of a cusp_operator.
template <class V>
struct c_operator {
  cusp_apply function;
  cusp_operator owner;

  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    if (!CUSP_HAS_KERNELS || owner.is_on_gpu != 0) return call(raw_cbegin(x), raw_begin(y));
    const auto context = context_for<X>(library_name, exec);
    std::vector<V> from(x.size()), to(y.size());
    context.transfer(from.data(), raw_cbegin(x), x.size() * sizeof(V));
    call(from.data(), to.data());
    context.transfer(raw_begin(y), to.data(), y.size() * sizeof(V));
  }

  void call(const V* x, V* y) const {
    if (function(owner.data, x, y) != 0)
      throw compiled::detail::interruption{"an operator stopped the solve"};
  }
};

template <class V>
any_operator<V, unit_space> operator_from(cusp_apply function, const cusp_operator& owner) {
  if (function == nullptr) return {};
  return c_operator<V>{function, owner};
}

// Does nothing if the operator is absent.
template <class V>
void add_operator(engine_matrix& A, const cusp_operator& given, std::size_t rows,
                  std::size_t columns) {
  if (given.apply == nullptr) return;
  A.rows = rows;
  A.columns = columns;
  A.apply = callable_from("", operator_from<V>(given.apply, given), rows, columns);
  A.apply_adjoint = callable_from("", operator_from<V>(given.apply_adjoint, given), columns, rows);
}

template <class I, class V>
class typed_solver final : public cusp_solver {
 public:
  // `A` may be null if the system has an operator.
  typed_solver(const user_matrix<I, V>* A, const cusp_system& system, const solver_options& options,
               bool is_short_lived)
      : is_short_lived_(is_short_lived) {
    if (A != nullptr) A_ = A->for_engine(is_short_lived);
    add_operator<V>(A_, system.matrix_free, system.rows, system.columns);
    solver_ = {matrix_use::borrowed, policy_of(thread_context()), A_, options, hints_of(system)};
  }

  // It has used one stream only, so its memory can return in that stream's order.
  ~typed_solver() override {
    if (!is_short_lived_) return;
    [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
    solver_ = {};
    A_ = {};
  }

  solver_report solve(std::size_t count, const void* b, void* x,
                      const solve_options& changes) override {
    return solve_for_user(solver_, A_.rows, A_.columns, count, b, x, changes);
  }

  void update_values(const cusp_arrays* arrays) override {
    if (arrays == nullptr && !A_.apply) fail(library_name, "arrays is null");
    [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
    engine_matrix fresh = arrays == nullptr ? A_ : user_matrix<I, V>(*arrays).for_engine(false);
    fresh.apply = A_.apply;
    fresh.apply_adjoint = A_.apply_adjoint;
    solver_.update_values(policy_of(thread_context()), fresh);
    A_ = std::move(fresh);
  }

 private:
  solver_hints<V, unit_space> hints_of(const cusp_system& system) const {
    auto hints = copied_hints<V>(system.hints);
    const cusp_operator& M = system.preconditioner;
    hints.preconditioner = operator_from<V>(M.apply, M);
    hints.preconditioner_adjoint = operator_from<V>(M.apply_adjoint, M);
    if (system.fields == nullptr) return hints;
    resize_unfilled(hints.fields, A_.columns);
    thread_context().transfer(raw_begin(hints.fields), system.fields, A_.columns * sizeof(int));
    return hints;
  }

  bool is_short_lived_;
  engine_matrix A_;
  solver<I, V, unit_space> solver_;
};

template <class I, class V>
solver_aids<I, V, unit_space> aids_from(const cusp_hints& hints, std::size_t unknowns) {
  return aids_from<I, V, unit_space>(thread_context(), untyped(copied_hints<V>(hints), unknowns),
                                     unknowns);
}

template <class I, class V>
class typed_preconditioner final : public cusp_preconditioner {
  using view = csr_view<I, V, unit_space>;

 public:
  typed_preconditioner(const view& A, solver_options options, const cusp_hints& hints)
      : options_(std::move(options)), aids_(aids_from<I, V>(hints, A.num_cols)) {
    require_square(library_name, A);
    check_options(library_name, options_, A.num_rows, A.num_cols);
    if (options_.preconditioner == preconditioner_kind::automatic)
      options_.preconditioner = preconditioner_kind::amg;
    set_up(A);
  }

  void apply(std::size_t count, const void* x, void* y) const override {
    const user_array<const V> input("x", x, M_->num_cols, count);
    const user_array<V> output("y", y, M_->num_rows, count, false);
    output.require_apart_from(input);
    for (std::size_t j = 0; j < count; ++j)
      (*M_)(policy_of(thread_context()), input.column(j), output.column(j));
    output.write_back();
  }

  std::unique_ptr<cusp_preconditioner> adjoint() const override {
    auto made = std::make_unique<typed_preconditioner>(*this);
    made->M_ = M_->adjoint(thread_context());
    made->pattern_ = {};  // So that new values get a set-up of their own.
    if (!made->M_) {
      fail<not_implemented_exception>(library_name, "the preconditioner ",
                                      to_string(options_.preconditioner), " offers no adjoint");
    }
    thread_context().wait();
    return made;
  }

  void update_values(const cusp_arrays& arrays) override {
    const user_matrix<I, V> A(arrays);
    if (A.rows != M_->num_rows || A.columns != M_->num_cols) {
      fail(library_name, "the matrix was ", M_->num_rows, " x ", M_->num_cols, " but is now ",
           A.rows, " x ", A.columns);
    }
    const bool has_same_pattern = pattern_ == pattern_of(library_name, thread_context(), A.view());
    if (!has_same_pattern || !M_->update_values(thread_context(), A.view())) set_up(A.view());
  }

  void print(std::ostream& out) const override { M_->print(out); }

 private:
  void set_up(const view& A) {
    M_ = make_preconditioner(thread_context(), A, options_.preconditioner, options_, aids_);
    pattern_ = pattern_of(library_name, thread_context(), A);
  }

  solver_options options_;
  solver_aids<I, V, unit_space> aids_;
  stage_pointer<I, V, unit_space> M_;
  known_pattern pattern_;
};

CUSP_NAMESPACE_END
