/// \file
/// The directions of a sweep.
#pragma once

#include <cusp/multiply.h>
#include <cusp/precond/diagonal.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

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

}  // namespace detail

/// Stationary methods. `method(A, b, x)` improves x by one sweep. They keep work vectors, so each
/// thread needs its own.
namespace relaxation {

/// The order in which a sweep takes the colours.
enum sweep : std::uint8_t {
  FORWARD,   ///< Rising.
  BACKWARD,  ///< Falling.
  SYMMETRIC  ///< Rising, and then falling.
};

}  // namespace relaxation
CUSP_NAMESPACE_END
