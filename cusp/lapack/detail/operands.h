// Hands host arrays to LAPACKE, and turns its status into exceptions.
#pragma once

#include <cusp/array2d.h>
#include <cusp/blas/detail/dense_operand.h>

#include <complex>

// Without these, lapacke.h would include C's complex.h, which defines the macro I.
#ifndef lapack_complex_float
#  define lapack_complex_float std::complex<float>
#  define lapack_complex_double std::complex<double>
#endif
#include <lapacke.h>

// The routine for values of type T, with the letters that its real and complex names have.
#define CUSP_LAPACK(REAL, COMPLEX) \
  detail::routine_for<T>(LAPACKE_s##REAL, LAPACKE_d##REAL, LAPACKE_c##COMPLEX, LAPACKE_z##COMPLEX)

CUSP_NAMESPACE_BEGIN_IN(detail)

// A column-major copy, so that a failure leaves the caller's matrix alone.
template <class T>
struct lapack_matrix : dense_operand<T, cpu_context> {
  template <class Matrix>
  lapack_matrix(const char* function, const Matrix& A)
      : dense_operand<T, cpu_context>(function, {}, A, false, true) {
    static_assert(!is_on_gpu<Matrix>, "cusp::lapack works on host memory");
  }

  auto native() const {
    using Complex = std::conditional_t<sizeof(T) == 8, lapack_complex_float, lapack_complex_double>;
    return reinterpret_cast<std::conditional_t<is_complex<T>, Complex, T>*>(this->data);
  }

  void require_order(const char* function, int order) const {
    if (this->rows != order || this->columns != order) {
      fail(function, "a matrix is ", this->rows, " x ", this->columns, " and must be ", order,
           " x ", order);
    }
  }

  template <class Matrix>
  void store(Matrix& A) const {
    const auto result = lay_out<column_major>(this->data, this->rows, this->columns, this->leading);
    if constexpr (has_format<Matrix, array2d_format>) {
      assign_dense(cpu_context{}, A, result.rows, result.columns, result, false);
    } else {
      this->write_back("cusp::lapack", {}, A);
    }
  }
};

using pivot_array = array1d<lapack_int, host_memory>;

inline void check_lapack(const char* function, lapack_int status, const char* meaning) {
  if (status > 0) fail<runtime_exception>(function, meaning, " (LAPACK's status is ", status, ")");
  if (status < 0)
    fail<runtime_exception>(function, "LAPACK refused argument ", -status,
                            ": a wrong flag, or NaN");
}

// Calls solve(a, b) for a square A and B with as many rows, and stores b.
template <class Matrix, class Right, class Solve>
void lapack_solve(const char* function, const Matrix& A, Right& B, Solve solve) {
  const lapack_matrix<value_t<Right>> a(function, A), b(function, B);
  a.require_order(function, b.rows);
  check_lapack(function, solve(a, b), "the matrix is singular");
  b.store(B);
}

// Calls change(a) for a square A, and stores a.
template <class Matrix, class Change>
void lapack_replace(const char* function, Matrix& A, const char* failure, Change change) {
  const lapack_matrix<value_t<Matrix>> a(function, A);
  a.require_order(function, a.rows);
  check_lapack(function, change(a), failure);
  a.store(A);
}

// sytrf marks a 2 x 2 block by the same negative pivot twice. getrf's are all positive.
template <class Pivots>
pivot_array checked_pivots(const char* function, const Pivots& given, std::size_t order,
                           bool has_blocks) {
  pivot_array pivots(given);
  if (pivots.size() != order)
    fail(function, "there are ", pivots.size(), " pivots for order ", order);
  for (std::size_t k = 0; k < order; ++k) {
    const std::int64_t pivot = pivots[k];
    if (pivot == 0 || static_cast<std::size_t>(std::abs(pivot)) > order)
      fail(function, "pivot ", pivot, " is out of range");
    if (pivot > 0) continue;
    if (!has_blocks)
      fail(function, "pivot ", pivot, " is negative, as sytrf's are and getrf's are not");
    if (++k == order || pivots[k] != pivot)
      fail(function, "the negative pivot ", pivot, " is not one of a pair");
  }
  return pivots;
}

CUSP_NAMESPACE_END
