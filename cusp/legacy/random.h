/// \file
/// The random matrix of CUSP 0.4.
#pragma once

#include <cusp/gallery/random.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// As random(A, rows, columns, samples).
template <class Matrix, detail::if_matrix<Matrix> = 0>
void random(std::size_t rows, std::size_t columns, std::size_t samples, Matrix& A) {
  gallery::random(A, rows, columns, samples);
}

CUSP_NAMESPACE_END
