// The preconditioner that cusp::solver chooses for a distributed matrix.
#pragma once

#include <cusp/distributed/cpr.h>
#include <cusp/distributed/field_split.h>
#include <cusp/solver/detail/make_stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Multigrid, a field split and CPR span the ranks, and any other works on each rank's diagonal
// block. One type serves for all, so that each Krylov method is compiled once.
template <class I, class V, class Space>
class distributed_preconditioner : public matrix_base<I, V, Space, distributed_format> {
  using context_type = context_in<Space>;
  using matrix_type = distributed::csr_matrix<I, V, Space>;

 public:
  candidate choice;
  static constexpr bool scales_columns = false;

  distributed_preconditioner(const context_type& context, const matrix_type& A,
                             const candidate& given, const solver_options& options,
                             const solver_aids<I, V, Space>& aids)
      : choice(given), layout_(A.layout()) {
    set_shape(*this, A.num_rows, A.num_cols, 0);
    if (choice.preconditioner == preconditioner_kind::amg) {
      multigrid_.emplace(multigrid_options(options)).initialize(policy_of(context), A, aids.modes);
      return;
    }
    if (choice.preconditioner == preconditioner_kind::field_split) {
      split_.emplace(policy_of(context), A, options.field_split);
      return;
    }
    if (choice.preconditioner == preconditioner_kind::cpr) {
      cpr_.emplace(policy_of(context), A, cell_options(options));
      return;
    }
    mpi_ranks(A).together([&] {
      if (layout_.local_size() == 0) return;
      const bool needs_block = choice.has(trait::needs_entries);
      const auto block = needs_block ? block_of(context, A) : csr_matrix<I, V, Space>();
      auto entries = view_of(block);
      if (!needs_block) set_shape(entries, layout_.local_size(), layout_.local_size(), 0);
      local_ = make_stage<I, V, Space>({policy_of(context), entries, choice, options, aids});
    });
  }

  // Returns false if it must be made anew.
  bool update_values(const context_type& context, const matrix_type& A) {
    if (with_spanning(*this, [&](auto& M) { M.update_values(policy_of(context), A); })) return true;
    return mpi_ranks(A).together([&] {
      const bool is_done = layout_.local_size() == 0 ||
                           local_->update_values(context, view_of(block_of(context, A)));
      return is_done ? 0.0 : 1.0;
    }) == 0;
  }

  const distributed::layout& layout() const { return layout_; }

  // It is the same on every rank.
  std::size_t block_size() const {
    return multigrid_ ? multigrid_->chosen_options().block_size : 0;
  }

  // CG fuses a diagonal if it sees its type. It is null for the others.
  const diagonal_or_identity<V, Space>* diagonal() const {
    if (choice.preconditioner > preconditioner_kind::jacobi) return nullptr;
    return local_ ? local_->diagonal() : &of_no_rows_;
  }

 private:
  friend struct distributed_access;

  // Calls use(the preconditioner) if that spans the ranks, and says whether it does.
  template <class Self, class Use>
  static bool with_spanning(Self& self, Use use) {
    if (self.multigrid_) use(*self.multigrid_);
    if (self.split_) use(*self.split_);
    if (self.cpr_) use(*self.cpr_);
    return self.multigrid_ || self.split_ || self.cpr_;
  }

  static csr_matrix<I, V, Space> block_of(const context_type& context, const matrix_type& A) {
    return diagonal_block(context, distributed_access::parts(A)->rows);
  }

  void apply(const context_type& context, mpi_ranks& ranks, const V* b, V* x) const {
    with_spanning(*this,
                  [&](const auto& M) { distributed_access::apply(M, context, ranks, b, x); });
    if (local_) ranks.attempt([&] { local_->apply(context, b, x); });
  }

  distributed::layout layout_;
  std::optional<distributed::amg<I, V, Space>> multigrid_;
  std::optional<distributed::field_split<I, V, Space>> split_;
  std::optional<distributed::cpr<I, V, Space>> cpr_;
  stage_pointer<I, V, Space> local_;  // It is null on a rank with no rows.
  diagonal_or_identity<V, Space> of_no_rows_;
};

CUSP_NAMESPACE_END
