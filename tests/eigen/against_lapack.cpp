// cusp::eigen::solve on seeded small problems, against LAPACK.
#include <cusp/eigen.h>

#include "support/brief.h"
#include "support/dense_spectra.h"

namespace against_lapack_tests {

namespace eigen = cusp::eigen;
using eigen::part;
using Z = std::complex<double>;

#define FOUR_TYPES double, float, cusp::complex<double>, cusp::complex<float>

template <class V>
using real_of = typename cusp::norm_type<V>::type;
template <class V>
using columns_of = cusp::array2d<V, device, cusp::column_major>;
template <class V>
constexpr double epsilon_of = std::numeric_limits<real_of<V>>::epsilon();

// CUSP_TESTS_SEEDS asks for a longer search.
template <class Check>
void for_each_seed(std::size_t usual, Check check) {
  const std::string asked = from_environment("CUSP_TESTS_SEEDS");
  for (std::size_t seed = 0; seed < (!asked.empty() ? std::stoul(asked)
                                     : is_brief()   ? 2
                                                    : usual);
       ++seed) {
    INFO("seed ", seed);
    random_engine random(seed);
    check(random);
  }
}

inline int random_order(random_engine& random) {
  return 1 + static_cast<int>(below(random, below(random, 4) == 0 ? 8 : 70));
}

// The lower, the more wanted.
inline double rank_of(const eigen::options& o, Z value, bool is_real_matrix = true) {
  const Z from_shift = value - Z(o.shift.value_or(0), o.imaginary_shift);
  switch (o.which) {
    case part::largest:
      return -value.real();
    case part::largest_magnitude:
      return -std::abs(value);
    case part::smallest_magnitude:
    case part::nearest:
      return std::abs(from_shift);
    case part::above:
      return from_shift.real() < 0 ? HUGE_VAL : value.real();
    case part::below:
      return from_shift.real() > 0 ? HUGE_VAL : -value.real();
    case part::interval:
      return value.real() < *o.lower || value.real() > *o.upper ? HUGE_VAL : value.real();
    case part::largest_imaginary:
      return is_real_matrix ? -std::abs(value.imag()) : -value.imag();
    default:
      return value.real();
  }
}

// Compares the ranks, since values may tie, and that each value is in the spectrum.
template <class Found, class Known>
void check_values(const eigen::options& o, const std::vector<Found>& found,
                  const std::vector<Known>& known, double relative, double absolute,
                  bool is_real_matrix = true) {
  const auto ranks_of = [&](const auto& values) {
    std::vector<double> ranks;
    ranks.reserve(values.size());
    for (const auto& value : values)
      ranks.push_back(rank_of(o, Z(cusp::complex<double>(value)), is_real_matrix));
    std::sort(ranks.begin(), ranks.end());
    return ranks;
  };
  std::vector<double> best = ranks_of(known);
  best.erase(std::find(best.begin(), best.end(), HUGE_VAL), best.end());
  if (o.which != part::interval) best.resize(std::min(best.size(), o.count));
  if (o.which == part::both_ends) {
    const std::vector<double> all = ranks_of(known);
    std::copy(all.end() - (o.count + 1) / 2, all.end(), best.begin() + o.count / 2);
  }
  REQUIRE(found.size() == best.size());
  const std::vector<double> ranks = ranks_of(found);
  for (std::size_t j = 0; j < found.size(); ++j) {
    const Z value = cusp::complex<double>(found[j]);
    double distance = HUGE_VAL;
    for (const Known& one : known) distance = std::min(distance, std::abs(value - one));
    CHECK(distance <= relative * std::abs(value) + absolute);
    CHECK(std::abs(ranks[j] - best[j]) <=
          relative * (std::abs(best[j]) + std::abs(o.shift.value_or(0))) + absolute);
  }
}

// Each residual is small, and is what the report says.
template <class Value>
void check_residuals(const dense_matrix& K, const dense_matrix& M, const std::vector<Value>& values,
                     const dense_matrix& X, const eigen::report& report, double epsilon,
                     double norm) {
  const double rounding = epsilon * norm;
  dense_matrix R = K * X;
  const dense_matrix MX = M * X;
  for (int j = 0; j < X.columns; ++j) {
    const Z value = cusp::complex<double>(values[j]);
    for (int i = 0; i < R.rows; ++i) R(i, j) -= value * MX(i, j);
    const double residual = R.column_norm(j) / MX.column_norm(j);
    // A value that is zero to within rounding is held to the matrix's size.
    const double size = std::abs(value) < 100 * rounding ? 10 * norm : std::abs(value);
    CHECK(residual <= report.tolerance * size + 1e4 * rounding);
    CHECK(std::abs(residual - report.residuals[j]) <= 1e-3 * residual + 1e3 * rounding);
  }
}

// A point that is clear of the eigenvalues.
inline double point_among(random_engine& random, const std::vector<double>& values, double size) {
  for (;;) {
    const double point = values[below(random, values.size())] * uniform(random, 0.5, 1.5) +
                         1e-3 * size * uniform(random, -1, 1);
    const auto is_near = [&](double value) { return std::abs(value - point) < 1e-5 * size; };
    if (std::none_of(values.begin(), values.end(), is_near)) return point;
  }
}

inline eigen::options random_wish(random_engine& random, const std::vector<part>& parts,
                                  const std::vector<double>& values, double size) {
  eigen::options o;
  o.which = parts[below(random, parts.size())];
  o.count = 1 + below(random, below(random, 8) == 0 ? values.size()
                                                    : std::min<std::size_t>(values.size(), 8));
  if (o.which == part::nearest || o.which == part::above || o.which == part::below)
    o.shift = point_among(random, values, size);
  if (o.which == part::nearest && below(random, 3) == 0)
    o.shift = values[below(random, values.size())];
  if (o.which == part::interval)
    std::tie(o.lower, o.upper) =
        std::minmax({point_among(random, values, size), point_among(random, values, size)});
  return o;
}

inline double largest_size(const std::vector<double>& rising) {
  return std::max({-rising.front(), rising.back(), 1e-3});
}

TEST_CASE_TEMPLATE("Hermitian pairs agree with LAPACK anywhere in the spectrum", V, FOUR_TYPES) {
  for_each_seed(25, [](random_engine& random) {
    const int n = random_order(random);
    const bool is_complex = !std::is_arithmetic_v<V>;
    const bool has_mass = below(random, 2) == 0;
    // Powers of two scale the rows, so LAPACK's answer for the unscaled ones is exact.
    dense_matrix basis = random_unitary(random, n, is_complex);
    std::vector<double> scales(n, 1);
    if (has_mass) {
      for (double& scale : scales) scale = uniform(random, 0.3, 3);
      basis = basis * dense_matrix::diagonal(scales, n, n) * random_unitary(random, n, is_complex);
    }
    const auto spectrum =
        dense_matrix::diagonal(random_spectrum(random, n, below(random, 2) == 0), n, n);
    const dense_matrix plain_K(spectrum.congruent_by(basis).rounded<V>());
    const dense_matrix plain_M =
        has_mass ? dense_matrix(dense_matrix::identity(n).congruent_by(basis).rounded<V>())
                 : dense_matrix::identity(n);
    const std::vector<double> known = lapack_hermitian_values(plain_K, plain_M);
    const bool is_scaled = has_mass && below(random, 2) == 0;
    for (double& scale : scales)
      scale = is_scaled ? std::ldexp(1.0, static_cast<int>(below(random, 21)) - 10) : 1;
    const dense_matrix K = plain_K.congruent_by(dense_matrix::diagonal(scales, n, n));
    const dense_matrix M = plain_M.congruent_by(dense_matrix::diagonal(scales, n, n));

    const double size = largest_size(known);
    eigen::options o = random_wish(
        random,
        {part::smallest, part::largest, part::smallest_magnitude, part::largest_magnitude,
         part::both_ends, part::nearest, part::above, part::below, part::interval},
        known, size);
    const bool is_outer = o.which == part::smallest || o.which == part::largest;
    if (is_outer && !is_scaled) o.method = static_cast<eigen::method_kind>(below(random, 4));
    host_array<real_of<V>> values;
    columns_of<V> X;
    const eigen::report report = has_mass
                                     ? eigen::solve(K.rounded<V>(), M.rounded<V>(), values, X, o)
                                     : eigen::solve(K.rounded<V>(), values, X, o);
    INFO("order ", n, ", part ", static_cast<int>(o.which), ", mass ", has_mass, is_scaled, "\n",
         report);
    REQUIRE(report.converged());
    CHECK(report.is_count_proved == (o.method == eigen::method_kind::automatic ||
                                     o.method == eigen::method_kind::shift_invert));
    CHECK(std::is_sorted(values.begin(), values.end()));
    check_values(o, to_vector(values), known, 10 * report.tolerance, 1e-11 * size);
    const dense_matrix vectors(X);
    CHECK((vectors.adjoint() * (M * vectors)).distance_from_identity() < 1e4 * epsilon_of<V>);
    if (!is_scaled) check_residuals(K, M, to_vector(values), vectors, report, epsilon_of<V>, size);
  });
}

TEST_CASE_TEMPLATE("a singular or indefinite M gives LAPACK's finite values", V, double,
                   cusp::complex<double>) {
  for_each_seed(20, [](random_engine& random) {
    const int n = 1 + random_order(random);
    const bool is_complex = !std::is_arithmetic_v<V>;
    const bool is_indefinite = below(random, 2) == 0;
    std::vector<double> stiffnesses = random_spectrum(random, n, false);
    std::vector<double> masses(n);
    for (int k = 0; k < n; ++k) {
      stiffnesses[k] += 1;
      masses[k] = k != 0 && below(random, 3) == 0 ? 0 : uniform(random, 0.5, 2);
      if (is_indefinite && k % 2 == 1) masses[k] = -1;
    }
    const auto K = dense_matrix::diagonal(stiffnesses, n, n)
                       .congruent_by(random_unitary(random, n, is_complex));
    const auto M =
        dense_matrix::diagonal(masses, n, n).congruent_by(random_unitary(random, n, is_complex));
    std::vector<double> known;
    for (const double reciprocal : lapack_hermitian_values(M, K)) {
      if (std::abs(reciprocal) > 1e-11) known.push_back(1 / reciprocal);
    }
    std::sort(known.begin(), known.end());
    const eigen::options o =
        random_wish(random,
                    {part::nearest, part::interval,
                     is_indefinite ? part::smallest_magnitude : part::smallest, part::above},
                    known, largest_size(known));
    host_array<double> values;
    columns_of<V> X;
    const eigen::report report = eigen::solve(K.rounded<V>(), M.rounded<V>(), values, X, o);
    INFO("order ", n, ", part ", static_cast<int>(o.which), ", indefinite ", is_indefinite, "\n",
         report);
    REQUIRE((report.converged() && report.is_count_proved));
    check_values(o, to_vector(values), known, 1e-7, 0);
    const dense_matrix vectors(X);
    CHECK((vectors.adjoint() * ((is_indefinite ? K : M) * vectors)).distance_from_identity() <
          1e-10);
    check_residuals(K, M, to_vector(values), vectors, report, DBL_EPSILON,
                    100 * largest_size(known));
  });
}

TEST_CASE_TEMPLATE("unsymmetric pairs agree with LAPACK", V, FOUR_TYPES) {
  for_each_seed(12, [](random_engine& random) {
    const int n = random_order(random);
    const bool is_complex = !std::is_arithmetic_v<V>;
    const bool has_mass = below(random, 3) == 0;
    const std::vector<double> spectrum = random_spectrum(random, n, true);
    dense_matrix K = dense_matrix::diagonal(spectrum, n, n);
    for (int k = 0; k + 1 < n; k += 2 + static_cast<int>(below(random, 3))) {
      K(k + 1, k + 1) = K(k, k);
      K(k + 1, k) = -(K(k, k + 1) = uniform(random, 0.1, 1) * (1 + std::abs(spectrum[k])));
    }
    std::vector<double> scales(n);
    std::vector<double> reciprocals(n);
    for (int k = 0; k < n; ++k) reciprocals[k] = 1 / (scales[k] = uniform(random, 0.3, 3));
    const dense_matrix P = random_unitary(random, n, is_complex);
    const dense_matrix Q = random_unitary(random, n, is_complex);
    K = Q * dense_matrix::diagonal(scales, n, n) * P * K * P.adjoint() *
        dense_matrix::diagonal(reciprocals, n, n) * Q.adjoint();
    dense_matrix M =
        has_mass ? P * dense_matrix::diagonal(scales, n, n) * Q : dense_matrix::identity(n);
    K = dense_matrix((M * K).rounded<V>());
    M = dense_matrix(M.rounded<V>());
    const std::vector<Z> known = lapack_general_values(K, M);
    double size = 1e-3;
    for (const Z& value : known) size = std::max(size, std::abs(value));

    eigen::options o = random_wish(random,
                                   {part::smallest, part::largest, part::smallest_magnitude,
                                    part::largest_magnitude, part::nearest},
                                   spectrum, size);
    if (o.shift && below(random, 2) == 0) o.imaginary_shift = *o.shift * uniform(random, -1, 1);
    using C = cusp::complex<real_of<V>>;
    host_array<C> values;
    columns_of<C> X;
    const eigen::report report = has_mass
                                     ? eigen::solve(K.rounded<V>(), M.rounded<V>(), values, X, o)
                                     : eigen::solve(K.rounded<V>(), values, X, o);
    INFO("order ", n, ", part ", static_cast<int>(o.which), ", count ", o.count, ", mass ",
         has_mass, "\n", report);
    REQUIRE(report.converged());
    check_values(o, to_vector(values), known, 30 * report.tolerance,
                 1e-10 * size + 10 * epsilon_of<V> * size, !is_complex);
    check_residuals(K, M, to_vector(values), dense_matrix(X), report, epsilon_of<V>, size);
  });
}

TEST_CASE_TEMPLATE("singular triplets agree with LAPACK at both ends", V, FOUR_TYPES) {
  for_each_seed(10, [](random_engine& random) {
    const int rows = random_order(random);
    const int columns = below(random, 3) == 0 ? rows : random_order(random);
    const bool is_complex = !std::is_arithmetic_v<V>;
    const int n = std::min(rows, columns);
    std::vector<double> spectrum = random_spectrum(random, n, false);
    if (below(random, 3) == 0) spectrum[0] *= std::pow(10, uniform(random, -12, -2));
    const dense_matrix A((random_unitary(random, rows, is_complex) *
                          dense_matrix::diagonal(spectrum, rows, columns) *
                          random_unitary(random, columns, is_complex))
                             .rounded<V>());
    const std::vector<double> known = lapack_singular_values(A);
    const eigen::options o = random_wish(random, {part::smallest, part::largest}, known, 1);
    host_array<real_of<V>> values;
    columns_of<V> U;
    columns_of<V> W;
    const eigen::report report = eigen::singular_values(A.rounded<V>(), values, U, W, o);
    INFO(rows, " x ", columns, ", part ", static_cast<int>(o.which), ", count ", o.count, "\n",
         report);
    REQUIRE(report.converged());
    check_values(o, to_vector(values), known, 10 * report.tolerance, 1e-12 * known.back());
    const dense_matrix left(U);
    const dense_matrix right(W);
    CHECK((left.adjoint() * left).distance_from_identity() < 100 * epsilon_of<V>);
    CHECK((right.adjoint() * right).distance_from_identity() < 100 * epsilon_of<V>);
    for (const bool is_adjoint : {false, true}) {
      dense_matrix R = is_adjoint ? A.adjoint() * left : A * right;
      for (int j = 0; j < R.columns; ++j) {
        for (int i = 0; i < R.rows; ++i)
          R(i, j) -= Z(values[j]) * (is_adjoint ? right : left)(i, j);
        CHECK(R.column_norm(j) <=
              2 * report.tolerance * values[j] + 2e3 * epsilon_of<V> * known.back());
      }
    }
  });
}

}  // namespace against_lapack_tests
