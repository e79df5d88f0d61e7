/// \file
/// The directions of a sweep.
#pragma once

#include <cusp/multiply.h>
#include <cusp/precond/diagonal.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Method, class Matrix, class B, class X>
void require_sweep_shape(const char* function, const Method& method, const Matrix& A, const B& b,
                         const X& x) {
  if (A.num_rows != method.num_rows || A.num_cols != method.num_cols) {
    fail(function, "it was made for order ", method.num_rows, " but the matrix is ", A.num_rows,
         " x ", A.num_cols);
  }
  require_product_shape(function, A, x, b);
  if (overlap(x, b)) fail(function, "x and b share memory");
}

/// Gives a relaxation the forms of its calls that take no policy.
template <class Derived, class ValueType, class MemorySpace>
class relaxation_base : public emptied_by_move<linear_operator<ValueType, MemorySpace>> {
 public:
  using relaxation_base::emptied_by_move::emptied_by_move;

  /// update_values, where the method is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    static_cast<Derived&>(*this).update_values(MemorySpace{}, A);
  }

  /// One sweep, where the method is.
  template <class Matrix, class B, class X, class... Options,
            std::enable_if_t<!is_policy<Matrix>, int> = 0>
  void operator()(const Matrix& A, const B& b, X&& x, const Options&... options) {
    static_cast<Derived&>(*this)(MemorySpace{}, A, b, x, options...);
  }
};

CUSP_NAMESPACE_END

/// Stationary methods. `method(A, b, x)` improves x by one sweep. They keep work vectors, so each
/// thread needs its own.
CUSP_NAMESPACE_BEGIN_IN(relaxation)

/// The order in which a sweep takes the colours.
enum sweep : std::uint8_t {
  FORWARD,   ///< From the first colour to the last.
  BACKWARD,  ///< From the last colour to the first.
  SYMMETRIC  ///< Forward, and then backward.
};

CUSP_NAMESPACE_END
