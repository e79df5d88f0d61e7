// K x = lambda M x.
#include <cusp/eigen/lobpcg.h>
#include <cusp/precond/ic0.h>

#include "support/solver_systems.h"

namespace {

// Linear elements on a string, whose pairs are known.
struct elastic_string {
  static constexpr int order = 120;
  host_coo K, M;
  bool is_free;

  elastic_string(bool is_free, double density)
      : K(is_free ? neumann_line(order) : tridiagonal<double>(order)),
        M(changed(K, [=](int i, int j, double a) { return density * (i == j ? a / 3 : 1.0 / 6); })),
        is_free(is_free),
        density_(density) {}

  double eigenvalue(int k) const {
    const double c = std::cos(is_free ? M_PI * k / (order - 1) : M_PI * (k + 1) / (order + 1));
    return 6 * (1 - c) / (2 + c) / density_;
  }

  template <class Vectors>
  void check(const host_array<double>& values, const Vectors& X, int first) const {
    for (std::size_t j = 0; j < values.size(); ++j) {
      CHECK(values[j] / eigenvalue(first + static_cast<int>(j)) ==
            doctest::Approx(1).epsilon(1e-9));
      auto image = reference_product(M, to_vector(X.column(j)));
      for (std::size_t i = 0; i <= j; ++i) {
        const auto other = to_vector(X.column(i));
        CHECK(std::abs(std::inner_product(other.begin(), other.end(), image.begin(), 0.0) -
                       (i == j)) < 1e-9);
      }
      for (double& element : image) element *= values[j];
      CHECK(reference_residual(K, X.column(j), image) <= 1e-7 * reference_norm(image));
    }
  }

 private:
  double density_;
};

}  // namespace

TEST_CASE("lobpcg finds the pairs of a pencil, past those that are known") {
  using vectors = cusp::array2d<double, device, cusp::column_major>;
  using matrix = cusp::csr_matrix<int, double, device>;
  const cusp::precond::ic0<double, device> T(tridiagonal<double>(elastic_string::order));
  host_array<double> values(3);
  const auto find = [&](const elastic_string& string, const vectors& known) {
    vectors X(elastic_string::order, 3, 0);
    cusp::monitor<double> monitor(values, 500, 1e-8);
    cusp::eigen::lobpcg(matrix(string.K), matrix(string.M), values, X, monitor, T, false, known);
    CHECK(monitor.status() == status::converged);
    return X;
  };
  for (const double density : {1.0, 1e-12, 1e9}) {
    const elastic_string held(false, density);
    const vectors lowest = find(held, {});
    held.check(values, lowest, 0);
    held.check(values, find(held, lowest), 3);
    const elastic_string loose(true, density);
    loose.check(values, find(loose, vectors(elastic_string::order, 2, 5)), 1);
  }
  elastic_string wrong(false, -1);
  CHECK_INVALID("not positive definite", find(wrong, {}));
  wrong.M = poisson_square(3);
  CHECK_INVALID("the mass matrix is 9 x 9", find(wrong, {}));
  CHECK_INVALID("Y is 120 x 119", find(wrong, vectors(120, 119, 1)));
}

TEST_CASE("lobpcg finds the largest pairs of a complex pencil") {
  using V = cusp::complex<double>;
  random_engine random(4);
  const auto K = random_definite<V>(random, 12), M = random_definite<V>(random, 12);
  const cusp::csr_matrix<int, V, device> stiffness = K, mass = M;
  const cusp::identity_operator<V, device> none;
  host_array<double> all, top;
  cusp::array2d<V, device, cusp::column_major> X(12, 12, V{});
  for (host_array<double>* values : {&all, &top}) {
    cusp::monitor<V> monitor(all, 300, 1e-9);
    CHECK(cusp::eigen::lobpcg(stiffness, mass, *values, X, monitor, none, true) ==
          status::converged);
    for (std::size_t j = 0; j < X.num_cols; ++j) {
      auto image = reference_product(M, to_vector(X.column(j)));
      for (V& element : image) element *= (*values)[j];
      CHECK(reference_residual(K, X.column(j), image) <= 1e-8 * reference_norm(image));
    }
    X = decltype(X)(12, 2, V{});
  }
  CHECK((top[0] == doctest::Approx(all[10]) && top[1] == doctest::Approx(all[11])));
}
