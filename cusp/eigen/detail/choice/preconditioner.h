// LOBPCG's preconditioner. It may skip the smallest pairs unless that is positive definite, which
// one of an indefinite K is not. It is then made from a definite matrix that is close to K.
#pragma once

#include <cusp/eigen/detail/choice/operands.h>
#include <cusp/eigen/detail/definiteness.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Mirrors a diagonal entry at the sum of the row's other moduli, if it is below that.
template <class I, class V>
struct make_dominant_step {
  raw_rows<I, V> A;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row, double norm) const {
    V& diagonal = values[place_of(A, row, row)];
    const double others = norm - cusp::abs(diagonal);
    diagonal = V(others + cusp::abs(real_part(diagonal) - others));
  }
};

template <class I, class V, class Space>
class eigen_preconditioner {
  using view = csr_view<I, V, Space>;
  using with = preconditioner_kind;

 public:
  // The problem has been surveyed.
  eigen_preconditioner(const eigenproblem<I, V, Space>& problem, bool is_for_largest)
      : problem_(problem),
        is_for_largest_(is_for_largest),
        kind_(problem.options.solver.preconditioner) {
    if (problem.hints.preconditioner) {
      kind_ = with::user;
    } else if (kind_ == with::automatic) {
      kind_ = problem.K.approximation && has_diagonal() && !is_for_largest ? with::amg : with::none;
    } else if (kind_ == with::user) {
      fail(eigen_name, "preconditioner=user needs a preconditioner of yours");
    } else if (kind_ != with::none && !problem.K.approximation) {
      fail(eigen_name, "the preconditioner ", to_string(kind_), " needs a matrix to be made from");
    }
  }

  with kind() const { return kind_; }

  // On the model machine.
  price cost() const {
    if (kind_ == with::amg) return cost_of_multigrid(problem_.facts);
    return {0, kind_ == with::none ? 0 : 3 * pass_seconds(problem_.facts), 100};
  }

  block_map<V> set_up() const {
    if (kind_ == with::none) return {};
    if (kind_ == with::user)
      return map_of<V>(problem_.context, problem_.hints.preconditioner, problem_.order());
    const view K = *problem_.K.approximation;
    const auto T = is_for_largest_ || !has_diagonal() ? made_from(K) : definite_stage(K);
    const auto& context = problem_.context;
    return by_groups(context, kind_ == with::amg ? T->interleaved(context, K) : nullptr,
                     by_columns<V>([T, context](const V* x, V* y) { T->apply(context, x, y); }));
  }

 private:
  bool has_diagonal() const {
    return problem_.facts.has_full_diagonal() && problem_.facts.count(equation_kind::empty) == 0;
  }

  stage_pointer<I, V, Space> made_from(const view& A, bool is_K = true) const {
    const auto& context = problem_.context;
    engine_hints hints = problem_.hints;
    if (hints.coordinates.columns == 0) hints.gradient = {};
    return make_stage<I, V, Space>({policy_of(context),
                                    A,
                                    {method_kind::cg, kind_, ""},
                                    problem_.options.solver,
                                    aids_from<I, V, Space>(context, hints, A.num_rows),
                                    is_K,
                                    problem_.facts.structure.components});
  }

  bool is_indefinite(const view& A, std::size_t steps) const {
    const vector_space<V, context_in<Space>> space{eigen_name, problem_.context, A.num_rows};
    const auto multiply = [&](const V* x, V* y) {
      cusp::multiply(policy_of(space.context), A, range{x, A.num_rows}, range{y, A.num_rows});
    };
    return has_negative_curvature(space, space.with_sizes(by_columns<V>(multiply)), steps);
  }

  stage_pointer<I, V, Space> definite_stage(const view& K) const {
    if (!is_indefinite(K, 20)) {
      auto T = made_from(K);
      const auto* const multigrid = dynamic_cast<const amg_stage<I, V, Space>*>(T.get());
      if (multigrid == nullptr || has_definite_levels(K, multigrid->M)) return T;
    }
    csr_matrix<I, V, Space> dominant;
    cusp::copy(policy_of(problem_.context), K, dominant);
    const row_survey<Space> rows(problem_.context, K);
    for_each_element(problem_.context,
                     make_dominant_step<I, V>{rows_of(K), raw_begin(dominant.values)},
                     reads(positions(K.num_rows)), reads(rows.norms));
    return made_from(view_of(dominant), false);
  }

  // Smooth modes with negative curvature show on the coarser levels.
  bool has_definite_levels(const view& K, const precond::amg<I, V, Space>& M) const {
    const std::size_t count = M.levels.size();
    for (std::size_t l = count == 1 ? 0 : 1; l < count; ++l) {
      if (is_indefinite(l == 0 ? K : view_of(M.levels[l].A), l + 1 == count ? 500 : 20))
        return false;
    }
    return true;
  }

  const eigenproblem<I, V, Space>& problem_;
  bool is_for_largest_;
  with kind_;
};

CUSP_NAMESPACE_END
