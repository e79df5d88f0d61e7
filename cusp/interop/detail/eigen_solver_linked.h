// eigen_solver's engine in a program that links libcusp.
#pragma once

#include <cusp/compiled.h>
#include <cusp/interop/detail/eigen_solver_outcome.h>

namespace cusp::detail {
inline namespace linked {

// `Rows` is a compressed row-major matrix.
template <class Rows, class V = typename Rows::Scalar>
class eigen_solver_engine {
 public:
  eigen_solver_engine(const Rows& A, const std::string& options) : solver_(matrix_of(A), options) {}

  void update_values(const Rows& A) { solver_.update_values(matrix_of(A)); }

  template <class Columns>
  eigen_solver_outcome solve(const Columns& b, Columns& x, const std::string& changes) {
    cusp_report last;
    compiled::check(cusp_solver_solve_with(solver_.get(), changes.c_str(), nullptr, nullptr,
                                           b.cols(), b.data(), x.data(), &last));
    const bool is_limited = last.status == CUSP_PRECISION_LIMIT;
    return {last.iterations,
            last.relative_residual,
            last.converged != 0 || eigen_solver_outcome::is_usable(is_limited, last.error_estimate),
            last.status == CUSP_LEAST_SQUARES,
            last.status == CUSP_ITERATION_LIMIT,
            cusp_last_report_text()};
  }

 private:
  static compiled::matrix<V> matrix_of(const Rows& A) {
    using indices = compiled::span<const typename Rows::StorageIndex>;
    const auto entries = static_cast<std::size_t>(A.nonZeros());
    return compiled::matrix<V>(A.rows(), A.cols(), indices(A.outerIndexPtr(), A.rows() + 1),
                               indices(A.innerIndexPtr(), entries), {A.valuePtr(), entries});
  }

  compiled::solver<V> solver_;
};

}  // namespace linked
}  // namespace cusp::detail
