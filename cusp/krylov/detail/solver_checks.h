// What a solver checks before it starts.
#pragma once

#include <cusp/detail/array/narrowing.h>
#include <cusp/krylov/detail/solver_traits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Operator>
void require_shape([[maybe_unused]] const char* function, [[maybe_unused]] const char* name,
                   [[maybe_unused]] const Operator& M, [[maybe_unused]] std::size_t rows,
                   [[maybe_unused]] std::size_t columns) {
  if constexpr (has_shape<Operator>) {
    const auto own_rows = static_cast<std::size_t>(M.num_rows);
    const auto own_columns = static_cast<std::size_t>(M.num_cols);
    const bool is_set =
        own_rows != 0 || own_columns != 0 ||
        (is_library_operator<Operator> && !is_identity<Operator> && !is_any_operator<Operator>);
    if (is_set && (own_rows != rows || own_columns != columns)) {
      fail(function, name, " is ", own_rows, " x ", own_columns, " but must be ", rows, " x ",
           columns);
    }
  }
}

template <class Context, class Matrix, class Adjoint, class PreconditionerAdjoint>
void require_adjoints(const char* function, const Context& context, const Matrix& A,
                      const Adjoint& At, const PreconditionerAdjoint& Mt) {
  static_assert(!is_distributed<Matrix>, "this method takes no distributed matrix");
  require_shape(function, "the adjoint", At, A.num_cols, A.num_rows);
  require_shape(function, "the preconditioner's adjoint", Mt, A.num_cols, A.num_cols);
  require_safe_indices(function, context, At);
  require_safe_indices(function, context, Mt);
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
  // A preconditioner of ours that is not distributed acts on this rank's part.
  constexpr bool is_local = is_library_operator<Preconditioner> && !is_distributed<Preconditioner>;
  const std::size_t order = is_local ? local_part(x).size() : x.size();
  require_shape(function, "the preconditioner", M, order, order);
  if (overlap(local_part(x), local_part(b))) fail(function, "x and b share memory");
}

CUSP_NAMESPACE_END
