// A solve's operands, and how its work vectors are made and multiplied, in one process.
#pragma once

#include <cusp/detail/backend/kernel_chain.h>
#include <cusp/krylov/detail/solver_checks.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Policy, class Matrix, class X, class Monitor, class Preconditioner, class... Others>
class solver_system : public solver_traits<Policy, Matrix, X, Monitor, Preconditioner, Others...> {
  using traits = typename solver_system::solver_traits;

 public:
  Policy& exec;
  const Matrix& A;
  X& x;
  Monitor& monitor;
  const Preconditioner& M;
  const typename traits::context_type context;
  mutable ranks_t<X> ranks{x};

  solver_system(Policy& exec, const Matrix& A, X& x, Monitor& monitor, const Preconditioner& M,
                const typename traits::context_type& context)
      : exec(exec), A(A), x(x), monitor(monitor), M(M), context(context) {}

  typename traits::local_vector make_vector(std::size_t size) const {
    using V = typename traits::value_type;
    if constexpr (traits::is_trusted) {
      return typename traits::local_vector(make_scratch<V>(context, size));
    } else {
      typename traits::local_vector fresh;
      resize_work_array(context, fresh, size);  // A user's operator may leave some rows alone.
      return fresh;
    }
  }

  // to = op from, for any of the solve's operators.
  template <class Operator, class Vector>
  void apply_operator(const Operator& op, const Vector& from, Vector& to) {
    cusp::multiply(exec, op, from, to);
  }

  // Whether ask(), which consults the monitor, ends the solve.
  template <class Ask>
  bool decide(Ask ask) {
    const auto gap = kernel_chain::gap();  // Even a monitor of ours may have a callback.
    return ask();
  }

 protected:
  template <class B>
  void check(const char* function, const B& b, bool is_square) {
    require_system(function, A, x, b, M, is_square);
  }

  static void finish() {}
};

CUSP_NAMESPACE_END
