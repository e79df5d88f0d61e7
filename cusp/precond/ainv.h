/// \file
/// Sparse approximate inverses, by the outer-product method of Bridson and Tang.
#pragma once

#include <cusp/hyb_matrix.h>
#include <cusp/precond/detail/biconjugation.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// The operator w_t w, which approximates the inverse of a Hermitian positive definite matrix.
/// \snippet tour_of_solvers.cpp ainv
template <class ValueType, class MemorySpace>
class scaled_bridson_ainv
    : public detail::stored_operator<scaled_bridson_ainv<ValueType, MemorySpace>, ValueType,
                                     MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  scaled_bridson_ainv() = default;

  /// Factorises a square matrix in any format and space, on one CPU thread.
  /// \param exec Where the factors are copied and converted.
  /// \param A The matrix.
  /// \param drop_tolerance Changes to a factor that are smaller in modulus are left out.
  /// \param nonzero_per_row Unless negative, a factor's row keeps only this many of its largest
  /// entries.
  /// \param lin_dropping Whether a row keeps `lin_param` more entries than A's row has, instead.
  /// \param lin_param See `lin_dropping`.
  /// \throws invalid_input_exception naming the first row whose pivot is not positive.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  scaled_bridson_ainv(const any_policy<Policy>& exec, const Matrix& A,
                      ValueType drop_tolerance = ValueType(0.1), int nonzero_per_row = -1,
                      bool lin_dropping = false, int lin_param = 1)
      : dropping_{cusp::abs(drop_tolerance), nonzero_per_row, lin_dropping, lin_param} {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  scaled_bridson_ainv(const Matrix& A, ValueType drop_tolerance = ValueType(0.1),
                      int nonzero_per_row = -1, bool lin_dropping = false, int lin_param = 1)
      : scaled_bridson_ainv(MemorySpace{}, A, drop_tolerance, nonzero_per_row, lin_dropping,
                            lin_param) {}

  hyb_matrix<int, ValueType, MemorySpace> w;    ///< The lower triangular factor.
  hyb_matrix<int, ValueType, MemorySpace> w_t;  ///< The factor's conjugate transpose.

 private:
  friend typename scaled_bridson_ainv::stored_operator;
  static constexpr const char* name = "cusp::precond::scaled_bridson_ainv";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& A) {
    auto made = detail::biconjugate<ValueType>(name, exec, A, dropping_, detail::ainv_form::scaled);
    detail::store_factors(exec, made.left, w, made.right, w_t);
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* x,
             ValueType* y) const {
    detail::apply_factors<ValueType>(context, w, nullptr, w_t, x, y);
  }

  detail::dropping dropping_;
};

/// The operator w_t diag(diagonals) w, for a Hermitian positive definite matrix.
template <class ValueType, class MemorySpace>
class bridson_ainv
    : public detail::stored_operator<bridson_ainv<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  bridson_ainv() = default;

  /// As scaled_bridson_ainv, but a pivot need only differ from zero.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  bridson_ainv(const any_policy<Policy>& exec, const Matrix& A,
               ValueType drop_tolerance = ValueType(0.1), int nonzero_per_row = -1,
               bool lin_dropping = false, int lin_param = 1)
      : dropping_{cusp::abs(drop_tolerance), nonzero_per_row, lin_dropping, lin_param} {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  bridson_ainv(const Matrix& A, ValueType drop_tolerance = ValueType(0.1), int nonzero_per_row = -1,
               bool lin_dropping = false, int lin_param = 1)
      : bridson_ainv(MemorySpace{}, A, drop_tolerance, nonzero_per_row, lin_dropping, lin_param) {}

  hyb_matrix<int, ValueType, MemorySpace> w;    ///< The lower triangular factor.
  hyb_matrix<int, ValueType, MemorySpace> w_t;  ///< The factor's conjugate transpose.
  array1d<ValueType, MemorySpace> diagonals;    ///< The reciprocals of the pivots.

 private:
  friend typename bridson_ainv::stored_operator;
  static constexpr const char* name = "cusp::precond::bridson_ainv";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& A) {
    auto made =
        detail::biconjugate<ValueType>(name, exec, A, dropping_, detail::ainv_form::hermitian);
    detail::store_factors(exec, made.left, w, made.right, w_t);
    cusp::copy(exec, made.reciprocals, diagonals);
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* x,
             ValueType* y) const {
    detail::apply_factors(context, w, detail::raw_cbegin(diagonals), w_t, x, y);
  }

  detail::dropping dropping_;
};

/// The operator w_t diag(diagonals) z, for any square matrix.
template <class ValueType, class MemorySpace>
class nonsym_bridson_ainv
    : public detail::stored_operator<nonsym_bridson_ainv<ValueType, MemorySpace>, ValueType,
                                     MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  nonsym_bridson_ainv() = default;

  /// As scaled_bridson_ainv, but a pivot need only differ from zero.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  nonsym_bridson_ainv(const any_policy<Policy>& exec, const Matrix& A,
                      ValueType drop_tolerance = ValueType(0.1), int nonzero_per_row = -1,
                      bool lin_dropping = false, int lin_param = 1)
      : dropping_{cusp::abs(drop_tolerance), nonzero_per_row, lin_dropping, lin_param} {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  nonsym_bridson_ainv(const Matrix& A, ValueType drop_tolerance = ValueType(0.1),
                      int nonzero_per_row = -1, bool lin_dropping = false, int lin_param = 1)
      : nonsym_bridson_ainv(MemorySpace{}, A, drop_tolerance, nonzero_per_row, lin_dropping,
                            lin_param) {}

  hyb_matrix<int, ValueType, MemorySpace> w_t;  ///< The upper triangular factor.
  hyb_matrix<int, ValueType, MemorySpace> z;    ///< The lower triangular factor.
  array1d<ValueType, MemorySpace> diagonals;    ///< The reciprocals of the pivots.

 private:
  friend typename nonsym_bridson_ainv::stored_operator;
  static constexpr const char* name = "cusp::precond::nonsym_bridson_ainv";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& A) {
    auto made =
        detail::biconjugate<ValueType>(name, exec, A, dropping_, detail::ainv_form::general);
    detail::store_factors(exec, made.left, z, made.right, w_t);
    cusp::copy(exec, made.reciprocals, diagonals);
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* x,
             ValueType* y) const {
    detail::apply_factors(context, z, detail::raw_cbegin(diagonals), w_t, x, y);
  }

  detail::dropping dropping_;
};

CUSP_NAMESPACE_END
