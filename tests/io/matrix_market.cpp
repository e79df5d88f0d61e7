#include <cusp/io/matrix_market.h>

#include <cstring>

#include "support/files.h"
#include "support/matrices.h"

namespace {

const char* const real_banner = "%%MatrixMarket matrix coordinate real general\n";

template <class Matrix = cusp::csr_matrix<int, double, host>>
Matrix parsed(const std::string& text) {
  Matrix A;
  std::istringstream in(text);
  cusp::io::read_matrix_market_stream(A, in);
  return A;
}

template <class Matrix>
std::string written(const Matrix& A) {
  std::ostringstream out;
  cusp::io::write_matrix_market_stream(A, out);
  return out.str();
}

template <class Matrix>
void check_sample(const std::string& path, const std::vector<std::string>& expected) {
  Matrix A = tridiagonal(2);
  if (expected[1] == "error") {
    CHECK_FAILS(cusp::io_exception, "line " + expected[2] + ": " + expected[3],
                cusp::io::read_matrix_market_file(A, path));
    CHECK(A.num_entries == 4);
    return;
  }
  cusp::io::read_matrix_market_file(A, path);
  REQUIRE((A.num_rows == std::stoul(expected[2]) && A.num_cols == std::stoul(expected[3])));
  std::istringstream words(expected[4]);
  for (const cusp::complex<double> value : dense_of(A)) {
    std::string word;
    words >> word;
    char* rest = nullptr;
    const double real = std::strtod(word.c_str(), &rest);
    CHECK((value.real() == real || (std::isnan(real) && std::isnan(value.real()))));
    CHECK(value.imag() == std::strtod(rest, nullptr));
  }
}

// Spellings near ties and at every length, against the C library.
template <class Real>
void check_spellings(Real (*reference)(const char*, char**)) {
  random_engine random(8);
  std::string text;
  std::vector<Real> expected;
  for (int k = 0; k < 60000; ++k) {
    const auto near = static_cast<Real>(std::ldexp(static_cast<double>(random() >> 11),
                                                   static_cast<int>(below(random, 160)) - 140));
    const long double tie = (static_cast<long double>(near) + std::nextafter(near, 2 * near)) / 2;
    char word[128];
    const char* const formats[] = {"%.*Le", "%.*Lg", "%.*Lf"};
    std::snprintf(word, sizeof word, formats[k % 3], static_cast<int>(below(random, 21)),
                  k % 2 == 0 ? tie : -tie);
    expected.push_back(reference(word, nullptr));
    text.append(word).append("\n");
  }
  CHECK(
      holds(parsed<host_array<Real>>("%%MatrixMarket matrix array real general\n60000 1\n" + text),
            expected));
}

}  // namespace

TEST_CASE("every sample file gives its expected matrix or error") {
  const std::string folder = from_environment("CUSP_TEST_DATA", "tests/data") + "/matrix-market/";
  const auto table = table_in(folder + "expected.tsv");
  REQUIRE(table.size() == 48);
  for (const auto& expected : table) {
    CAPTURE(expected[0]);
    check_sample<cusp::coo_matrix<int, cusp::complex<double>, host>>(folder + expected[0],
                                                                     expected);
    if (expected[0].find("complex") == std::string::npos) {
      check_sample<cusp::csr_matrix<int, double, device>>(folder + expected[0], expected);
    }
  }
}

TEST_CASE("numbers are rounded as the C library rounds them") {
  check_spellings<double>(std::strtod);
  check_spellings<float>(std::strtof);
}

TEST_CASE("a shuffled file reads back sorted, summed and exact") {
  random_engine random(9);
  for (int kind = 0; kind < 12; ++kind) {
    auto given = shuffled(random_matrix<int, double>(random, kind, kind < 6 ? 30 : 9000), random);
    given.values = cusp::random_array<double>(given.num_entries);
    std::map<std::pair<int, int>, double> sums;
    for_each_stored(given,
                    [&](int row, int column, double value) { sums[{row, column}] += value; });
    entry_list<double> expected;
    for (const auto& [place, value] : sums) expected.emplace_back(place.first, place.second, value);
    const std::string text = written(cusp::coo_matrix<int, double, device>(given));
    CHECK(entries_of<double>(parsed(text)) == expected);
    CHECK(entries_of<double>(parsed<cusp::coo_matrix<int, double, host>>(text)) == expected);
  }
}

TEST_CASE("errors name the right line deep in a file, whatever its line ends") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string text = "%%MatrixMarket matrix coordinate real symmetric" + end + "9 9 400001" + end;
    for (int k = 0; k < 400000; ++k)
      text.append("2 1 1").append(end).append(k % 1000 == 0 ? "% note" + end : "");
    CHECK(holds(parsed(text + "1 1 5").values, {5, 400000, 400000}));
    CHECK_FAILS(cusp::io_exception, "line 400403: \"x\" is not", parsed(text + "1 1 x"));
    CHECK_FAILS(cusp::io_exception, "line 400403: entry (1,2) repeats", parsed(text + "1 2 1"));
    CHECK_FAILS(cusp::io_exception, "line 400405: more entries",
                parsed(text.append("1 1 1\n\n1 1 1")));
  }
}

