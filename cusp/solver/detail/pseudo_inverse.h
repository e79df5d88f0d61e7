// The shortest least-squares solution as an operator, from a factorisation on the host.
#pragma once

#include <cusp/direct_solver/detail/dense_least_squares.h>
#include <cusp/direct_solver/detail/memory_limit.h>
#include <cusp/graph/detail/matching.h>
#include <cusp/solver/detail/rules.h>

#ifdef CUSP_HAS_SUPERLU
#  include <cusp/direct_solver/detail/augmented_least_squares.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* solver_name = "cusp::solver";
constexpr const char* needs_superlu =
    "the direct method needs SuperLU, and this program was built without it";

template <class V, class Space>
class pseudo_inverse {
  using W = promoted_t<V, double>;

 public:
  template <class Csr>
  pseudo_inverse(const context_in<Space>& context, const Csr& A, const candidate& choice,
                 direct_options options) {
    const bool is_dense = choice.method == method_kind::qr;
    if (is_dense) {
      const double elements = 1.0 * A.num_rows * A.num_cols;
      require_affordable(solver_name, 3 * sizeof(W) * elements, memory_limit_of(options), " bytes");
      require_affordable(solver_name, dense_qr_operations(A.num_rows, A.num_cols),
                         options.operation_limit, " operations");
    }
    factor_matrix<V> on_host;
    cusp::convert(policy_of(context), A, on_host);
    context.wait();
    if (is_dense) {
      cpu_context threads;
      if constexpr (std::is_same_v<context_in<Space>, cpu_context>) threads = context;
      hold<dense_least_squares<W>>(threads, on_host, std::numeric_limits<real_t<V>>::epsilon());
      return;
    }
#ifdef CUSP_HAS_SUPERLU
    options.operation_limit = smaller(options.operation_limit, choice.effort);
    hold<augmented_least_squares<W>>(solver_name, on_host, options);
#else
    fail(solver_name, needs_superlu);
#endif
  }

  void operator()(const context_in<Space>& context, range<const V*> b, range<V*> x) const {
    std::vector<V> staged(b.size());
    context.transfer(staged.data(), b.first, b.size() * sizeof(V));
    const std::vector<W> solution = solve_({staged.begin(), staged.end()});
    staged.assign(solution.begin(), solution.end());
    context.transfer(x.first, staged.data(), x.size() * sizeof(V));
  }

 private:
  template <class Factors, class... Arguments>
  void hold(const Arguments&... arguments) {
    solve_ = [factors = std::make_shared<const Factors>(arguments...)](const std::vector<W>& b) {
      return factors->solve(b);
    };
  }

  std::function<std::vector<W>(const std::vector<W>&)> solve_;
};

CUSP_NAMESPACE_END
