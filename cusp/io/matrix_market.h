/// \file
/// Reading and writing Matrix Market files.
#pragma once

#include <cusp/array2d.h>
#include <cusp/io/detail/files.h>
#include <cusp/io/detail/from_entries.h>
#include <cusp/io/detail/matrix_market_entries.h>
#include <cusp/io/detail/text_sink.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I>
void require_mm_fits(const text_source& source, const mm_header& header, const char* what,
                     std::size_t count) {
  if (fits<I>(count)) return;
  source.fail_at(header.size_line, what, " count does not fit a ", 8 * sizeof(I),
                 "-bit index: ", count);
}

template <class Matrix, class Span>
void read_mm_sparse(Matrix& A, text_source& source, const mm_header& header, Span wanted) {
  using I = typename Matrix::index_type;
  using V = value_t<Matrix>;
  require_mm_fits<I>(source, header, "row", header.rows);
  require_mm_fits<I>(source, header, "column", header.columns);
  if (wanted.count == header.rows) require_mm_fits<I>(source, header, "entry", header.entries);
  const mm_entries<I, V, Span> entries(source, header, wanted);
  require_mm_fits<I>(source, header, "mirrored entry", entries.size());
  matrix_from_entries(A, wanted.count, header.columns, entries.size(), [&](auto visit) {
    entries.for_each(
        [&, keep_zeros = !header.is_array](std::size_t row, std::size_t column, const V& value) {
          if (keep_zeros || value != V{}) visit(row, column, value);
        });
  });
}

// Element (i, j) is at i * columns + j.
template <class V, class Span>
array1d<V, host_memory> read_mm_dense(text_source& source, const mm_header& header, Span wanted) {
  const mm_entries<std::int64_t, V, Span> entries(source, header, wanted);
  array1d<V, host_memory> elements(
      checked_product("cusp::io::read_matrix_market", wanted.count, header.columns));
  entries.for_each([&](std::size_t row, std::size_t column, const V& value) {
    V& element = elements[row * header.columns + column];
    element = element == V{} ? value : add_duplicate(element, value);
  });
  return elements;
}

template <class Array>
void read_mm_vector(Array& x, text_source& source, const mm_header& header) {
  if (header.rows != 1 && header.columns != 1 && (header.rows != 0 || header.columns != 0)) {
    source.fail_at(header.size_line, "a vector needs one row or one column, but this is ",
                   header.rows, " x ", header.columns);
  }
  const bool is_row = header.columns != 1;
  with_wanted_rows(x, header.rows * header.columns, [&](auto& target, auto wanted) {
    auto listed = wanted;
    if (is_row) {
      listed.first = 0;
      listed.count = header.rows;
    }
    auto elements = read_mm_dense<value_t<Array>>(source, header, listed);
    if (elements.size() != wanted.count)
      elements = decltype(elements)(elements.subarray(wanted.first, wanted.count));
    deliver(elements, target);
  });
}

template <class Matrix>
void read_matrix_market(Matrix& A, std::istream& in, const std::string& name) {
  text_source source(in, name);
  const mm_header header = read_mm_header(source);
  if constexpr (has_format<Matrix, array1d_format>) {
    read_mm_vector(A, source, header);
  } else {
    with_wanted_rows(A, header.rows, [&](auto& target, auto wanted) {
      if constexpr (has_format<Matrix, array2d_format>) {
        const auto elements = read_mm_dense<value_t<Matrix>>(source, header, wanted);
        cusp::copy(
            make_array2d_view(wanted.count, header.columns, header.columns, elements, row_major{}),
            target);
      } else {
        read_mm_sparse(target, source, header, wanted);
      }
    });
  }
}

template <class Matrix>
void write_matrix_market(const Matrix& A, std::ostream& out) {
  using V = value_t<Matrix>;
  constexpr bool is_dense = has_format<Matrix, dense_format>;
  text_sink sink(out);
  sink.line("%%MatrixMarket matrix ", is_dense ? "array " : "coordinate ",
            is_complex<V> ? "complex" : "real", " general");
  if constexpr (is_dense) {
    const array2d<V, host_memory, column_major> by_columns(A);
    sink.line("\t", by_columns.num_rows, "\t", by_columns.num_cols);
    for (std::size_t k = 0; k < by_columns.num_entries; ++k) sink.line(by_columns.values[k]);
  } else {
    const coo_matrix<typename Matrix::index_type, V, host_memory>& B = A;
    check_indices("cusp::io::write_matrix_market", cpu_context{}, B);
    sink.line("\t", B.num_rows, "\t", B.num_cols, "\t", B.num_entries);
    for (std::size_t k = 0; k < B.num_entries; ++k) {
      sink.line(B.row_indices[k] + 1, " ", B.column_indices[k] + 1, " ", B.values[k]);
    }
  }
  sink.flush();
}

CUSP_NAMESPACE_END

/// Files.
CUSP_NAMESPACE_BEGIN_IN(io)

/// Reads a Matrix Market file into a matrix or array of any format and memory space.
///
/// Every storage, field and symmetry is read. Entries come out sorted by row and column, with
/// duplicates added up and listed zeros kept. A vector needs one row or one column. Threads share
/// the work where OpenMP is enabled. A row_share takes only some of the rows.
/// \throws io_exception naming the line and the cause, and leaving `A` as it was. That includes a
///         value that is too large for A's type, and an imaginary part for a real matrix. A value
///         that is too small rounds to zero, unless a `float` matrix would so lose a whole row, or
///         a `float` vector or array all its values.
/// \snippet read_and_solve.cpp read
template <class Matrix>
void read_matrix_market_file(Matrix& A, const std::string& file_name) {
  std::ifstream file = detail::open_for_reading(file_name);
  detail::read_matrix_market(A, file, file_name);
}

/// Reads the rest of a stream, as read_matrix_market_file does. Errors call the stream `name`.
template <class Matrix>
void read_matrix_market_stream(Matrix& A, std::istream& in,
                               const std::string& name = "Matrix Market stream") {
  detail::read_matrix_market(A, in, name);
}

/// Writes a sparse matrix as `coordinate`, or a dense one as `array`, with enough digits to read
/// back exactly.
/// \throws io_exception if the file cannot be written. An existing file then stays whole.
template <class Matrix>
void write_matrix_market_file(const Matrix& A, const std::string& file_name) {
  detail::replace_file(file_name, [&](std::ostream& out) { detail::write_matrix_market(A, out); });
}

/// Writes to a stream, as write_matrix_market_file does.
template <class Matrix>
void write_matrix_market_stream(const Matrix& A, std::ostream& out) {
  detail::write_matrix_market(A, out);
  detail::require_written("cusp::io::write_matrix_market_stream", out);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
