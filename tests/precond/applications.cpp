// The preconditioners for flow, reservoirs and waves, as cusp::solver picks them.
#include <cusp/gallery/waves.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/auxiliary_space.h>
#include <cusp/precond/cpr.h>
#include <cusp/precond/shifted_multigrid.h>
#include <cusp/solver.h>
#include <cusp/solver/engine.h>  // For `float`, which the library may lack.

#include "support/field_systems.h"

namespace application_tests {

using with = cusp::preconditioner_kind;
using complex = cusp::complex<double>;

// Solves for a known x with the solver's first attempt, and returns its iterations.
template <class V, class Matrix>
std::size_t iterations_of(with expected, cusp::solver<int, V, device>& solver, const Matrix& given,
                          const std::vector<double>& known, const char* changes = "") {
  const cusp::coo_matrix<int, V, host> A = given;
  const std::vector<V> wanted(known.begin(), known.end());
  device_array<V> x(wanted.size(), V{});
  const auto report = solver.solve(device_array<V>(reference_product(A, wanted)), x, changes);
  INFO(report);
  CHECK((report.converged() && report.preconditioner == expected && report.attempts.size() == 1));
  CHECK(relative_error(x, wanted) < report.error_tolerance);
  return report.iterations;
}

template <class V = double, class Matrix>
std::size_t iterations_of(with expected, const Matrix& A, const char* options,
                          const cusp::solver_hints<V, device>& hints = {}) {
  cusp::solver<int, V, device> solver(cusp::csr_matrix<int, V, device>(A), options, hints);
  return iterations_of(expected, solver, A, random_vector(A.num_rows));
}

template <class V = double>
struct edge_system {
  host_coo A;
  cusp::solver_hints<V, device> hints;

