// eigen_solver's engine in a program that compiles the solver from the headers.
#pragma once

#include <cusp/interop/detail/eigen_solver_outcome.h>
#include <cusp/interop/eigen.h>
#include <cusp/solver.h>

#include <sstream>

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
