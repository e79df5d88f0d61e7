// What eigen_solver calls: libcusp where the program has that, and otherwise the headers' solver.
#pragma once

#if defined(CUSP_LIBRARY_UNITS) || !__has_include(<thrust/version.h>)
#  define CUSP_EIGEN_SOLVER_IS_LINKED 1
#  include <cusp/compiled.h>
#else
#  define CUSP_EIGEN_SOLVER_IS_LINKED 0
#  include <cusp/interop/eigen.h>
#  include <cusp/solver.h>
#endif

#include <sstream>
#include <string>

namespace cusp::detail {

struct eigen_solver_outcome {
  std::ptrdiff_t iterations = 0;
  double relative_residual = 0;
  bool is_accurate = false, is_least_squares = false, has_run_out = false;
  std::string text;

  // A factorisation's x is of use however ill-conditioned the matrix is, if it has a right digit.
  static bool is_usable(bool is_at_precision_limit, double error) {
    return is_at_precision_limit && error < 0.1;
  }
};

}  // namespace cusp::detail

#if CUSP_EIGEN_SOLVER_IS_LINKED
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
#else
CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Rows>
class eigen_solver_engine {
  using view = decltype(interop::view_of(std::declval<const Rows&>()));

 public:
  eigen_solver_engine(const Rows& A, const std::string& options)
      : solver_(interop::view_of(A), options) {}

  void update_values(const Rows& A) { solver_.update_values(interop::view_of(A)); }

  template <class Columns>
  eigen_solver_outcome solve(const Columns& b, Columns& x, const std::string& changes) {
    using columns = array2d<value_t<view>, device_memory, column_major>;
    columns found(interop::view_of(x));
    const solver_report last = solver_.solve(columns(interop::view_of(b)), found, changes);
    auto result = interop::view_of(x);
    cusp::copy(found, result);
    std::ostringstream text;
    last.print(text);
    const bool is_limited = last.status == solver_status::precision_limit;
    return {static_cast<std::ptrdiff_t>(last.iterations),
            last.relative_residual,
            last.converged() || eigen_solver_outcome::is_usable(is_limited, last.error_estimate),
            last.status == solver_status::least_squares,
            last.status == solver_status::iteration_limit,
            text.str()};
  }

 private:
  solver<typename Rows::StorageIndex, value_t<view>, device_memory> solver_;
};

CUSP_NAMESPACE_END
#endif