  explicit edge_system(int side, double conductivity = 1) {
    cusp::gallery::maxwell(A, hints.gradient, hints.coordinates, side, conductivity);
  }
};

TEST_CASE("auxiliary spaces give Maxwell's equations a level count, also with jumps") {
  for (const double conductivity : {1.0, 1e6}) {
    for (const int side : {7, 15}) {
      const edge_system system(side, conductivity);
      CHECK(iterations_of(with::auxiliary_space, system.A, "method=cg", system.hints) <= 30);
    }
  }
  const edge_system<float> narrow(6);
  CHECK(iterations_of(with::auxiliary_space, narrow.A, "method=cg", narrow.hints) <= 30);
}

TEST_CASE("auxiliary spaces follow new values, scaled, complex and transposed") {
  const edge_system<complex> system(9);
  cusp::solver<int, complex, device> solver(cusp::csr_matrix<int, complex, device>(system.A),
                                            "method=gmres", system.hints);
  cusp::coo_matrix<int, complex, host> eddy = system.A;
  for (std::size_t k = 0; k < eddy.num_entries; ++k) {
    const bool is_diagonal = eddy.row_indices[k] == eddy.column_indices[k];
    eddy.values[k] = 1e-12 * (eddy.values[k] + complex(0, is_diagonal ? 0.05 : 0));
  }
  solver.update_values(eddy);
  for (const char* changes : {"", "transpose=transpose"})
    CHECK(iterations_of(with::auxiliary_space, solver, eddy, random_vector(eddy.num_rows),
                        changes) <= 30);
}

TEST_CASE("auxiliary spaces are symmetric, and take held edges and no conductivity") {
  const edge_system system(8);
  const auto is_held = [](int edge) { return edge < 100; };
  const host_coo held =
      changed(system.A, [&](int i, int j, double a) { return is_held(i) ? i == j : a; });
  CHECK(iterations_of(with::auxiliary_space, held, "method=cg", system.hints) <= 30);

  const host_coo curl = changed(system.A, [](int, int, double a) { return std::round(a); });
  const cusp::precond::auxiliary_space<double, device> M(curl, system.hints.gradient,
                                                         system.hints.coordinates);
  const device_array<double> u = random_vector(curl.num_rows, 1),
                             v = random_vector(curl.num_rows, 2);
  device_array<double> of_u(u.size()), of_v(u.size());
  M(u, of_u);
  M(v, of_v);
  CHECK(cusp::blas::dot(v, of_u) == doctest::Approx(cusp::blas::dot(u, of_v)).epsilon(1e-6));

  const device_array<double> b = reference_product(curl, to_vector(u));
  device_array<double> x(b.size(), 0);
  cusp::monitor<double> monitor(b, 25, 1e-8);
  cusp::krylov::cg(cusp::csr_matrix<int, double, device>(curl), x, b, monitor, M);
  CHECK(reference_residual(curl, x, b) <= 1.1e-8 * cusp::blas::nrm2(b));
}

TEST_CASE("a gradient that does not fit is refused with the cause") {
  const edge_system system(4);
  using solver = cusp::solver<int, double, device>;
  const auto after = [&](auto change) {
    auto hints = system.hints;
    change(hints);
    return solver(system.A, "preconditioner=auxiliary_space", hints);
  };
  CHECK_INVALID("needs the hints gradient", after([](auto& hints) { hints = {}; }));
  CHECK_INVALID("coordinates are 0 x 0",
                after([](auto& hints) { hints.coordinates.resize(0, 0); }));
  CHECK_INVALID("row 1 (counting from 0) of the gradient",
                after([](auto& hints) { hints.gradient.values[2] = 1; }));
  CHECK_INVALID("vertex 1 ", after([](auto& hints) { hints.coordinates.values[4] = NAN; }));
  CHECK_INVALID("gradient has 144 rows", solver(poisson_square(3), "", system.hints));
}

TEST_CASE("CPR finds the cells and their pressure, and keeps the iterations level") {
  for (const int side : {12, 36}) {
    const host_coo A = two_phase_box(side);
    CHECK(iterations_of(with::cpr, A, "method=gmres") <= 30);
    const host_coo swapped = renumbered(A, [](int i) { return i ^ 1; });
    const cusp::precond::cpr<double, device> M(swapped);
    CHECK((M.block_size() == 2 && M.pressure() == 1));
    const host_coo in_pascals =
        changed(swapped, [](int, int j, double a) { return j % 2 == 1 ? 1e-3 * a : a; });
    cusp::solver<int, double, device> solver(swapped, "preconditioner=cpr");
    solver.update_values(in_pascals);
    CHECK(iterations_of(with::cpr, solver, in_pascals, random_vector(A.num_rows)) <= 40);
  }
  CHECK(iterations_of<float>(with::cpr, two_phase_box(8), "method=gmres") <= 30);
}

TEST_CASE("CPR sees no cells in other matrices, and names what does not fit") {
  using cpr = cusp::precond::cpr<double, device>;
  for (const host_coo& A : {upwind_square(24, 100), poisson_square(24), oseen_cavity(12)})
    CHECK_INVALID("no cells", cpr{A});
  const host_coo A = two_phase_box(4);
  CHECK_INVALID("cannot be number 2", cpr(A, {2, 2}));
  CHECK_INVALID("block size", cpr(A, {3}));
  CHECK_INVALID("sweeps", cpr(A, {2, 0, 0}));
  CHECK_INVALID("(counting from 0) is singular",
                cpr(changed(A, [](int i, int, double a) { return i == 0 ? 0 : a; })));
}

TEST_CASE("the commutator keeps the iterations of Oseen flow level") {
  for (const int side : {24, 64}) {
    const host_coo A = oseen_cavity(side);
    const auto known = with_balanced_end(A.num_rows, side * side);
    cusp::solver<int, double, device> solver(scaled_by(A, 1e6), "method=gmres"),
        plain(A, "method=gmres preconditioner=field_split field_split.schur=mass");
    solver.update_values(A);
    const std::size_t count = iterations_of(with::field_split, solver, A, known);
    CHECK(count <= 70);
    CHECK(3 * count < 2 * iterations_of(with::field_split, plain, A, known));
  }
}

TEST_CASE("a field split suits multipliers on a singular block, and a pressure that diffuses") {
  for (const int side : {20, 70}) {
    CHECK(iterations_of(with::field_split, held_by_multipliers(side), "method=gmres") <= 45);
    CHECK(iterations_of(with::field_split, with_diffusing_pressure(side), "method=gmres") <= 45);
  }
  const host_coo A = held_by_multipliers(40);
  for (const std::string form : {"diagonal", "lower", "full"}) {
    const std::string options = "preconditioner=field_split field_split.form=" + form;
    CHECK(iterations_of(with::field_split, A, options.c_str()) <= 90);
  }
  CHECK(iterations_of<float>(with::field_split, A, "method=gmres") <= 45);
}

TEST_CASE("shifted multigrid suits Helmholtz's equation with either sign of the loss") {
  cusp::coo_matrix<int, complex, host> A;
  cusp::gallery::helmholtz(A, 20);
  const std::size_t count = iterations_of<complex>(with::shifted_multigrid, A, "method=gmres");
  CHECK(count <= 60);
  cusp::solver<int, complex, device> solver(A, "method=gmres");
  for (complex& value : A.values) value = -1e9 * cusp::conj(value);
  solver.update_values(A);
  CHECK(iterations_of(with::shifted_multigrid, solver, A, random_vector(A.num_rows)) <= count + 2);
  CHECK(iterations_of(with::shifted_multigrid, helmholtz_square(50, 0.02), "method=gmres") <= 60);
}

TEST_CASE("shifted multigrid coarsens only while the waves are resolved") {
  using shifted = cusp::precond::shifted_multigrid<double, device>;
  CHECK(shifted(helmholtz_square(120, 0.3)).num_levels() == 2);
  CHECK(shifted(helmholtz_square(120, 0.02)).num_levels() == 3);
  CHECK_INVALID("shift", shifted(poisson_square(3), -1));
}

}  // namespace application_tests
