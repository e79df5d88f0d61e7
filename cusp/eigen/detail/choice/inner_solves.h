// Solves with M or with K - shift M where there are no factors: by the user's own inverse, or by
// cusp::solver's choice.
#pragma once

#include <cusp/eigen/detail/choice/operands.h>
#include <cusp/eigen/detail/choice/shifted_matrix.h>
#include <cusp/eigen/detail/shift_invert.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// It ends the whole search, since a wrong product would pass for one of another operator.
struct inner_solve_failure {
  std::string cause;
};

// `name` is the matrix's, for a message.
template <class I, class V, class Space>
block_map<V> iterative_inverse(const eigenproblem<I, V, Space>& problem, const engine_matrix& A,
                               const char* name, double tolerance) {
  solver_options options = problem.options.solver;
  options.preconditioner = preconditioner_kind::automatic;
  options.tolerance = larger(tolerance, 50 * problem.operators.epsilon);
  options.error_tolerance = HUGE_VAL;
  options.null_space = null_space_kind::none;
  options.on_progress = [&problem](std::size_t, double residual) {
    problem.progress.show(residual);
  };
  const auto engine = std::make_shared<local_engine<I, V, Space>>(
      engine_request{untyped(problem.context), A, options, {}});
  return by_columns<V>([&problem, engine, name](const V* b, V* x) {
    fill_elements(problem.context, range{x, problem.order()}, V{});
    const solver_report outcome = engine->solve(untyped(problem.context), {1, b, 0, x, 0}, {})[0];
    if (outcome.null_space_dimension != 0 || outcome.status == solver_status::least_squares)
      throw inner_solve_failure{concatenate(name, " is singular")};
    if (!outcome.converged() && outcome.status != solver_status::precision_limit)
      throw inner_solve_failure{concatenate("a solve with ", name, " ended in ", outcome.status)};
  });
}

template <class V>
engine_matrix as_engine_operator(std::size_t order, block_map<V> map) {
  engine_matrix A{order, order};
  A.apply = [map, order](const engine_context&, const void* x, void* y) {
    map({static_cast<V*>(const_cast<void*>(x)), order, order, 1},
        {static_cast<V*>(y), order, order, 1});
  };
  return A;
}

template <class I, class V>
struct divide_by_diagonal_step {
  raw_rows<I, V> A;
  CUSP_HOST_DEVICE void operator()(std::size_t row, const V& x, V& y) const {
    y = x / entry_at(A, row, row);
  }
};

template <class I, class V>
struct is_coupled_or_empty {
  raw_rows<I, V> A;
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const {
    return !is_decoupled(A, row) || entry_at(A, row, row) == V{};
  }
};

template <class I, class V, class Space>
bool has_diagonal_mass(const eigenproblem<I, V, Space>& problem) {
  return problem.M.entries && problem.M.work == problem.order() &&
         !find_first(problem.context, is_coupled_or_empty<I, V>{rows_of(*problem.M.entries)},
                     positions(problem.order()));
}

template <class V, class Context>
void require_regular_mass(const pencil<V, Context>& operators) {
  if (operators.M.empty_rows == 0) return;
  fail(eigen_name,
       "M is singular, so some eigenvalues are infinite; ask for those nearest a shift");
}

// The map M^-1 K.
template <class I, class V, class Space>
block_map<V> standard_form(const eigenproblem<I, V, Space>& problem) {
  const auto& M = problem.M;
  if (!M.map) return problem.K.map;
  require_regular_mass(problem.operators);
  block_map<V> inverse = map_of<V>(problem.context, problem.hints.mass_inverse, problem.order());
  if (!inverse && has_diagonal_mass(problem)) {
    inverse = by_columns<V>([&problem](const V* x, V* y) {
      const std::size_t order = problem.order();
      for_each_element(problem.context, divide_by_diagonal_step<I, V>{rows_of(*problem.M.entries)},
                       reads(positions(order)), reads(range{x, order}), writes(range{y, order}));
    });
  } else if (!inverse) {
    engine_matrix A =
        M.entries ? untyped<I, V, Space>(*M.entries) : as_engine_operator(problem.order(), M.map);
    A.owner = M.entries;
    inverse = iterative_inverse(problem, A, "M", 0);
  }
  return [&problem, inverse](const vector_block<V>& x, const vector_block<V>& y) {
    const auto Kx = problem.operators.make_block(x.count);
    problem.K.map(x, Kx);
    inverse(Kx, y);
  };
}

// The map (K - shift M)^-1.
template <class I, class V, class Space>
block_map<V> inverse_without_factors(const eigenproblem<I, V, Space>& problem, const V& shift) {
  constexpr const char* name = "K - shift M";
  const double tolerance = *problem.options.tolerance / 1000;
  if (problem.hints.shifted_inverse)
    return map_of<V>(problem.context, problem.hints.shifted_inverse, problem.order());
  if (problem.has_entries()) {
    shifted_matrix<I, V, Space> sum(problem.context, *problem.K.entries, problem.M.entries.get());
    return iterative_inverse(problem, untyped(sum.at(shift)), name, tolerance);
  }
  const auto apply = [&problem, shift](const vector_block<V>& x, const vector_block<V>& y) {
    const auto Mx = problem.operators.make_block(problem.M.map ? 1 : 0);
    problem.K.map(x, y);
    if (problem.M.map) problem.M.map(x, Mx);
    problem.operators.add(1, y[0], -shift, problem.M.map ? Mx[0] : x[0], y[0]);
  };
  return iterative_inverse(problem, as_engine_operator<V>(problem.order(), apply), name, tolerance);
}

template <class I, class V, class Space>
class solves_without_factors final : public shifted_solves<V> {
 public:
  explicit solves_without_factors(const eigenproblem<I, V, Space>& problem) : problem_(problem) {
    this->solve_seconds = 100 * problem.product_seconds(problem.K);
    this->vector_seconds = problem.vector_seconds();
  }

  bool has_factors() const override { return false; }
  std::optional<std::size_t> negatives_at(double) override { return 0; }

  void solve(double shift, const vector_block<V>& b, const vector_block<V>& x, bool) override {
    if (!inverse_) inverse_ = inverse_without_factors(problem_, V(shift));
    inverse_(b, x);
  }

 private:
  const eigenproblem<I, V, Space>& problem_;
  block_map<V> inverse_;
};

CUSP_NAMESPACE_END