TEST_CASE("a header's claims allocate nothing") {
  using wide = cusp::coo_matrix<std::int64_t, double, host>;
  const std::string banner = real_banner;
  CHECK_FAILS(cusp::io_exception, "ends after 1 of",
              parsed<wide>(banner + "9 9 999999999999999\n1 1 1\n"));
  CHECK_FAILS(
      cusp::io_exception, "ends after 0 of",
      parsed<host_array<double>>("%%MatrixMarket matrix array real general\n999999999999 1\n"));
  const auto A = parsed<wide>(banner + "999999999999 5 3\n999999999999 1 2\n4 5 1\n4 5 2\n");
  CHECK(entries_of<double>(A) == entry_list<double>{{3, 4, 3}, {999999999998, 0, 2}});
  CHECK_FAILS(cusp::io_exception, "longer than 16 MiB", parsed(std::string(40 << 20, 'x')));
}

TEST_CASE("a value that the matrix cannot hold is refused") {
  const std::string one = std::string(real_banner) + "1 1 1\n1 1 ";
  using integers = cusp::csr_matrix<int, int, host>;
  using floats = cusp::csr_matrix<int, float, host>;
  CHECK(parsed<integers>(one + "-2.0e1").values[0] == -20);
  CHECK_FAILS(cusp::io_exception, "not a whole number", parsed<integers>(one + "2.5"));
  CHECK_FAILS(cusp::io_exception, "does not fit a 32-bit", parsed<integers>(one + "3000000000"));
  CHECK_FAILS(cusp::io_exception, "too large for a 32-bit",
              parsed<floats>(one + "4000000000000e26"));
  CHECK_FAILS(cusp::io_exception, "too large for a 64-bit", parsed(one + "1e9999"));
  CHECK_FAILS(cusp::io_exception, "is not a number", parsed(one + "1e"));
  CHECK_FAILS(cusp::io_exception, R"("1\xC2\xA0" is not)", parsed(one + "1\xC2\xA0"));
  CHECK_FAILS(cusp::io_exception, "add up",
              parsed<integers>(std::string(real_banner) + "1 1 2\n1 1 2e9\n1 1 2e9"));
  CHECK_FAILS(cusp::io_exception, "line 3: imaginary part 2",
              parsed("%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 2"));
  CHECK_FAILS(cusp::io_exception, "line 3: diagonal entry with an imaginary",
              parsed<host_array<cusp::complex<double>>>(
                  "%%MatrixMarket matrix array complex hermitian\n1 1\n1 2"));
}

TEST_CASE("vectors are read from either storage and written as a column") {
  CHECK(holds(
      parsed<device_array<float>>(std::string(real_banner) + "1 3 2\n1 3 4\n1.0 +1 2 % note\n"),
      {2, 0, 4}));
  CHECK_FAILS(cusp::io_exception, "line 2: a vector needs",
              parsed<host_array<float>>(std::string(real_banner) + "2 2 0\n"));
  CHECK(written(device_array<cusp::complex<float>>(1, {0.1F, -2})) ==
        "%%MatrixMarket matrix array complex general\n\t1\t1\n0.1 -2\n");
  CHECK(written(from_triplets<int>(2, 3, {{1, 2, 7}})) ==
        std::string(real_banner) + "\t2\t3\t1\n2 3 7\n");
}

TEST_CASE("a failed write leaves the old file whole, and file errors give the reason") {
  const scratch_folder folder;
  auto A = tridiagonal(3);
  cusp::io::write_matrix_market_file(A, folder / "A.mtx");
  const std::string before = contents_of(folder / "A.mtx");
  CHECK(before == written(A));
  CHECK_FAILS(cusp::io_exception, "No space left",
              cusp::io::write_matrix_market_file(A, "/dev/full"));
  CHECK_FAILS(cusp::io_exception, "No such file",
              cusp::io::write_matrix_market_file(A, folder / "no/A.mtx"));
  CHECK_FAILS(cusp::io_exception, "No such file",
              cusp::io::read_matrix_market_file(A, folder / "B.mtx"));
  CHECK_FAILS(cusp::io_exception, "Is a directory",
              cusp::io::read_matrix_market_file(A, folder / "."));
  A.values.clear();
  CHECK_INVALID("values has 0", cusp::io::write_matrix_market_file(A, folder / "A.mtx"));
  CHECK(contents_of(folder / "A.mtx") == before);
  CHECK(folder.files() == 1);
}

TEST_CASE("the fields that SciPy and others write are read") {
  for (const std::string field : {"unsigned-integer", "Float"}) {
    CHECK(holds(
        parsed("%%MatrixMarket matrix coordinate " + field + " general\n1 1 1\n1 1 7\n").values,
        {7}));
  }
}

TEST_CASE("a value that is too small for a float is refused where nothing else is left") {
  using narrow = cusp::csr_matrix<int, float, host>;
  const std::string banner = real_banner;
  const std::string array = "%%MatrixMarket matrix array real general\n2 1\n";
  CHECK(holds(parsed<narrow>(banner + "2 2 3\n1 1 1\n2 1 1e-60\n2 2 1\n").values, {1, 0, 1}));
  CHECK(holds(parsed<host_array<float>>(array + "1e-60\n1\n"), {0, 1}));
  CHECK_FAILS(cusp::io_exception, "line 4: the value is too small",
              parsed<narrow>(banner + "2 2 2\n1 1 1\n2 2 1e-60\n"));
  CHECK_FAILS(cusp::io_exception, "line 4: the value is too small",
              parsed<host_array<float>>(array + "0\n1e-60\n"));
  CHECK_FAILS(cusp::io_exception, "add up to more",
              parsed<narrow>(banner + "1 1 2\n1 1 3e38\n1 1 3e38\n"));
}
