// All that one candidate needs beside the matrix, on one device.
#pragma once

#include <cusp/solver/detail/make_stage.h>
#include <cusp/solver/detail/survey.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct column_weight_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(double norm, V& weight) const {
    weight = V(norm == 0 ? 1 : 1 / norm);
  }
};

// Takes the census of the adjoint.
inline bool needs_scaling(const matrix_census& columns) {
  return columns.largest_norm > 100 * columns.least_norm;
}

template <class I, class V, class Space>
csr_matrix<I, V, Space> adjoint_of(const context_in<Space>& context,
                                   const csr_view<I, V, Space>& A) {
  csr_matrix<I, V, Space> result;
  cusp::adjoint(policy_of(context), A, result);
  return result;
}

template <class I, class V, class Space>
struct solver_set_up {
  candidate choice;
  stage_pointer<I, V, Space> M;
  // The rest are for the methods that need the adjoint.
  stage_pointer<I, V, Space> M_adjoint;
  std::shared_ptr<const engine_operator<V, Space>> A_adjoint;
  array1d<double, Space> column_norms;  // Only for LSQR with a matrix.
  bool scales_columns = false;          // Whether M does that.

  // M is made from the input, unless it is `inherited`.
  solver_set_up(const system_matrix<I, V, Space>& A, const stage_input<I, V, Space>& input,
                stage_pointer<I, V, Space> inherited)
      : choice(input.choice), M(inherited ? std::move(inherited) : make_stage(input)) {
    if (!choice.has(trait::needs_adjoint)) return;
    const auto& context = input.exec.context;
    A_adjoint = A.callable_adjoint;
    if (!A.callable) {
      const auto entries =
          std::make_shared<csr_operator<I, V, Space>>(adjoint_of(context, A.known_entries()));
      A_adjoint = entries;
      if (choice.method == method_kind::lsqr) examine_columns(context, view_of(entries->A));
    }
    M_adjoint = M->adjoint(context);
    if (M_adjoint) return;
    const auto adjoint = adjoint_of(context, input.A);
    M_adjoint =
        make_stage<I, V, Space>({input.exec, view_of(adjoint), choice, input.options, input.aids});
  }

  std::size_t block_size() const { return M->block_size(); }

  // Returns false if it must be made anew.
  bool update_values(const context_in<Space>& context, const csr_view<I, V, Space>& A) {
    return !A_adjoint && M->update_values(context, A);
  }

 private:
  void examine_columns(const context_in<Space>& context, const csr_view<I, V, Space>& adjoint) {
    row_survey<Space> columns(context, adjoint);
    column_norms = std::move(columns.norms);
    scales_columns = choice.scales_columns && needs_scaling(columns.census);
    if (!scales_columns) return;
    array1d<V, Space> weights;
    allocate_unfilled(weights, column_norms.size());
    for_each_element(context, column_weight_step{}, reads(column_norms), writes(weights));
    M = std::make_shared<diagonal_stage<I, V, Space>>(column_norms.size(), std::move(weights));
  }
};

CUSP_NAMESPACE_END
