// The shortest least-squares solution, from a factorisation that is prepared on the host.
#pragma once

#include <cusp/direct_solver/detail/dense_least_squares.h>
#include <cusp/direct_solver/detail/memory_limit.h>
#include <cusp/graph/detail/matching.h>
#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
factor_matrix<V> copy_to_host(const stage_input<I, V, Space>& in) {
  factor_matrix<V> on_host;
  cusp::convert(in.exec, in.A, on_host);
  in.exec.context.wait();
  return on_host;
}

template <class I, class V, class Space, class Factors>
class least_squares_stage final : public stage<I, V, Space> {
 public:
  // The shape is that of the matrix.
  least_squares_stage(std::size_t rows, std::size_t columns, Factors factors)
      : stage<I, V, Space>(columns, rows), factors_(std::move(factors)) {}

  stage_pointer<I, V, Space> adjoint(const context_in<Space>&) const override {
    if constexpr (offers_adjoint<Factors>) {
      return std::make_shared<least_squares_stage>(this->num_rows, this->num_cols,
                                                   factors_.adjoint());
    } else {
      return nullptr;
    }
  }

  void apply(const context_in<Space>& context, const V* b, V* x) const override {
    std::vector<V> staged(this->num_cols);
    context.transfer(staged.data(), b, staged.size() * sizeof(V));
    const auto solution = factors_.solve(context, {staged.begin(), staged.end()});
    staged.assign(solution.begin(), solution.end());
    context.transfer(x, staged.data(), staged.size() * sizeof(V));
  }

 private:
  Factors factors_;
};

CUSP_NAMESPACE_END

struct cusp::detail::qr_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    using W = promoted_t<V, double>;
    const direct_options& limits = in.options.direct;
    const double elements = static_cast<double>(in.A.num_rows) * static_cast<double>(in.A.num_cols);
    require_affordable(solver_name, 3 * sizeof(W) * elements,
                       memory_limit_of(cpu_context{}, limits), " bytes");
    require_affordable(solver_name, dense_qr_operations(in.A.num_rows, in.A.num_cols),
                       limits.operation_limit, " operations");
    const cpu_context threads{untyped(in.exec.context).threaded};
    return std::make_shared<least_squares_stage<I, V, Space, dense_least_squares<W>>>(
        in.A.num_rows, in.A.num_cols,
        dense_least_squares<W>(threads, copy_to_host(in),
                               std::numeric_limits<real_t<V>>::epsilon()));
  }
};
