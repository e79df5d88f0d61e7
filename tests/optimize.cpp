#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>
#include <cusp/precond/diagonal.h>

#include "support/brief.h"
#include "support/entries.h"
#include "support/formats.h"

namespace {

// Too long for the GPU's kernel for small matrices, so that these get the forms of large ones.
constexpr std::size_t long_row = CUSP_DEVICE_IS_GPU ? 33000 : 2100;

template <class Optimized, class Coo>
void check_optimized(const Optimized& P, const Coo& given, random_engine& random) {
  using V = typename Coo::value_type;
  const auto x = small_values<V>(random, given.num_cols);
  device_array<V> y(given.num_rows, V(NAN));
  cusp::multiply(P, device_array<V>(x), y);
  CHECK(holds(y, reference_product(given, to_vector(x))));
}

// Whole numbers still, but too many different ones for a dictionary.
template <class Coo>
void vary_values(Coo& A, random_engine& random) {
  using V = typename Coo::value_type;
  for (V& value : A.values) value = V(static_cast<float>(below(random, 600)));
}

template <class I, class V>
cusp::optimization_summary check_with_updates(cusp::coo_matrix<I, V, host> given,
                                              random_engine& random) {
  using csr = cusp::csr_matrix<I, V, device>;
  auto P = cusp::optimize(csr(given));
  check_optimized(P, given, random);
  const auto copy = P;
  const auto first = given;
  vary_values(given, random);
  P.update_values(csr(given));
  check_optimized(P, given, random);
  cusp::blas::fill(given.values, V(2));
  P.update_values(csr(given));
  check_optimized(P, given, random);
  check_optimized(copy, first, random);
  CHECK((entries_of<V>(csr(copy)) == entries_of<V>(first)));
  return P.summary();
}

// Banded, but for every `gap`-th row, which is long and scattered.
template <class I, class V>
auto mostly_banded(random_engine& random, std::size_t rows, std::size_t width, std::size_t gap) {
  return matrix_by_rows<I, V>(
      random, rows, rows + width * width,
      [&](std::size_t i) {
        return i % gap == gap - 1 ? long_row : width - (below(random, 9) == 0);
      },
      [&](std::size_t i, std::size_t k) { return i % gap == gap - 1 ? random() : i + k * k; });
}

// Symmetric or Hermitian, with these distances from the diagonal and an entry missing here and
// there.
template <class I, class V>
auto symmetric_bands(random_engine& random, int order, const std::vector<int>& distances,
                     bool conjugates) {
  std::vector<std::tuple<int, int, V>> entries;
  for (int i = 0; i < order; ++i) {
    entries.emplace_back(i, i, V(static_cast<float>(below(random, 600))));
    for (const int distance : distances) {
      if (i + distance >= order || below(random, 20) == 0) continue;
      const V value = small_value<V>(random) + V(static_cast<float>(below(random, 600)));
      entries.emplace_back(i, i + distance, value);
      entries.emplace_back(i + distance, i, conjugates ? cusp::conj(value) : value);
    }
  }
  cusp::coo_matrix<I, V, host> A = from_triplets<V>(order, order, entries);
  A.sort_by_row_and_column();
  return A;
}

}  // namespace

