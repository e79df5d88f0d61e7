/// \file
/// CUSP's binary files, which are fast but say nothing of their types.
///
/// In native byte order: rows, columns and entries as three `size_t`, then all row indices, all
/// column indices (both from 0) and all values. Read with the types that were written.
#pragma once

#include <cusp/io/detail/files.h>
#include <cusp/io/detail/sorted_coo.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
void read_binary(Matrix& A, std::istream& in, const std::string& name) {
  using I = typename Matrix::index_type;
  const auto read = [&](void* to, std::size_t bytes) {
    return in && in.rdbuf()->sgetn(static_cast<char*>(to), static_cast<std::streamsize>(bytes)) ==
                     static_cast<std::streamsize>(bytes);
  };
  std::size_t shape[3] = {};
  if (!read(shape, sizeof shape))
    fail<io_exception>(name.c_str(), "the file ends inside its header");
  const auto refuse = [&](const char* cause) {
    fail<io_exception>(name.c_str(), cause, " for ", shape[2], " entries with ", sizeof(I),
                       "-byte indices and ", sizeof(value_t<Matrix>),
                       "-byte values; it may be cut, of other types, or no binary matrix");
  };
  require_index_range<I, io_exception>(name.c_str(), shape[0], shape[1], 0);

  // An array grows as it is read, so a false header costs no memory.
  const auto read_array = [&](auto& array) {
    while (array.size() < shape[2]) {
      const std::size_t held = array.size(),
                        more = smaller(shape[2] - held, larger<std::size_t>(held, 65536));
      array.resize(held + more);
      if (!read(array.data() + held, more * sizeof array[0])) refuse("the file is too short");
    }
  };
  host_coo<Matrix> entries;
  read_array(entries.row_indices);
  entries.column_indices.reserve(shape[2]);
  read_array(entries.column_indices);
  entries.values.reserve(shape[2]);
  read_array(entries.values);
  if (in.rdbuf()->sgetc() != std::char_traits<char>::eof()) refuse("the file is too long");
  set_shape(entries, shape[0], shape[1], shape[2]);
  require_indices_below<io_exception>(name.c_str(), cpu_context{}, "row_indices",
                                      entries.row_indices, shape[0]);
  require_indices_below<io_exception>(name.c_str(), cpu_context{}, "column_indices",
                                      entries.column_indices, shape[1]);
  deliver_sorted(entries, A);
}

template <class Matrix>
void write_binary(const Matrix& A, std::ostream& out) {
  static_assert(has_format<Matrix, sparse_format>, "only a sparse matrix has a binary form");
  const host_coo<Matrix>& entries = A;
  check_indices("cusp::io::write_binary", cpu_context{}, entries);
  const auto write = [&](const auto* first, std::size_t count) {
    out.write(reinterpret_cast<const char*>(first),
              static_cast<std::streamsize>(count * sizeof *first));
  };
  const std::size_t shape[] = {entries.num_rows, entries.num_cols, entries.num_entries};
  write(shape, 3);
  write(entries.row_indices.data(), entries.num_entries);
  write(entries.column_indices.data(), entries.num_entries);
  write(entries.values.data(), entries.num_entries);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(io)

/// Reads a binary file into any format and space, sorted by row and column.
/// \throws io_exception if its length or an index does not fit its header. A is then as it was.
template <class Matrix>
void read_binary_file(Matrix& A, const std::string& file_name) {
  std::ifstream file = detail::open_for_reading(file_name);
  detail::read_binary(A, file, file_name);
}

/// Reads the rest of a stream, as read_binary_file does.
template <class Matrix>
void read_binary_stream(Matrix& A, std::istream& in) {
  detail::read_binary(A, in, "binary stream");
}

/// Writes a sparse matrix.
/// \throws io_exception if the file cannot be written. An existing file then stays whole.
template <class Matrix>
void write_binary_file(const Matrix& A, const std::string& file_name) {
  detail::replace_file(file_name, [&](std::ostream& out) { detail::write_binary(A, out); });
}

/// Writes to a stream, as write_binary_file does.
template <class Matrix>
void write_binary_stream(const Matrix& A, std::ostream& out) {
  detail::write_binary(A, out);
  detail::require_written("cusp::io::write_binary_stream", out);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
