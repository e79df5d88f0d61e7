/// \file
/// Any preconditioner on each rank's own rows, with a coarse correction that couples the ranks.
#pragma once

#include <cusp/distributed/csr_matrix.h>
#include <cusp/distributed/detail/coarse_space.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct store_residual {
  const V* b;
  V* r;
  CUSP_HOST_DEVICE void operator()(std::size_t row, const V& product) const {
    r[row] = b[row] - product;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// The options of schwarz.
struct schwarz_options {
  /// About the most unknowns of the coarse problem, which every rank holds and solves; 0 for no
  /// coarse correction. Unset, it is a 64th of the rows, and at most 131,072.
  std::optional<std::size_t> coarse_size;
};

/// The two-level Schwarz preconditioner, without overlap. Each rank applies `Local` to its diagonal
/// block, between two corrections from a problem with one unknown for each large aggregate of rows.
/// It is Hermitian positive definite if the matrix and `Local` are, so it suits CG.
///
/// The correction assumes that a constant vector costs little energy, as in diffusion; turn it off
/// where it does not help. With it, an application costs two more products with the matrix.
/// \tparam Local A preconditioner of one process, such as precond::ilu0, direct_solver or
///         precond::aggregation::smoothed_aggregation. It is made from a cusp::csr_matrix.
/// \tparam IndexType The matrix's.
template <class Local, class IndexType = int>
class schwarz : public detail::emptied_by_move<
                    detail::matrix_base<IndexType, typename Local::value_type,
                                        typename Local::memory_space, distributed_format>> {
  using V = typename Local::value_type;
  using Space = typename Local::memory_space;
  using context_type = detail::context_in<Space>;

 public:
  using matrix_type = csr_matrix<IndexType, V, Space>;  ///< The matrix that it is made from.

  /// Builds the preconditioner, which shares the matrix's data, and waits for the stream.
  /// \param exec Where to run. `Local` gets it too, if it takes a policy.
  /// \param A The matrix.
  /// \param options The same on every rank.
  /// \param arguments What `Local`'s constructor takes after the matrix.
  /// \throws What `Local` throws on any rank, such as for a zero pivot.
  template <class Policy, class... Arguments>
  schwarz(const any_policy<Policy>& exec, const matrix_type& A, const schwarz_options& options = {},
          const Arguments&... arguments)
      : schwarz::emptied_by_move(A), A_(A) {
    using namespace detail;
    const char* const function = "cusp::distributed::schwarz";
    const traced_range trace(function);
    const auto context = context_for<schwarz>(function, exec);
    mpi_ranks ranks(A);
    const std::size_t rows = A.layout().local_size();
    const std::size_t coarse_size =
        options.coarse_size.value_or(std::clamp<std::size_t>(A.num_rows / 64, 1, 131072));
    ranks.require_same(function, "the coarse size", coarse_size);
    cusp::csr_matrix<IndexType, V, Space> block;
    ranks.together([&] {
      if (rows == 0) return;
      block = canonical_copy<V, Space, IndexType>(function, exec, A.local());
      if constexpr (std::is_constructible_v<Local, Policy&, decltype(block)&,
                                            const Arguments&...>) {
        local_ = std::make_shared<Local>(derived(exec), block, arguments...);
      } else {
        context.call_out([&] { local_ = std::make_shared<Local>(block, arguments...); });
      }
      // The zeros stay in any rows that a user's operator leaves alone.
      for (auto* work : {&residual_, &change_}) resize_work_array(context, *work, rows);
    });
    if (coarse_size == 0 || A.num_rows == 0) return;
    const double share = static_cast<double>(rows) / static_cast<double>(A.num_rows);
    coarse_ = {derived(exec), ranks, *distributed_access::parts(A), block,
               static_cast<std::size_t>(std::ceil(share * static_cast<double>(coarse_size)))};
  }

  /// The constructor with no policy: it runs on the default stream.
  template <class... Arguments>
  explicit schwarz(const matrix_type& A, const schwarz_options& options = {},
                   const Arguments&... arguments)
      : schwarz(Space{}, A, options, arguments...) {}

  /// The ranks' shares of the rows.
  const distributed::layout& layout() const { return A_.layout(); }

  /// The unknowns of the coarse problem.
  std::size_t coarse_size() const { return coarse_.size(); }

 private:
  friend struct detail::distributed_access;

  void apply(const context_type& context, detail::mpi_ranks& ranks, const V* b, V* x) const {
    using namespace detail;
    const range right{b, residual_.size()};
    const range solution{x, residual_.size()};
    const auto solve_locally = [&] {
      if (!local_) return;
      cusp::multiply(policy_of(context), *local_, residual_, change_);
      for_each_element(context, axpy_step<V>{V(1)}, reads(change_), updates(solution));
    };
    ranks.attempt([&] { fill_elements(context, solution, V{}); });
    if (coarse_.size() == 0) {
      return ranks.attempt([&] {
        copy_elements(context, right, residual_);
        solve_locally();
      });
    }
    V* const r = raw_begin(residual_);
    const auto update_residual = [&] {
      distributed_access::multiply(A_, context, ranks, static_cast<const V*>(x), r,
                                   store_residual<V>{b, r});
    };
    coarse_.correct(context, ranks, b, x);
    update_residual();
    ranks.attempt(solve_locally);
    update_residual();
    coarse_.correct(context, ranks, r, x);
  }

  matrix_type A_;
  std::shared_ptr<const Local> local_;  // Null on a rank with no rows.
  detail::emptied_by_move<detail::coarse_space<IndexType, V, Space>> coarse_;
  mutable cusp::array1d<V, Space> residual_, change_;
};

CUSP_NAMESPACE_END
