#include <cusp/eigen/lanczos.h>
#include <cusp/eigen/lobpcg.h>
#include <cusp/eigen/spectral_radius.h>
#include <cusp/krylov/arnoldi.h>
#include <cusp/lapack/lapack.h>
#include <cusp/precond/ic0.h>

#include "support/brief.h"
#include "support/real_matrices.h"
#include "support/systems.h"

namespace {

std::vector<double> poisson_spectrum(int side) {
  std::vector<double> values(side * side);
  const auto along = [=](int k) { return 2 - 2 * std::cos(M_PI * (k + 1) / (side + 1)); };
  for (int k = 0; k < side * side; ++k) values[k] = along(k / side) + along(k % side);
  std::sort(values.begin(), values.end());
  return values;
}

// The columns are orthonormal eigenvectors, of values that start at expected[first].
template <class V, class Vectors>
void check_pairs(const cusp::coo_matrix<int, V, host>& A, const host_array<double>& values,
                 const Vectors& X, const std::vector<double>& expected, std::size_t first,
                 double tolerance) {
  for (std::size_t j = 0; j < values.size(); ++j) {
    CHECK(std::abs(values[j] - expected[first + j]) <= tolerance);
    auto scaled = to_vector(X.column(j));
    for (V& element : scaled) element *= values[j];
    CHECK(reference_residual(A, X.column(j), scaled) <= 10 * tolerance);
    for (std::size_t i = 0; i <= j; ++i)
      CHECK(cusp::abs(cusp::blas::dotc(X.column(i), X.column(j)) - V(i == j)) < 1e-9);
  }
}

template <class V>
void check_against_lapack(const std::string& name) {
  cusp::coo_matrix<int, V, host> given;
  read_maybe_compressed(given, real_matrix_folder() + "/" + name + ".mtx.xz");
  const cusp::csr_matrix<int, V, device> A = given;
  host_array<double> all, values(4);
  cusp::array2d<V, host> unused;
  cusp::lapack::syev(cusp::array2d<V, host>(given), all, unused);
  const double scale = all.back();
  cusp::array2d<V, device, cusp::column_major> X;
  cusp::eigen::lanczos_options<V> options;
  options.computeEigVecs = true;
  options.tol = 1e-10;
  CHECK(cusp::eigen::lanczos(A, values, X, options) == status::converged);
  check_pairs(given, values, X, to_vector(all), all.size() - 4, 1e-10 * scale);

  cusp::blas::fill(X.values, 0);
  cusp::monitor<V> monitor(values, 1000, 0, 1e-11 * scale);
  const bool largest =
      !std::is_arithmetic_v<V>;  // The smallest of mhd1280b are below its rounding.
  CHECK((largest ? cusp::eigen::lobpcg(A, values, X, monitor)
                 : cusp::eigen::lobpcg(A, values, X, monitor, cusp::precond::ic0<V, device>(A),
                                       false)) == status::converged);
  check_pairs(given, values, X, to_vector(all), largest ? all.size() - 4 : 0, 1e-10 * scale);
}

}  // namespace

TEST_CASE("the estimates of the spectral radius bracket it") {
  namespace eigen = cusp::eigen;
  using csr = cusp::csr_matrix<int, double, device>;
  const csr A = poisson_square(10);
  const double radius = poisson_spectrum(10).back();
  CHECK(eigen::disks_spectral_radius(A) == 8);
  for (const double estimate :
       {eigen::estimate_spectral_radius(A), eigen::ritz_spectral_radius(A, 10, true),
        4 * eigen::estimate_rho_Dinv_A(A)}) {
    CHECK((estimate > 0.9 * radius && estimate <= radius));
  }
  CHECK(eigen::ritz_spectral_radius(csr(from_triplets(2, 2, {{0, 1, 9}, {1, 0, -1}}))) ==
        doctest::Approx(3));
  CHECK(eigen::ritz_spectral_radius(csr(3, 3, 0)) + eigen::estimate_spectral_radius(csr(3, 3, 0)) +
            eigen::ritz_spectral_radius(csr()) ==
        0);
  cusp::array2d<double, host> H;
  cusp::krylov::lanczos(csr(tridiagonal(3)), H);
  CHECK((H.num_rows == 3 && H(0, 2) == 0 && H(0, 0) + H(1, 1) + H(2, 2) == doctest::Approx(6)));
  eigen::arnoldi(csr(cusp::permutation_matrix<int, device>(5)), H);
  CHECK(H.num_rows == 1);
}

