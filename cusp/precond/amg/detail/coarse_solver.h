// The solver of the coarsest level: sparse factors where those are quicker, and otherwise a dense
// inverse, which also copes with several null vectors.
#pragma once

#include <cusp/direct_solver.h>
#include <cusp/precond/amg/detail/dense_inverse.h>
#include <cusp/precond/amg/detail/limits.h>
#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct weigh_by_diagonal_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& gross, V& x) const {
    x *= cusp::abs(gross);
  }
};

template <class I, class V>
struct pin_unknown {
  raw_rows<I, V> A;
  std::size_t row;
  const V* gross;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t) const {
    values[place_of(A, row, row)] += gross[row];
  }
};

template <class V, class Space>
class coarse_solver {
  using context_type = context_in<Space>;

 public:
  coarse_solver() = default;

  // A is checked CSR with no zero on its diagonal. galerkin.h says what its `gross` diagonal is.
  template <class Matrix>
  coarse_solver(const context_type& context, const Matrix& A, const V* gross) {
    // The GPU applies an inverse in one launch, and factors in two for each level of their tree.
    const std::size_t most_dense = std::is_same_v<context_type, cpu_context> ? 64 : 1500;
    if (A.num_rows > most_dense && (factor(context, A, gross) || factor_pinned(context, A, gross)))
      return;
    if (A.num_rows > most_dense_rows(SIZE_MAX))
      fail(amg_name,
           "the coarsest level has several null vectors, and is too large for a dense inverse");
    inverse_ = {context, A, gross};
  }

  coarse_solver adjoint(const context_type& context) const {
    coarse_solver result;
    result.factors_ = factors_.adjoint();
    result.inverse_ = inverse_.adjoint(context);
    return result;
  }

  void apply(const context_type& context, const V* b, V* x) const {
    const std::size_t rows = factors_.num_rows;
    if (rows == 0) return inverse_.apply(context, b, x);
    factors_(policy_of(context), range{b, rows}, range{x, rows});
  }

  void apply_interleaved(const context_type& context, std::size_t width, const V* b, V* x) const {
    factors_.num_rows == 0 ? inverse_.apply_interleaved(context, width, b, x)
                           : direct_access::solve_interleaved(factors_, context, width, b, x);
  }

 private:
  // Returns false for a matrix that may be singular but for the Galerkin products' rounding errors.
  // Those go with the gross diagonal, so two steps of inverse iteration with it show them.
  template <class Matrix>
  bool factor(const context_type& context, const Matrix& A, const V* gross) {
    direct_options options;
    options.refinement_steps = 0;
    try {
      factors_ = {policy_of(context), A, options};
    } catch (const invalid_input_exception&) {
      return false;
    }
    const auto x = make_scratch<V>(context, A.num_rows);
    for_each_index(context, x.size(), next_probe<V>{nullptr, 1, false, x.data()});
    double growth = 1;
    for (int step = 0; step < 2; ++step) {
      for_each_index(context, x.size(), next_probe<V>{x.data(), 1 / growth, false, x.data()});
      for_each_element(context, weigh_by_diagonal_step{}, reads(range{gross, x.size()}),
                       updates(x));
      factors_(policy_of(context), x, x);
      growth = sum_elements(context, largest_magnitude{}, reads(x)).first;
    }
    if (10 * rounding_noise<real_t<V>>() * growth < 1) return true;
    factors_ = {};
    return false;
  }

  // Tying one unknown to zero removes one null vector, such as a Neumann problem's, and still
  // solves a consistent system. The heaviest one holds the others best.
  template <class Matrix, class I = typename Matrix::index_type>
  bool factor_pinned(const context_type& context, const Matrix& A, const V* gross) {
    csr_matrix<I, V, Space> pinned;
    cusp::convert(policy_of(context), A, pinned);
    const auto heaviest = sum_elements(context, largest_step{}, reads(positions(A.num_rows)),
                                       reads(range{gross, A.num_rows}));
    for_each_index(
        context, 1,
        pin_unknown<I, V>{rows_of(pinned), heaviest.position, gross, raw_begin(pinned.values)});
    return factor(context, view_of(pinned), gross);
  }

  direct_solver<V, Space> factors_;
  dense_inverse<V, context_type> inverse_;
};

// x = A^-1 b. A user's solver is called on host arrays.
template <class Context, class Solver, class V>
void solve_coarsest(const Context& context, Solver& solver, std::size_t rows, const V* b, V* x) {
  array1d<V, host_memory> right(rows), solution(rows);
  context.transfer(right.data(), b, rows * sizeof(V));
  solver(right, solution);
  context.transfer(x, solution.data(), rows * sizeof(V));
}

template <class Context, class V, class Space>
void solve_coarsest(const Context& context, coarse_solver<V, Space>& solver, std::size_t,
                    const V* b, V* x) {
  solver.apply(context, b, x);
}

CUSP_NAMESPACE_END