TEST_CASE_TEMPLATE("optimized products are exact in every encoding", T, EVERY_TYPE) {
  using I = typename T::index;
  using V = typename T::value;
  constexpr bool has_tiles = CUSP_DEVICE_IS_GPU;
  random_engine random(45);
  for (int kind = 0; kind < 6; ++kind)
    check_with_updates(random_matrix<I, V>(random, kind, 3000), random);
  for (const std::size_t width : {1, 7, 33, 70}) {
    CAPTURE(width);
    const auto regular =
        check_with_updates(mostly_banded<I, V>(random, 2006 + width % 8, width, 9999), random);
    CHECK(regular.sliced_entries >= regular.entries * 9 / 10);
    CHECK(regular.sliced_values <= regular.entries / 12);
    // Slices are kept only if they hold over a quarter of the entries.
    const std::size_t rows = 5000 + long_row / width;
    const auto mixed =
        check_with_updates(mostly_banded<I, V>(random, rows, width, rows * 2 / 5), random);
    CHECK((mixed.sliced_entries >= width * 4000 &&
           mixed.sliced_entries <= mixed.entries - 2 * long_row));
  }

  const auto clustered = check_with_updates(
      matrix_by_rows<I, V>(
          random, 4000, 900000, [&](std::size_t i) { return i == 7 ? long_row : below(random, 9); },
          [&](std::size_t i, std::size_t) {
            return i < 2000 ? below(random, 9) * 99999 + below(random, 999) : random();
          }),
      random);
  CHECK(clustered.tiles_with_value_codes == clustered.tiles);
  CHECK((clustered.tiles_with_short_columns > 0) == has_tiles);
  CHECK((clustered.tiles_with_short_columns < clustered.tiles) == has_tiles);

  auto wide = matrix_by_rows<I, V>(
      random, 21, 1200000, [&](std::size_t i) { return i == 3   ? 0
                                                       : i == 5 ? long_row
                                                                : 2100; },
      [&](std::size_t, std::size_t) { return random(); });
  CHECK(check_with_updates(wide, random).panels == 0);
  wide.sort_by_row_and_column();
  CHECK((check_with_updates(wide, random).panels > 0) == has_tiles);
}

TEST_CASE_TEMPLATE("many rows of like lengths get a thread each on the GPU", T, EVERY_TYPE) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(50);
  const std::size_t rows = CUSP_DEVICE_IS_GPU ? 50021 : 521;
  // The first slices are empty, the next have few pages, and the last too many.
  const auto given = matrix_by_rows<I, V>(
      random, rows, 900000,
      [&](std::size_t i) { return i < 70 || i % 50 == 0 ? 0 : 5 + below(random, 9); },
      [&](std::size_t i, std::size_t) {
        return 2 * i < rows ? below(random, 16 + i / 3000 % 2) * 4096 * 3 + below(random, 4096)
                            : random();
      });
  const auto summary = check_with_updates(given, random);
  CHECK(summary.jagged_entries == (CUSP_DEVICE_IS_GPU ? given.num_entries : 0));
  CHECK((summary.bytes < summary.bytes_as_csr) == CUSP_DEVICE_IS_GPU);

  const auto P = cusp::optimize(cusp::csr_matrix<I, V, device>(given));
  device_array<V> x(given.num_cols, V(1)), y(rows);
  const I column = given.column_indices.back();
  x[0] = x[column] = V(NAN);
  cusp::multiply(P, x, y);
  std::vector<bool> meets_nan(rows);
  for (std::size_t k = 0; k < given.num_entries; ++k) {
    if (given.column_indices[k] == 0 || given.column_indices[k] == column)
      meets_nan[given.row_indices[k]] = true;
  }
  std::vector<bool> is_nan;
  for (const V& sum : to_vector(y)) is_nan.push_back(std::isnan(cusp::abs(sum)));
  CHECK(is_nan == meets_nan);
}

