// Gives any bytes to the three file readers. Each must refuse them with an io_exception, or make a
// valid matrix that it can write and read again.
#pragma once

#include <cusp/io/binary.h>
#include <cusp/io/dimacs.h>
#include <cusp/io/matrix_market.h>
#include <cusp/verify.h>

#include <sstream>
#include <stdexcept>

// COO, because its size does not grow with the rows that a header claims.
template <class I, class V, class Read, class Write>
void check_reader(const std::string& bytes, Read read, Write write) {
  cusp::coo_matrix<I, V, cusp::host_memory> A, again;
  try {
    std::istringstream in(bytes);
    read(A, in);
  } catch (const cusp::io_exception&) {
    return;
  }
  cusp::assert_is_valid_matrix(A);
  std::stringstream file;
  write(A, file);
  read(again, file);
  if (again.num_rows != A.num_rows || again.num_cols != A.num_cols ||
      again.row_indices != A.row_indices || again.column_indices != A.column_indices) {
    throw std::logic_error("the matrix changed on its way through a file");
  }
}

template <class I, class V>
void check_readers_with(const std::string& bytes) {
  namespace io = cusp::io;
  check_reader<I, V>(
      bytes, [](auto& A, std::istream& in) { io::read_matrix_market_stream(A, in); },
      [](const auto& A, std::ostream& out) { io::write_matrix_market_stream(A, out); });
  check_reader<I, V>(
      bytes, [](auto& A, std::istream& in) { io::read_binary_stream(A, in); },
      [](const auto& A, std::ostream& out) { io::write_binary_stream(A, out); });
  check_reader<I, V>(
      bytes, [](auto& A, std::istream& in) { io::read_dimacs_stream(A, in); },
      [](auto A, std::ostream& out) {
        A.values.assign(A.num_entries, V(1));  // The writer takes only what an integer holds.
        io::write_dimacs_stream(A, thrust::make_tuple(-1, -1), out);
      });
  try {
    cusp::row_share<cusp::coo_matrix<I, V, cusp::host_memory>> share{1, 3};
    std::istringstream in(bytes);
    io::read_matrix_market_stream(share, in);
    cusp::assert_is_valid_matrix(share.local);
  } catch (const cusp::io_exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

inline void check_readers(const std::string& bytes) {
  check_readers_with<int, int>(bytes);
  check_readers_with<int, double>(bytes);
  check_readers_with<std::int64_t, cusp::complex<float>>(bytes);
}
