/// \file
/// Matrices with a random pattern.
#pragma once

#include <cusp/io/detail/from_entries.h>

#include <cstdlib>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// A matrix with a 1 at each of `samples` random places, sorted, with repeats merged. As in CUSP,
/// it seeds the C library's `rand()` from its arguments and draws from that.
/// \throws invalid_input_exception if an empty matrix is sampled.
template <class Matrix, detail::if_matrix<Matrix> = 0>
void random(Matrix& A, std::size_t rows, std::size_t columns, std::size_t samples) {
  const char* const function = "cusp::gallery::random";
  if (samples != 0 && (rows == 0 || columns == 0))
    detail::fail(function, "a ", rows, " x ", columns, " matrix has no place to sample");
  detail::require_index_range<typename Matrix::index_type>(function, rows, columns, samples);
  std::srand(static_cast<unsigned>(rows ^ columns ^ samples));
  std::vector<std::pair<std::size_t, std::size_t>> places(samples);
  for (auto& [row, column] : places) {
    row = std::rand() % rows;
    column = std::rand() % columns;
  }
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  detail::matrix_from_entries(A, rows, columns, places.size(), [&](auto visit) {
    for (const auto& [row, column] : places) visit(row, column, detail::value_t<Matrix>(1));
  });
}

CUSP_NAMESPACE_END

#include <cusp/legacy/random.h>

#include <cusp/legacy/includes.h>