TEST_CASE_TEMPLATE("a graph's hot columns, and rows that span a huge matrix, give exact products",
                   T, types<int, float>, types<std::int64_t, cusp::complex<double>>) {
  using I = typename T::index;
  using V = typename T::value;
  using csr = cusp::csr_matrix<I, V, device>;
  constexpr std::size_t scale = CUSP_DEVICE_IS_GPU ? 100 : 1;
  random_engine random(51);
  // Rows end at every place in a lane, a step and a run, and some take several runs.
  auto graph = matrix_by_rows<I, V>(
      random, 200 * scale, 3000 * scale,
      [&](std::size_t i) { return i == 1 ? 2048 * 3 : below(random, 1 << below(random, 13)); },
      [&](std::size_t, std::size_t k) { return k % 3 == 0 ? random() : below(random, 900) * 37; });
  auto P = cusp::optimize(csr(graph));
  CHECK((P.summary().hot_columns >= 900) == CUSP_DEVICE_IS_GPU);
  check_optimized(P, graph, random);
  std::reverse(graph.values.begin(), graph.values.end());
  P.update_values(csr(graph));
  check_optimized(decltype(P)(P), graph, random);

  const std::size_t order = 21000 * scale;
  auto rails = matrix_by_rows<I, V>(
      random, order, order,
      [&](std::size_t i) { return i % (order / 2) == 9 ? order / 40 : i % 2; },
      [&](std::size_t, std::size_t) { return random(); });
  rails.sort_by_row_and_column();
  check_optimized(cusp::optimize(csr(rails)), rails, random);
}

TEST_CASE_TEMPLATE("a symmetric or Hermitian matrix stores one triangle, for as long as it is so",
                   T, EVERY_TYPE) {
  using I = typename T::index;
  using V = typename T::value;
  using csr = cusp::csr_matrix<I, V, device>;
  random_engine random(47);
  std::vector<int> distances{1, 31, 32, 33, 64, 95};
  for (const bool conjugates : {false, true}) {
    auto given = symmetric_bands<I, V>(random, 4030, distances, conjugates);
    const auto symmetric = given;
    const std::size_t below_diagonal = (given.num_entries - given.num_rows) / 2;
    auto P = cusp::optimize(csr(given));
    const auto mirrors_after = [&](const auto& now) {
      P.update_values(csr(now));
      check_optimized(P, now, random);
      CHECK((entries_of<V>(csr(P)) == entries_of<V>(now)));
      return P.summary().mirrored_entries;
    };
    check_optimized(P, given, random);
    CHECK(P.summary().mirrored_entries >= below_diagonal * 99 / 100);
    CHECK(P.summary().sliced_values + P.summary().mirrored_entries <= given.num_entries);
    // A few unequal pairs cost only their own pieces.
    for (std::size_t k = 5; k < given.num_entries; k += 3001) given.values[k] += V(1);
    const std::size_t mostly = mirrors_after(given);
    CHECK((mostly < below_diagonal && mostly > below_diagonal * 9 / 10));
    vary_values(given, random);
    CHECK(mirrors_after(given) == 0);
    CHECK(mirrors_after(symmetric) > mostly);
    const auto copy = P;
    cusp::blas::fill(given.values, V(2));
    CHECK(mirrors_after(given) == 0);
    check_optimized(copy, symmetric, random);
    for (int distance = 100; distance < 130; ++distance) distances.push_back(distance);
  }
}

TEST_CASE(
    "mirrored slices work beside irregular rows, with blocks of columns, and keep NaN apart") {
  random_engine random(48);
  host_coo given = symmetric_bands<int, double>(random, 3000, {1, 2, 3, 40, 41, 42}, false);
  const auto regular = cusp::optimize(cusp::csr_matrix<int, double, device>(given));
  device_array<double> x(3000, 1), y(3000);
  x[1500] = NAN;
  cusp::multiply(regular, x, y);
  const auto found = to_vector(y);
  CHECK(std::count_if(found.begin(), found.end(), [](double value) { return std::isnan(value); }) ==
        std::count(given.column_indices.begin(), given.column_indices.end(), 1500));

  for (std::size_t k = 0; k < long_row; ++k, ++given.num_entries) {
    given.row_indices.push_back(700);
    given.column_indices.push_back(static_cast<int>(below(random, 3000)));
    given.values.push_back(small_value<double>(random));
  }
  const auto P = cusp::optimize(cusp::csr_matrix<int, double, device>(given));
  CHECK(P.summary().mirrored_entries > 16000);
  CHECK(cusp::detail::concatenate(P).find("mirror the upper triangle") != std::string::npos);
  check_optimized(P, given, random);
  cusp::array2d<double, device> X(3000, 9, 1), Y(3000, 9);
  cusp::multiply(P, X, Y);
  CHECK(holds(Y.column(8), reference_product(given, std::vector<double>(3000, 1))));
}

