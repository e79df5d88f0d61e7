// The solver and the preconditioner of the C interface, for one pair of types.
#pragma once

#include <cusp/compiled/detail/user_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
class typed_solver final : public cusp_solver {
  using csr = csr_matrix<I, V, unit_space>;

 public:
  typed_solver(std::shared_ptr<const csr> A, const solver_options& options, const cusp_hints& hints,
               bool is_short_lived)
      : rows_(A->num_rows),
        columns_(A->num_cols),
        is_short_lived_(is_short_lived),
        first_matrix_(std::move(A)),
        solver_(matrix_use::borrowed_and_checked, policy_of(thread_context()), *first_matrix_,
                options, copied_hints<V>(hints)) {}

  // It has used one stream only, so its memory can return in that stream's order.
  ~typed_solver() override {
    if (!is_short_lived_) return;
    [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
    solver_ = {};
  }

  solver_report solve(std::size_t count, const void* b, void* x) override {
    return solve_for_user(solver_, rows_, columns_, count, b, x);
  }

  void update_values(const cusp_arrays& arrays) override {
    solver_.update_values(policy_of(thread_context()), *user_matrix<I, V>(arrays).container(true));
    first_matrix_.reset();
  }

 private:
  std::size_t rows_, columns_;
  bool is_short_lived_;
  std::shared_ptr<const csr> first_matrix_;  // The solver refers to it until its first update.
  solver<I, V, unit_space> solver_;
};

template <class I, class V>
chosen_preconditioner<I, V, unit_space> preconditioner_for(
    const csr_matrix<I, V, unit_space>& A, preconditioner_kind kind, const solver_options& options,
    const solver_hints<V, unit_space>& hints) {
  const unit_context context = thread_context();
  require_square(library_name, A);
  check_options(library_name, options, A.num_rows, A.num_cols);
  [[maybe_unused]] const auto pooled = pool_arrays(context);
  chosen_preconditioner<I, V, unit_space> M(policy_of(context), A, {method_kind::cg, kind, ""},
                                            options, modes_from(context, hints, A.num_cols));
  context.wait();
  return M;
}

template <class I, class V>
class typed_preconditioner final : public cusp_preconditioner {
 public:
  typed_preconditioner(const csr_matrix<I, V, unit_space>& A, const solver_options& options,
                       const cusp_hints& hints)
      : M_(preconditioner_for(A,
                              options.preconditioner == preconditioner_kind::automatic
                                  ? preconditioner_kind::amg
                                  : options.preconditioner,
                              options, copied_hints<V>(hints))) {}

  void apply(std::size_t count, const void* x, void* y) const override {
    const user_array<const V> input("x", x, M_.num_cols, count);
    const user_array<V> output("y", y, M_.num_rows, count, false);
    output.require_apart_from(input);
    for (std::size_t j = 0; j < count; ++j)
      M_(policy_of(thread_context()), input.column(j), output.column(j));
    output.write_back();
  }

  std::unique_ptr<cusp_preconditioner> adjoint() const override {
    if (M_.hierarchy() == nullptr)
      fail<not_implemented_exception>(library_name, "only multigrid offers its adjoint");
    auto made = std::unique_ptr<typed_preconditioner>(new typed_preconditioner);
    made->key = key;
    made->M_ = M_.adjoint(policy_of(thread_context()));
    return made;
  }

 private:
  typed_preconditioner() = default;

  chosen_preconditioner<I, V, unit_space> M_;
};

CUSP_NAMESPACE_END
