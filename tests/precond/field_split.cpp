#include <cusp/krylov/gmres.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/field_split.h>
#include <cusp/precond/ilut.h>

#include "support/solver_systems.h"

namespace {
using split = cusp::precond::field_split<double, device>;
using cusp::precond::split_form;

split::inverse_maker exact_inverse() {
  return [](const split::block_type& block) {
    return cusp::precond::ilut<double, device>(block, {0, 1000});
  };
}
}  // namespace

TEST_CASE("with exact inverses, a field split inverts its part of the matrix") {
  random_engine random(12);
  const host_coo A = random_general<double>(random, 40);
  cusp::precond::field_split_options options{{{}, {}, {}}};
  std::vector<std::size_t> field_of(40);
  for (int row = 39; row >= 0; --row)
    options.fields[field_of[row] = below(random, 3)].push_back(row);
  const auto expected = random_vector(40);
  const auto part = [&](bool has_lower, bool has_upper) {
    return changed(A, [&](int i, int j, double a) {
      return field_of[i] == field_of[j] || (field_of[i] > field_of[j] ? has_lower : has_upper) ? a
                                                                                               : 0;
    });
  };
  const auto applied = [&](split_form form, const std::vector<double>& b) {
    options.form = form;
    device_array<double> x(b.begin(), b.end());
    split(A, options, std::vector(3, exact_inverse()))(x, x);
    return to_vector(x);
  };
  for (const split_form form : {split_form::diagonal, split_form::lower, split_form::upper}) {
    const host_coo kept = part(form == split_form::lower, form == split_form::upper);
    CHECK(relative_error(applied(form, reference_product(kept, expected)), expected) < 1e-13);
  }
  // The full form is (D + U)^-1 D (D + L)^-1.
  const auto halfway = reference_product(part(false, false), applied(split_form::lower, expected));
  CHECK(relative_error(applied(split_form::full, expected), applied(split_form::upper, halfway)) <
        1e-13);
}

TEST_CASE("the Schur complement is exact where the first block is diagonal") {
  const cavity flow(6);
  const host_coo A = changed(flow.A, [&](int i, int j, double a) {
    return i >= flow.velocities ? (i == j ? -0.1 : 3 * a) : j >= flow.velocities || i == j ? a : 0;
  });
  const auto expected = random_vector(A.num_rows);
  const auto b = reference_product(A, expected);
  device_array<double> x(b.begin(), b.end());
  split M(scaled_by(A, 2), {{}, split_form::full}, {exact_inverse(), exact_inverse()});
  M.update_values(A);
  M(x, x);
  CHECK((M.num_fields() == 2 && M.field_size(1) == 36));
  CHECK(relative_error(x, expected) < 1e-12);
}

TEST_CASE("a field split with only the matrix suits Stokes flow and its time steps") {
  const cavity flow(40);
  const device_array<double> b = flow.b;
  for (const double mass : {0.0, 1.0, 100.0}) {
    const host_coo given = changed(flow.A, [&](int i, int j, double a) {
      return i == j && i < flow.velocities ? a + mass : a;
    });
    const cusp::csr_matrix<int, double, device> A = given;
    for (const split_form form : {split_form::diagonal, split_form::upper}) {
      device_array<double> x(b.size(), 0);
      cusp::monitor<double> monitor(b, form == split_form::upper ? 50 : 120, 1e-8);
      const split M(A, {{}, form});
      form == split_form::upper ? cusp::krylov::gmres(A, x, b, 50, monitor, M)
                                : cusp::krylov::minres(A, x, b, monitor, M);
      CHECK(reference_residual(given, x, b) <= 1.1e-8 * cusp::blas::nrm2(b));
    }
  }
}

TEST_CASE("a field split names what is wrong with its fields") {
  const host_coo A = poisson_square(2);
  const auto with_fields = [&](const std::vector<std::vector<int>>& fields) {
    return split(A, {fields});
  };
  CHECK_INVALID("no two fields", split{A});
  CHECK_INVALID("row 1 twice", with_fields({{0, 1}, {1, 2, 3}}));
  CHECK_INVALID("no field has row 2", with_fields({{0, 1}, {3}}));
  CHECK_INVALID("names row -1", with_fields({{0, 1}, {-1}}));
  CHECK_INVALID("field 1 has no rows", with_fields({{0, 1, 2, 3}, {}}));
  CHECK_INVALID("3 inverses", split(cavity(2).A, {}, {nullptr, nullptr, nullptr}));
}
