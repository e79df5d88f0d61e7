#include "support/files.h"

#include <cusp/io/binary.h>
#include <cusp/io/dimacs.h>
#include <cusp/io/matrix_market.h>
#include <cusp/io/spy.h>

#include "support/formats.h"

TEST_CASE("binary files read back, and are checked against their header") {
  const scratch_folder folder;
  cusp::csr_matrix<int, double, device> A;
  for (const host_coo& given : assorted_matrices()) {
    cusp::io::write_binary_file(given, folder / "A");
    cusp::io::read_binary_file(A, folder / "A");
    CHECK((A.num_entries == given.num_entries && dense_of(A) == dense_of(given)));
  }
  std::ostringstream out;
  cusp::io::write_binary_stream(tridiagonal(2), out);
  std::string bytes = out.str();
  CHECK(bytes.size() == 24 + 4 * 16);
  const auto read = [&](const std::string& given) {
    std::istringstream in(given);
    cusp::io::read_binary_stream(A, in);
  };
  CHECK_FAILS(cusp::io_exception, "inside its header", read(bytes.substr(0, 9)));
  CHECK_FAILS(cusp::io_exception, "too long", read(bytes + "x"));
  bytes[24] = 2;
  CHECK_FAILS(cusp::io_exception, "row_indices[0] is 2", read(bytes));
  bytes[22] = 1;
  CHECK_FAILS(cusp::io_exception, "too short", read(bytes));
  CHECK(A.num_rows == 4500);
}

TEST_CASE("DIMACS files read as typed, and errors name their line") {
  host_coo A;
  const auto read = [&](const std::string& text) {
    std::istringstream in(text);
    return cusp::io::read_dimacs_stream(A, in);
  };
  const auto terminals = read(
      "\xEF\xBB\xBF"
      "c flow\r\nP MAX 3 2\r\n\r\nn 3 t\r\na 2 3 +7.9\r\nc note\r\n a\t1 2 4");
  CHECK((thrust::get<0>(terminals) == -1 && thrust::get<1>(terminals) == 2));
  std::ostringstream out;
  cusp::io::write_dimacs_stream(A, terminals, out);
  CHECK(out.str() == "p max 3 2\nn 3 t\na 1 2 4\na 2 3 7\n");
  const scratch_folder folder;
  cusp::io::write_dimacs_file(A, terminals, folder / "flow");
  CHECK(contents_of(folder / "flow") == out.str());
  CHECK(thrust::get<1>(cusp::io::read_dimacs_file(A, folder / "flow")) == 2);
  CHECK_FAILS(cusp::io_exception, "line 1: the p line must come first", read("a 1 1 1\n"));
  CHECK_FAILS(cusp::io_exception, "line 2: node index 4 exceeds 3", read("p max 3 1\na 1 4 1\n"));
  CHECK_FAILS(cusp::io_exception, "ends after 0 of 2000000000", read("p max 3 2000000000\n"));
  CHECK_FAILS(cusp::io_exception, "line 2: more arcs", read("p max 3 0\na 1 1 1\n"));
  CHECK_FAILS(cusp::io_exception, "line 3: a second source", read("p max 3 0\nn 1 s\nn 2 s\n"));
  CHECK(A.num_entries == 2);
}

TEST_CASE("Matrix Market files carry dense and HYB matrices") {
  const auto given = from_triplets(2, 3, {{0, 1, 0.1}, {1, 2, -4}});
  std::stringstream text;
  cusp::io::write_matrix_market_stream(cusp::array2d<double, device>(given), text);
  CHECK(text.str() == "%%MatrixMarket matrix array real general\n\t2\t3\n0\n0\n0.1\n0\n0\n-4\n");
  cusp::array2d<double, device, cusp::column_major> dense;
  cusp::io::read_matrix_market_stream(dense, text);
  CHECK(dense_of_any(dense) == dense_of(given));
  cusp::hyb_matrix<int, double, device> sparse;
  cusp::io::read_matrix_market_stream(sparse, text.seekg(0));
  CHECK((sparse.num_entries == 2 && dense_of_any(sparse) == dense_of(given)));
}

TEST_CASE_TEMPLATE("a spy picture draws runs of bins and stays small", M, BOTH_SPACES) {
  const auto picture_of = [](const host_coo& given) {
    std::ostringstream out;
    cusp::io::write_spy(cusp::csr_matrix<int, double, M>(given), out);
    return out.str();
  };
  CHECK(picture_of(tridiagonal(3)).find("d=\"\nM0 0h2\nM0 1h3\nM1 2h2\n\"") != std::string::npos);
  CHECK(picture_of(tridiagonal(100000)).size() < 10000);
  CHECK(picture_of(host_coo(0, 0, 0)).find("0 x 0, 0 entries") != std::string::npos);
}
