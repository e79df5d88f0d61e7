// An exact factorisation on the host: its order, its cost, and solves with iterative refinement.
#pragma once

#include <cusp/direct_solver/detail/memory_limit.h>
#include <cusp/direct_solver/detail/superlu.h>
#include <cusp/graph/detail/matching.h>
#include <cusp/multiply.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class W>
class host_factors {
  using vector = array1d<W, host_memory>;

 public:
  // The factors of an `earlier` matrix spare the ordering, if the matched pattern is the same.
  host_factors(const char* function, const factor_matrix<W>& A, const direct_options& options,
               const host_factors* earlier)
      : ordering_(diagonal_matching(function, A).ordering()) {
    const auto matched = ordering_.applied_to(A);
    pattern_ = fingerprint(cpu_context{}, used_arrays(function, matched));
    ordering_.then(earlier != nullptr && earlier->pattern_ == pattern_
                       ? earlier->ordering_.rows
                       : order_within_limits(function, matched, options));
    scaled_ = ordering_.applied_to(A);
    factors_.emplace(scaled_);
    if (factors_->has_zero_pivot() || !solves_random_system())
      fail(function, "the matrix is singular to working precision");
  }

  std::size_t entries() const { return factors_->entries(); }

  // Replaces b by A^-1 b, or by A^-H b.
  template <class V>
  void solve(std::vector<V>& b, bool is_adjoint = false) const {
    const auto rows = std::tie(ordering_.rows, ordering_.row_scales);
    const auto columns = std::tie(ordering_.columns, ordering_.column_scales);
    const auto [b_places, b_scales] = is_adjoint ? columns : rows;
    const auto [x_places, x_scales] = is_adjoint ? rows : columns;
    // A^H x = b is A^T conj(x) = conj(b).
    const auto conjugate = [&](const W& value) { return is_adjoint ? cusp::conj(value) : value; };
    vector right(b.size()), x;
    for (std::size_t i = 0; i < b.size(); ++i)
      right[b_places[i]] = conjugate(W(b[i])) * b_scales[i];
    refine(right, x, is_adjoint);
    for (std::size_t j = 0; j < b.size(); ++j) b[j] = V(conjugate(x[x_places[j]]) * x_scales[j]);
  }

 private:
  static std::vector<int> order_within_limits(const char* function, const factor_matrix<W>& A,
                                              const direct_options& options) {
    // SuperLU first reserves up to 50 times the matrix's entries, and counts those in an int.
    if (!fits<int>(50 * A.num_entries)) {
      fail<runtime_exception>(function, "the matrix has ", A.num_entries,
                              " entries, but SuperLU takes at most ", INT_MAX / 50);
    }
    const auto graph = undirected_graph(function, cpu_context{}, A);
    elimination_tree tree(graph.arrays(), superlu::order_by_minimum_degree(graph.arrays()));
    require_affordable(function, tree.entries * (sizeof(W) + sizeof(int)), memory_limit_of(options),
                       " bytes");
    // SuperLU grows its arrays by half.
    require_affordable(function, tree.entries, INT_MAX / 1.5, " entries");
    require_affordable(function, tree.operations * (is_complex<W> ? 4 : 1), options.operation_limit,
                       " operations");
    return std::move(tree.postorder_places);
  }

  // Solves the scaled system, and corrects x for as long as that halves the residual. Returns the
  // residual's norm.
  double refine(const vector& b, vector& x, bool is_transposed = false) const {
    x = b;
    factors_->solve(x.data(), is_transposed);
    vector r(b.size());
    for (double before = HUGE_VAL;;) {
      is_transposed ? multiply_transposed(x, r) : cusp::multiply(scaled_, x, r);
      blas::axpby(b, r, r, 1, -1);
      const double norm = blas::nrm2(r);
      if (!(norm < before / 2) || norm <= std::numeric_limits<double>::epsilon() * blas::nrm2(x))
        return norm;
      before = norm;
      factors_->solve(r.data(), is_transposed);
      blas::axpy(r, x, 1);
    }
  }

  void multiply_transposed(const vector& x, vector& y) const {
    blas::fill(y, W{});
    for (std::size_t row = 0; row < x.size(); ++row) {
      for (int k = scaled_.row_offsets[row]; k < scaled_.row_offsets[row + 1]; ++k)
        y[scaled_.column_indices[k]] += scaled_.values[k] * x[row];
    }
  }

  // Rounding mostly hides a singular matrix's zero pivot, but a random b is outside its range.
  bool solves_random_system() const {
    const vector b = random_array<W>(scaled_.num_rows);
    vector x;
    const double norm = refine(b, x);
    const double rounding = std::numeric_limits<double>::epsilon() * blas::nrm2(x);
    return norm + rounding <= 0.01 * blas::nrm2(b);
  }

  scaled_ordering ordering_;
  std::uint64_t pattern_;
  factor_matrix<W> scaled_;
  std::optional<superlu::factors<W>> factors_;
};

CUSP_NAMESPACE_END