TEST_CASE("Lanczos and LOBPCG find Poisson's eigenvalues as often as they occur") {
  namespace eigen = cusp::eigen;
  for (const int side : {3, is_brief() ? 5 : 17}) {
    const auto given = poisson_square(side);
    const cusp::csr_matrix<int, double, device> A = given;
    const auto expected = poisson_spectrum(side);
    host_array<double> values(6);
    cusp::array2d<double, device, cusp::column_major> X;
    eigen::lanczos_options<double> options;
    options.computeEigVecs = true;
    options.tol = 1e-9;
    for (const bool largest : {false, true}) {
      options.eigPart = largest ? eigen::LA : eigen::SA;
      CHECK(eigen::lanczos(A, values, X, options) == status::converged);
      check_pairs(given, values, X, expected, largest ? expected.size() - 6 : 0, 1e-8);
      cusp::array2d<double, device> guesses(A.num_rows, 6, 1);
      cusp::monitor<double> monitor(values, 500, 1e-8);
      CHECK(eigen::lobpcg(A, values, guesses, monitor, largest) == status::converged);
      check_pairs(given, values, guesses, expected, largest ? expected.size() - 6 : 0, 1e-8);
    }
    options.eigPart = eigen::BE;
    eigen::lanczos(A, values, X, options);
    CHECK((values[2] == doctest::Approx(expected[2]) &&
           values[3] == doctest::Approx(expected[expected.size() - 3])));
    device_array<double> one(1), x = cusp::random_array<double>(A.num_rows);
    CHECK(eigen::lobpcg(A, one, x) == status::converged);
    CHECK(to_vector(one)[0] == doctest::Approx(expected.back()));
    options.maxIter = 4;
    if (side > 3) CHECK(eigen::lanczos(A, values, X, options) == status::iteration_limit);
  }
  cusp::csr_matrix<int, double, device> A = cusp::permutation_matrix<int, device>(4);
  device_array<double> values(3), x(4);
  CHECK((cusp::eigen::lanczos(A, values) == status::converged &&
         cusp::blas::nrm1(values) == doctest::Approx(3)));
  A.values[1] = NAN;
  CHECK((cusp::eigen::lanczos(A, values) == status::not_finite &&
         cusp::eigen::lobpcg(A, values, x) == status::not_finite));
  CHECK_INVALID("5 eigenvalues are wanted", cusp::eigen::lanczos(A, device_array<double>(5)));
}

TEST_CASE("the eigenpairs of real matrices match LAPACK's" *
          doctest::skip(real_matrix_folder().empty())) {
  check_against_lapack<double>("nos5");
  check_against_lapack<cusp::complex<double>>("mhd1280b");
}

TEST_CASE("no scale and no guess changes a converged eigenvalue" * doctest::skip(is_brief())) {
  using csr = cusp::csr_matrix<int, double, device>;
  const auto expected = poisson_spectrum(12);
  host_array<double> value(1);
  for (const double scale : {1e-6, 1e-150, 1e150}) {
    const csr A = scaled_by(poisson_square(12), scale);
    // The largest pair's vector is orthogonal to ones.
    for (const bool largest : {false, true}) {
      device_array<double> x(144, 1);
      CHECK(cusp::eigen::lobpcg(A, value, x, largest) == status::converged);
      CHECK(value[0] / scale == doctest::Approx(largest ? expected.back() : expected.front()));
    }
  }
  const csr path = neumann_line(20);
  device_array<double> x(20, 1);
  CHECK(cusp::eigen::lobpcg(path, value, x) == status::converged);
  CHECK(value[0] == doctest::Approx(2 + 2 * std::cos(M_PI / 20)));
  CHECK(cusp::eigen::lobpcg(path, value, x, false) == status::converged);
  CHECK(std::abs(value[0]) < 1e-13);
}

TEST_CASE("Lanczos does not call rounding error converged, and the solvers refuse asymmetry") {
  using csr = cusp::csr_matrix<int, double, device>;
  host_array<double> values(2);
  cusp::array2d<double, device, cusp::column_major> X;
  cusp::eigen::lanczos_options<double> smallest;
  smallest.eigPart = cusp::eigen::SA;
  CHECK(cusp::eigen::lanczos(csr(with_penalty(12, 1e20)), values, X, smallest) ==
        status::precision_limit);
  CHECK(cusp::eigen::lanczos(csr(with_penalty(12, 1e8)), values, X, smallest) == status::converged);
  CHECK(values[0] == doctest::Approx(4 - 2 * std::cos(M_PI / 13) - 2 * std::cos(M_PI / 12)));
  CHECK(cusp::eigen::lanczos(csr(neumann_line(30)), values, X, smallest) == status::converged);
  CHECK(std::abs(values[0]) < 1e-14);

  auto lower = poisson_square(12);
  for (std::size_t k = 0; k < lower.num_entries; ++k) {
    if (lower.column_indices[k] > lower.row_indices[k]) lower.values[k] = 0;
  }
  device_array<double> x(144);
  CHECK_INVALID("not symmetric", cusp::eigen::lanczos(csr(lower), values, X, smallest));
  CHECK_INVALID("not symmetric", cusp::eigen::lobpcg(csr(upwind_square(12, 0.5)), values, x));
}
