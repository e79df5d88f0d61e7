// Why a solve failed, and what to try.
#pragma once

#include <cusp/complex.h>

#include <algorithm>
#include <sstream>

#include "problem.h"

// The first entry that conjugate gradients cannot work with, in words; empty if none is seen. Rows
// and columns count from 1, as in the file. The matrix's rows are sorted.
template <class Matrix>
std::string find_unsuitable_entry(const Matrix& A) {
  using V = typename Matrix::value_type;
  const auto entry = [&](int row, int column) {
    const auto first = A.column_indices.begin(), last = first + A.row_offsets[row + 1];
    const auto found = std::lower_bound(first + A.row_offsets[row], last, column);
    return found != last && *found == column ? A.values[found - first] : V{};
  };
  std::ostringstream text;
  text.precision(9);
  for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
    const V diagonal = entry(row, row);
    if (cusp::complex<double>(diagonal).real() <= 0) {
      text << "the matrix is not positive definite: diagonal entry " << row + 1 << " is "
           << diagonal;
      return text.str();
    }
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const int column = A.column_indices[k];
      const V value = A.values[k], mirror = entry(column, row);
      if (!std::isfinite(cusp::abs(value))) {
        text << "entry (" << row + 1 << "," << column + 1 << ") is " << value;
        return text.str();
      }
      if (cusp::abs(value - cusp::conj(mirror)) >
          1e-7 * std::max(cusp::abs(value), cusp::abs(diagonal))) {
        text << "the matrix is not " << (std::is_same_v<V, double> ? "symmetric" : "Hermitian")
             << ": entry (" << row + 1 << "," << column + 1 << ") is " << value << " but ("
             << column + 1 << "," << row + 1 << ") is " << mirror;
        return text.str();
      }
    }
  }
  return "";
}

inline std::string advice_for(const outcome& result, const settings& wanted,
                              const std::string& unsuitable) {
  std::ostringstream text;
  text.precision(1);
  if (result.status == "precision limit") {
    text << "rounding errors keep the true residual above the tolerance. Try --tolerance "
         << std::scientific << 2 * result.relative_residual
         << ", or scale the matrix's rows and columns alike";
  } else if (!unsuitable.empty()) {
    text << unsuitable << ". Conjugate gradients needs a finite, symmetric, positive definite "
         << "matrix; check the file, or use a solver for general matrices";
  } else if (result.status == "iteration limit") {
    text << "the iterations ran out. Try a larger --max-iterations or --tolerance"
         << (wanted.uses_jacobi ? "" : ", or --precond jacobi")
         << "; if the residual does not fall, the matrix may be singular or indefinite";
  } else if (result.status == "breakdown") {
    text << "conjugate gradients met a zero divisor, so the matrix is singular or indefinite. "
         << "Check its boundary conditions";
  } else {
    text << "a NaN or an infinity appeared. Check the right-hand side, and the scale of the matrix";
  }
  return text.str();
}
