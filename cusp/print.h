/// \file
/// Arrays and matrices as text for people to read.
#pragma once

#include <cusp/array2d.h>
#include <cusp/coo_matrix.h>

#include <iomanip>
#include <iostream>

CUSP_NAMESPACE_BEGIN

/// Prints a vector with one element a line, a dense matrix with one row a line, or a sparse matrix
/// with one entry a line, at the stream's precision. The stream's settings stay as they were.
/// \snippet tour_of_data.cpp print
template <class Printable, class Stream>
void print(const Printable& object, Stream& out) {
  constexpr int width = 14;
  using V = detail::value_t<Printable>;
  if constexpr (detail::has_format<Printable, array1d_format>) {
    const array1d<V, host_memory> x(object);
    out << "array1d <" << x.size() << ">\n";
    for (const V& value : x) out << std::setw(width) << value << '\n';
  } else if constexpr (detail::has_format<Printable, array2d_format>) {
    const array2d<V, host_memory>& A = object;
    out << "array2d <" << A.num_rows << ", " << A.num_cols << ">\n";
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (std::size_t j = 0; j < A.num_cols; ++j) out << std::setw(width) << A(i, j);
      out << '\n';
    }
  } else {
    const coo_matrix<typename Printable::index_type, V, host_memory>& A = object;
    detail::require_arrays("cusp::print", A);
    out << "sparse matrix <" << A.num_rows << ", " << A.num_cols << "> with " << A.num_entries
        << " entries\n";
    for (std::size_t k = 0; k < A.num_entries; ++k) {
      out << ' ' << std::setw(width) << A.row_indices[k] << ' ' << std::setw(width)
          << A.column_indices[k] << ' ' << std::setw(width) << A.values[k] << '\n';
    }
  }
}

/// Prints to `std::cout`.
template <class Printable>
void print(const Printable& object) {
  cusp::print(object, std::cout);
}

/// Another name for print.
template <class Matrix>
void print_matrix(const Matrix& A) {
  cusp::print(A);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
