/// \file
/// Lets cusp::solver and cusp::solve take a distributed::csr_matrix.
///
/// The matrix is square, and has the solver's types. The solver shares its data. b and x are
/// distributed arrays, or ordinary ones with this rank's rows, and the hints have this rank's rows
/// too. Every call is collective, every rank gives the same options, and all get the same report
/// but for its times.
///
/// Multigrid, a field split and CPR span the ranks, and any other preconditioner works on each
/// rank's diagonal block. There is no method `direct`, `qr`, `lsqr` or `bicg`, and no transposed
/// solve. The methods are compiled in the program even if it links libcusp.
#pragma once

#include <cusp/distributed/detail/solver_engine.h>
#include <cusp/solver.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space, class... OfMatrix>
struct engine_maker<I, V, Space, distributed::csr_matrix<OfMatrix...>> {
  using matrix_type = distributed::csr_matrix<I, V, Space>;
  static_assert(std::is_same_v<matrix_type, distributed::csr_matrix<OfMatrix...>>,
                "a distributed matrix must have the solver's index type, value type and space");

  static engine_matrix describe(const context_in<Space>&, const matrix_type& A, matrix_use) {
    engine_matrix described{A.num_rows, A.num_cols};
    described.owner = std::make_shared<const matrix_type>(A);
    described.is_distributed = true;
    return described;
  }

  static std::unique_ptr<any_engine> make(const context_in<Space>& context, const engine_matrix& A,
                                          const solver_options& options,
                                          const solver_hints<V, Space>& hints) {
    const std::size_t rows = static_cast<const matrix_type*>(A.owner.get())->layout().local_size();
    return std::make_unique<distributed_engine<I, V, Space>>(context, A, options,
                                                             [&] { return untyped(hints, rows); });
  }
};

CUSP_NAMESPACE_END
