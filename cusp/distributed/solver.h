/// \file
/// Lets cusp::solver and cusp::solve take a distributed::csr_matrix.
///
/// The matrix is square, and has the solver's types. The solver shares its data. b and x are
/// distributed arrays, or ordinary ones with this rank's rows, and the hints have this rank's rows
/// too. Every call is collective, every rank gives the same options, and all get the same report
/// but for its times.
///
/// Multigrid is distributed::amg, and any other preconditioner works on each rank's diagonal block.
/// There is no `direct`, `qr`, `lsqr` or `bicg`.
#pragma once

#include <cusp/distributed/detail/solver_system.h>
#include <cusp/solver.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space, class... OfMatrix>
struct engine_maker<I, V, Space, distributed::csr_matrix<OfMatrix...>> {
  using matrix_type = distributed::csr_matrix<I, V, Space>;
  using type = solver_engine<examined_distributed_matrix<I, V, Space>>;
  static_assert(std::is_same_v<matrix_type, distributed::csr_matrix<OfMatrix...>>,
                "a distributed matrix must have the solver's index type, value type and space");

  static std::unique_ptr<type> make(const context_in<Space>& context, const matrix_type& A,
                                    matrix_use, const solver_options& options,
                                    const solver_hints<V, Space>& hints) {
    std::unique_ptr<type> made;
    mpi_ranks ranks(A);
    ranks.together([&] {
      check(ranks, A, options);
      const bool has_nodes = check_hints(hints, A.layout().local_size());
      array2d<V, Space> modes;
      if (ranks.sum(static_cast<double>(hints.near_null_space.num_cols)) != 0) {
        cusp::copy(policy_of(context), hints.near_null_space, modes);
      } else if (ranks.sum(has_nodes ? 1.0 : 0.0) != 0) {
        distributed::rigid_body_modes(policy_of(context), ranks.communicator(), hints.coordinates,
                                      modes);
      }
      made = std::make_unique<type>(context, std::make_shared<const matrix_type>(A), options,
                                    std::move(modes), hints.null_space);
    });
    return made;
  }

  static void update(const context_in<Space>& context, type& engine, const matrix_type& A) {
    const auto pattern = [&](const matrix_type& one) {
      return pattern_of(solver_name, context, distributed_access::parts(one)->rows);
    };
    mpi_ranks ranks(engine.matrix());
    ranks.together([&] {
      ranks.require_own(solver_name, A);
      pattern(engine.matrix()).require(solver_name, "this rank's part", pattern(A));
      engine.update_values(context, std::make_shared<const matrix_type>(A));
    });
  }

 private:
  static void check(mpi_ranks& ranks, const matrix_type& A, const solver_options& options) {
    require_square_shares(solver_name, distributed_access::parts(A)->rows);
    check_options(solver_name, options, A.num_rows, A.num_cols);
    if (options.method == method_kind::direct || options.method == method_kind::lsqr ||
        options.method == method_kind::bicg || options.method == method_kind::qr)
      fail(solver_name, "the method ", to_string(options.method), " takes no distributed matrix");
    ranks.agree();
    for_each_option(options, [&](const char* key, const auto& value, const auto&...) {
      ranks.require_same(solver_name, key, as_number(value));
    });
  }

  template <class T>
  static double as_number(const T& value) {
    return static_cast<double>(value);
  }

  template <class T>
  static double as_number(const std::optional<T>& value) {
    return value ? as_number(*value) : -1;
  }
};

CUSP_NAMESPACE_END
