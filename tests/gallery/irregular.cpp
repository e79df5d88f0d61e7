#include <cusp/gallery/convection.h>
#include <cusp/gallery/porous_media.h>
#include <cusp/gallery/unstructured.h>

#include "support/entries.h"
#include "support/formats.h"

TEST_CASE("the irregular problems conserve what flows, and follow their seeds") {
  host_coo A, other;
  host_array<double> b;
  const auto row_sums = [&] { return reference_product(A, std::vector<double>(A.num_rows, 1)); };
  const auto count_held = [&] {
    const auto sums = row_sums();
    return std::count_if(sums.begin(), sums.end(), [](double sum) { return std::abs(sum) > 1e-7; });
  };
  const auto is_symmetric = [&] {
    return listed(summed(A, -1, summed(flipped(A))), false).empty();
  };

  cusp::gallery::inclusions(A, b, 6);
  CHECK((is_symmetric() && count_held() == 72 && A.num_entries == 1296));
  cusp::gallery::reservoir(A, b, 5, 6, 7);
  CHECK((is_symmetric() && count_held() == 35 && b.size() == 210));
  cusp::gallery::reservoir(other, b, 5, 6, 7, 2);
  CHECK(A.values != other.values);

  // The wind has no divergence, so the columns sum to what the rows do.
  cusp::gallery::convection(A, b, 8, 0.01);
  CHECK((!is_symmetric() && count_held() == 28));
  const auto columns = reference_product(flipped(A), std::vector<double>(64, 1));
  for (std::size_t i = 0; i < 64; ++i) CHECK(columns[i] == doctest::Approx(row_sums()[i]));

  // A triangle that was turned over would give its corners a negative diagonal.
  cusp::gallery::unstructured_poisson(A, b, 30);
  CHECK((is_symmetric() && count_held() <= 160 && A.num_entries > 6 * A.num_rows));
  for_each_stored(A, [](int i, int j, double value) { REQUIRE((i != j || value > 0)); });

  // The loads are the volumes around the free points, of which each has about a cell's.
  cusp::gallery::tetrahedral_poisson(A, b, 9);
  CHECK((is_symmetric() && count_held() == 9 * 9 * 9 - 7 * 7 * 7 && A.num_entries == 9097));
  CHECK(std::accumulate(b.begin(), b.end(), 0.0) == doctest::Approx(0.729).epsilon(0.01));

  cusp::gallery::power_law_laplacian(A, 2000, 0.5);
  CHECK((is_symmetric() && row_sums() == std::vector<double>(2000, 0.5)));
  CHECK(*std::max_element(A.values.begin(), A.values.end()) > 100);
  CHECK_INVALID("at least 4", cusp::gallery::inclusions(A, b, 3));
  CHECK_INVALID("the diffusivity must be positive", cusp::gallery::convection(A, b, 3, 0));
}
