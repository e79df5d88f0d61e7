// What a solver checks before it starts.
#pragma once

#include <cusp/krylov/detail/solver_traits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Operator>
void require_shape(const char* function, const char* name, const Operator& M, std::size_t rows,
                   std::size_t columns) {
  const bool has_shape = M.num_rows != 0 || M.num_cols != 0 || is_diagonal<Operator>;
  if (has_shape && (M.num_rows != rows || M.num_cols != columns)) {
    fail(function, name, " is ", M.num_rows, " x ", M.num_cols, " but must be ", rows, " x ",
         columns);
  }
}

template <class Matrix, class Adjoint, class PreconditionerAdjoint>
void require_adjoints(const char* function, const Matrix& A, const Adjoint& At,
                      const PreconditionerAdjoint& Mt) {
  static_assert(!is_distributed<Matrix>, "this method takes no distributed matrix");
  require_shape(function, "the adjoint", At, A.num_cols, A.num_rows);
  require_shape(function, "the preconditioner's adjoint", Mt, A.num_cols, A.num_cols);
}

template <class Matrix, class X, class B, class Preconditioner>
void require_system(const char* function, const Matrix& A, const X& x, const B& b,
                    const Preconditioner& M, bool is_square) {
  if (is_square) require_square(function, A);
  if (x.size() != A.num_cols || b.size() != A.num_rows) {
    fail(function, "the matrix ",
         is_square ? concatenate("has order ", A.num_rows)
                   : concatenate("is ", A.num_rows, " x ", A.num_cols),
         " but x has ", x.size(), " elements and b has ", b.size());
  }
  // One of ours that knows no ranks acts on this rank's part.
  constexpr bool is_local = is_library_operator<Preconditioner> && !is_distributed<Preconditioner>;
  const std::size_t order = is_local ? local_part(x).size() : x.size();
  require_shape(function, "the preconditioner", M, order, order);
  if (overlap(local_part(x), local_part(b))) fail(function, "x and b share memory");
}

// The ranks must also agree on all that ends the solve.
template <class Ranks, class Matrix, class X, class B, class Monitor, class Preconditioner>
void require_spread_system(const char* function, Ranks& ranks, const Matrix& A, const X& x,
                           const B& b, Monitor& monitor, const Preconditioner& M) {
  ranks.together([&] {
    if constexpr (is_distributed<Matrix>) require_layout(function, ranks, "x", A, x);
    if constexpr (is_distributed<Preconditioner>) require_layout(function, ranks, "x", M, x);
    require_layout(function, ranks, "b", x, b), ranks.require_own(function, x);
    require_system(function, A, x, b, M, true);
  });
  if constexpr (is_derived_monitor<Monitor>) {
    const auto& own = *as_monitor(&monitor);
    ranks.require_same(function, "the monitor's tolerance", own.tolerance());
    ranks.require_same(function, "the monitor's limit", own.iteration_limit());
    ranks.require_same(function, "the monitor's count", own.iteration_count());
  }
}

CUSP_NAMESPACE_END
