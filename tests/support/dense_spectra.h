// Small dense matrices with chosen spectra, and LAPACK's answers for them.
#pragma once

#include <cusp/lapack/lapack.h>

#include <complex>

#include "support/matrices.h"

struct dense_matrix {
  using Z = std::complex<double>;
  int rows = 0, columns = 0;
  std::vector<Z> values;

  dense_matrix(int height, int width) : rows(height), columns(width), values(height * width) {}

  // Of any matrix of the library's.
  template <class Matrix>
  explicit dense_matrix(const Matrix& given) : dense_matrix(given.num_rows, given.num_cols) {
    const cusp::array2d<typename Matrix::value_type, host> A(given);
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) (*this)(i, j) = Z(cusp::complex<double>(A(i, j)));
    }
  }

  static dense_matrix diagonal(const std::vector<double>& elements, int rows, int columns) {
    dense_matrix A(rows, columns);
    for (std::size_t i = 0; i < elements.size(); ++i) A(i, i) = elements[i];
    return A;
  }

  static dense_matrix identity(int order) {
    return diagonal(std::vector<double>(order, 1), order, order);
  }

  Z& operator()(int i, int j) { return values[i + j * rows]; }
  const Z& operator()(int i, int j) const { return values[i + j * rows]; }

  dense_matrix operator*(const dense_matrix& B) const {
    dense_matrix C(rows, B.columns);
    for (int j = 0; j < B.columns; ++j) {
      for (int k = 0; k < columns; ++k) {
        for (int i = 0; i < rows && B(k, j) != 0.0; ++i) C(i, j) += (*this)(i, k) * B(k, j);
      }
    }
    return C;
  }

  dense_matrix adjoint() const {
    dense_matrix B(columns, rows);
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) B(j, i) = std::conj((*this)(i, j));
    }
    return B;
  }

  // Q A Q^H, with no rounding error in its symmetry.
  dense_matrix congruent_by(const dense_matrix& Q) const {
    dense_matrix A = Q * (*this * Q.adjoint());
    for (int j = 0; j < A.columns; ++j) {
      for (int i = 0; i < j; ++i) A(j, i) = std::conj(A(i, j));
      A(j, j) = A(j, j).real();
    }
    return A;
  }

  double column_norm(int j) const {
    double norm = 0;
    for (int i = 0; i < rows; ++i) norm = std::hypot(norm, std::abs((*this)(i, j)));
    return norm;
  }

  double distance_from_identity() const {
    double most = 0;
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) most = std::max(most, std::abs((*this)(i, j) - Z(i == j)));
    }
    return most;
  }

  template <class V>
  cusp::csr_matrix<int, V, device> rounded() const {
    std::vector<std::tuple<int, int, V>> entries;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        if ((*this)(i, j) == 0.0) continue;
        V value = static_cast<typename cusp::norm_type<V>::type>((*this)(i, j).real());
        if constexpr (!std::is_arithmetic_v<V>) value.imag((*this)(i, j).imag());
        entries.emplace_back(i, j, value);
      }
    }
    return from_triplets<V>(rows, columns, entries);
  }

  lapack_complex_double* data() { return reinterpret_cast<lapack_complex_double*>(values.data()); }
};

// A product of a few rotations for each row, so that it is neither diagonal nor always full.
inline dense_matrix random_unitary(random_engine& random, int order, bool is_complex) {
  dense_matrix Q = dense_matrix::identity(order);
  for (std::size_t turns = order * below(random, 4); turns != 0 && order > 1; --turns) {
    const int a = static_cast<int>(below(random, order));
    const int b = static_cast<int>((a + 1 + below(random, order - 1)) % order);
    const double angle = uniform(random, 0, 6);
    const auto s = std::sin(angle) * std::polar(1.0, is_complex ? uniform(random, 0, 6) : 0);
    for (int i = 0; i < order; ++i) {
      const auto before =
          std::exchange(Q(i, a), std::cos(angle) * Q(i, a) - std::conj(s) * Q(i, b));
      Q(i, b) = s * before + std::cos(angle) * Q(i, b);
    }
  }
  return Q;
}

// Values of a few decades, with multiple ones, tight clusters and zeros.
inline std::vector<double> random_spectrum(random_engine& random, int order, bool is_signed) {
  const double decades = uniform(random, 0.1, 4);
  const std::size_t share_of_zeros = below(random, 3) == 0 ? 10 : SIZE_MAX;
  std::vector<double> values(order);
  for (int k = 0; k < order; ++k) {
    values[k] =
        std::pow(10, uniform(random, 0, decades)) * (is_signed && below(random, 2) == 0 ? -1 : 1);
    const std::size_t kind = k == 0 ? 2 : below(random, 6);
    if (kind < 2)
      values[k] = values[k - 1] * (kind == 0 ? 1 : 1 + std::pow(10, uniform(random, -9, -3)));
    if (below(random, share_of_zeros) == 0) values[k] = 0;
  }
  return values;
}

// They rise. M is definite.
inline std::vector<double> lapack_hermitian_values(dense_matrix K, dense_matrix M) {
  std::vector<double> values(K.rows);
  REQUIRE(LAPACKE_zhegv(LAPACK_COL_MAJOR, 1, 'N', 'U', K.rows, K.data(), K.rows, M.data(), K.rows,
                        values.data()) == 0);
  return values;
}

// The finite ones.
inline std::vector<std::complex<double>> lapack_general_values(dense_matrix K, dense_matrix M) {
  dense_matrix above(K.rows, 1);
  dense_matrix under(K.rows, 1);
  REQUIRE(LAPACKE_zggev(LAPACK_COL_MAJOR, 'N', 'N', K.rows, K.data(), K.rows, M.data(), K.rows,
                        above.data(), under.data(), nullptr, 1, nullptr, 1) == 0);
  std::vector<std::complex<double>> values;
  for (int k = 0; k < K.rows; ++k) {
    if (std::abs(under(k, 0)) > 1e-12 * std::abs(above(k, 0)))
      values.push_back(above(k, 0) / under(k, 0));
  }
  return values;
}

// They rise.
inline std::vector<double> lapack_singular_values(dense_matrix A) {
  std::vector<double> values(std::min(A.rows, A.columns));
  REQUIRE(LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', A.rows, A.columns, A.data(), A.rows, values.data(),
                         nullptr, 1, nullptr, 1) == 0);
  std::reverse(values.begin(), values.end());
  return values;
}
