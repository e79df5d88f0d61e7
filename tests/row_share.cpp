#include <cusp/blas.h>
#include <cusp/gallery/poisson.h>
#include <cusp/io/matrix_market.h>

#include "support/entries.h"
#include "support/files.h"
#include "support/formats.h"

namespace {

// The entries of all the shares that fill(share) makes, with global rows.
template <class Matrix, class Fill>
auto entries_of_shares(std::size_t parts, std::size_t block_size, Fill fill) {
  entry_list<typename Matrix::value_type> entries;
  std::size_t rows = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    cusp::row_share<Matrix> share{part, parts, block_size};
    fill(share);
    CHECK((share.first_row == rows && (rows % block_size == 0 || rows == share.total_rows)));
    CHECK(share.local.num_rows < share.total_rows / parts + 2 * block_size);
    for_each_stored(share.local, [&](std::size_t i, std::size_t j, auto value) {
      entries.emplace_back(rows + i, j, value);
    });
    rows += share.local.num_rows;
    CHECK((part + 1 != parts || rows == share.total_rows));
  }
  return entries;
}

template <class Target>
void read_text(Target& target, const std::string& text) {
  std::istringstream in("%%MatrixMarket matrix " + text);
  cusp::io::read_matrix_market_stream(target, in);
}

}  // namespace

TEST_CASE("the shares of a stencil make up its matrix") {
  using csr = cusp::csr_matrix<int, double, device>;
  csr whole;
  cusp::gallery::poisson27pt(whole, 3, 4, 2);
  for (const std::size_t parts : {1, 2, 5, 30}) {
    CHECK(entries_of_shares<csr>(parts, 1 + parts % 3, [](auto& share) {
            cusp::gallery::poisson27pt(share, 3, 4, 2);
          }) == entries_of<double>(whole));
  }
  cusp::row_share<cusp::csr_matrix<std::int64_t, double, host>> last{999'999'999, 1'000'000'000};
  cusp::gallery::poisson7pt(last, 2000, 2000, 2000);
  CHECK((last.local.num_rows == 8 && last.local.column_indices.back() == 7'999'999'999));
  last.part = last.parts;
  CHECK_INVALID("no part", cusp::gallery::poisson5pt(last, 2, 2));
}

TEST_CASE("the shares of every sample file make up its matrix, or name its fault") {
  using csr = cusp::csr_matrix<int, cusp::complex<double>, host>;
  int files = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(from_environment("CUSP_TEST_DATA"))) {
    if (file.path().extension() != ".mtx") continue;
    CAPTURE(file.path());
    const auto read = [&](auto& target) { cusp::io::read_matrix_market_file(target, file.path()); };
    csr whole;
    const std::string fault = message_of<cusp::io_exception>([&] { read(whole); });
    CHECK(message_of<cusp::io_exception>([&] {
            const auto entries = entries_of_shares<csr>(3, 1, read);
            CHECK(entries.size() == whole.num_entries);
            if (cusp::blas::nrmmax(whole.values) >= 0)
              CHECK(entries == entries_of<cusp::complex<double>>(whole));
          }) == fault);
    ++files;
  }
  CHECK(files > 20);
}

TEST_CASE("the shares of a file of many blocks, and of vectors") {
  random_engine random(8);
  const auto given = shuffled(random_matrix<int, double>(random, 3, 9000), random);
  std::ostringstream text;
  cusp::io::write_matrix_market_stream(given, text);
  CHECK(entries_of_shares<cusp::coo_matrix<int, double, host>>(4, 1, [&](auto& share) {
          read_text(share, text.str().substr(22));
        }) == listed(summed(given)));

  for (const std::string shape : {"5 1", "1 5"}) {
    cusp::row_share<host_array<float>> share{1, 2};
    read_text(share, "array real general\n" + shape + "\n1\n2\n3\n4\n5\n");
    CHECK((holds(share.local, {4, 5}) && share.first_row == 3 && share.total_rows == 5));
  }
  cusp::row_share<cusp::array2d<float, host>> lower{1, 2};
  read_text(lower, "array real symmetric\n2 2\n1\n2\n3\n");
  CHECK(holds(lower.local.values, {2, 3}));
}