TEST_CASE("optimize takes any format and shape, and keeps NaN to the rows that it is in") {
  random_engine random(46);
  for (const host_coo& given : assorted_matrices()) {
    check_optimized(cusp::optimize(cusp::hyb_matrix<int, double, device>(given)), given, random);
  }
  const auto P = cusp::optimize(cusp::csr_matrix<int, double, device>(tridiagonal(100)));
  device_array<double> x(100, 1);
  x[0] = x[99] = NAN;
  cusp::multiply(P, x, x);
  CHECK(holds(x.subarray(2, 96), std::vector<double>(96, 0)));
  cusp::array2d<double, device> X(100, 2, 1);
  cusp::multiply(P, X, X);
  CHECK((X(0, 1) == 1.0 && X(1, 1) == 0.0));
  CHECK(cusp::detail::concatenate(P).find("298 entries in ") == 0);
}

TEST_CASE("an optimized matrix refuses another pattern, and values that float cannot hold") {
  using csr = cusp::csr_matrix<int, double, device>;
  csr A = tridiagonal(64);
  A.values[0] = 1 + 1e-12;
  auto P = cusp::optimize<float>(A);
  device_array<double> x(64, 1 + 1e-10), y(64);
  cusp::multiply(P, x, y);
  CHECK((y[0] == 0.0 && y[63] == 1 + 1e-10));
  for (const double value : {1e39, 1e-39}) {
    A.values[5] = value;
    CHECK_INVALID("values[5] is 1e", P.update_values(A));
  }
  A.column_indices[1] = 2;
  CHECK_INVALID("other places", P.update_values(A));
  CHECK_INVALID("was 64 x 64 with 190 entries", P.update_values(csr(tridiagonal(3))));
  cusp::multiply(P, x, x);
  CHECK(x == y);
}

TEST_CASE("CG has one history on plain, optimized and wrapped matrices of any size") {
  using csr = cusp::csr_matrix<int, double, device>;
  struct wrapped : cusp::linear_operator<double, device> {
    const csr* A = nullptr;
    void operator()(const device_array<double>& x, device_array<double>& y) const {
      cusp::multiply(*A, x, y);
    }
  };
  for (const int side : {5, 120, 740}) {
    CAPTURE(side);
    cusp::coo_matrix<int, double, host> given;
    cusp::gallery::poisson5pt(given, side, side);
    // Stored zeros in one row keep its slice from being one.
    for (int k = 0; k < 600; ++k, ++given.num_entries) {
      given.row_indices.push_back(side);
      given.column_indices.push_back(k * 37 % (side * side));
      given.values.push_back(0);
    }
    const csr A = given;
    const auto P = cusp::optimize(A);
    const device_array<double> b = cusp::random_array<double>(A.num_rows);
    const auto history = [&](const auto& matrix, const auto&... M) {
      device_array<double> x(A.num_rows);
      cusp::monitor<double> monitor(b, is_brief() ? 4 : 45, 1e-6);
      cusp::krylov::cg(matrix, x, b, monitor, M...);
      CHECK(monitor.residual_norm() ==
            doctest::Approx(reference_residual(given, x, b)).epsilon(1e-6));
      return to_vector(monitor.residuals);
    };
    wrapped general{{A.num_rows, A.num_rows}, &A};
    const auto expected = history(general);
    for (const auto& found :
         {history(A), history(P), history(P, cusp::precond::diagonal<double, device>(P))}) {
      REQUIRE(found.size() == expected.size());
      for (std::size_t k = 0; k + 1 < found.size(); ++k)
        CHECK(found[k] / expected[k] == doctest::Approx(1).epsilon(1e-8));
    }
    CHECK(history(A) == history(A));
  }
}
