/// \file
/// Lets cusp::eigen::solve take distributed matrices, by LOBPCG with distributed::amg.
///
/// It finds the smallest or the largest pairs of a Hermitian K and a definite M of the same type
/// and shares. The vectors and the hints have this rank's rows. Every rank gives the same options,
/// and all get the same values and report but for its time. The method is compiled in the program
/// even if it links libcusp.
#pragma once

#include <cusp/distributed/amg.h>
#include <cusp/distributed/detail/eigen_engine.h>
#include <cusp/eigen.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class OwnSpace>
struct eigen_route<distributed::csr_matrix<I, V, OwnSpace>> {
  using matrix = distributed::csr_matrix<I, V, OwnSpace>;
  using multigrid = distributed::amg<I, V, OwnSpace>;
  using Context = context_in<OwnSpace>;

  template <class Space, class Policy, class Mass>
  static eigen_result solve(const any_policy<Policy>& exec, spectrum_kind kind, const matrix& K,
                            const Mass& M, const eigen::options& given,
                            const eigen::hints<V, Space>& hints) {
    static_assert(std::is_same_v<Space, OwnSpace>, "the vectors must be in the matrix's space");
    static_assert(is_one_of<Mass, matrix, no_mass>, "M must have K's type");
    const Context context = context_for<matrix>(eigen_name, exec);
    const std::size_t rows = K.layout().local_size();
    mpi_ranks ranks(K);
    eigen_result result;
    ranks.together([&] {
      require_same_options(ranks, given);
      if (kind != spectrum_kind::hermitian)
        fail(eigen_name, "a distributed matrix must be Hermitian, and its values real");
      const eigen::options options =
          checked_options(given, kind, K.num_rows, sizeof(real_t<V>) == sizeof(float));
      check_distributed_options(options);
      std::optional<engine_matrix> mass;
      if constexpr (!std::is_same_v<Mass, no_mass>) mass = as_operator(ranks, M, rows);
      const engine_matrix stiffness = as_operator(ranks, K, rows);
      eigen_engine_hints own = untyped(hints, rows);
      if (own.gradient.columns != 0) fail(eigen_name, "a distributed matrix takes no gradient");
      const bool has_nodes = check_hints(own, rows);
      const preconditioner_kind with =
          preconditioner_for(ranks, options, static_cast<bool>(own.preconditioner));
      std::optional<multigrid> T;  // It is set up once it is needed.
      if (with == preconditioner_kind::amg) {
        own.preconditioner = [&](const engine_context&, const void* x, void* y) {
          if (!T) T = make_multigrid(context, ranks, K, options.solver, hints, has_nodes);
          distributed_access::apply(*T, context, ranks, static_cast<const V*>(x),
                                    static_cast<V*>(y));
        };
      }
      result = run_in_double<V, Space>(
          context, kind, stiffness, mass, options, own,
          distributed_eigen_engine<promoted_t<V, double>, Space>{ranks, K.layout(), with});
    });
    return result;
  }

 private:
  static engine_matrix as_operator(mpi_ranks& ranks, const matrix& A, std::size_t rows) {
    ranks.require_own(eigen_name, A);
    require_square_shares(eigen_name, distributed_access::parts(A)->rows);
    if (A.layout().local_size() != rows)
      fail(eigen_name, "this rank has ", rows, " rows of K, but ", A.layout().local_size(),
           " of M");
    engine_matrix described{rows, rows};
    described.apply = [&](const engine_context& context, const void* x, void* y) {
      distributed_access::apply(A, typed<OwnSpace>(context), ranks, static_cast<const V*>(x),
                                static_cast<V*>(y));
    };
    return described;
  }

  static preconditioner_kind preconditioner_for(mpi_ranks& ranks, const eigen::options& options,
                                                bool is_given) {
    using with = preconditioner_kind;
    ranks.agree();
    ranks.require_same(eigen_name, "whether there is a preconditioner", is_given ? 1 : 0);
    const with named = options.solver.preconditioner;
    if (is_given) return with::user;
    if (named == with::user)
      fail(eigen_name, "preconditioner=user needs a preconditioner of yours");
    return named != with::automatic                 ? named
           : options.which == eigen::part::smallest ? with::amg
                                                    : with::none;
  }

  static multigrid make_multigrid(const Context& context, mpi_ranks& ranks, const matrix& K,
                                  const solver_options& options,
                                  const solver_hints<V, OwnSpace>& hints, bool has_nodes) {
    const auto exec = policy_of(context);
    multigrid T(multigrid_options(options));
    array2d<V, OwnSpace> modes;
    const bool has_modes = ranks.sum(static_cast<double>(hints.near_null_space.num_cols)) != 0;
    if (!has_modes && ranks.sum(has_nodes ? 1.0 : 0.0) != 0)
      distributed::rigid_body_modes(exec, ranks.communicator(), hints.coordinates, modes);
    T.initialize(exec, K, has_modes ? hints.near_null_space : modes);
    return T;
  }
};

CUSP_NAMESPACE_END
