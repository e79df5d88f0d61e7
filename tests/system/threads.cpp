// The CPU's results have the same bits for any number of threads.
#ifdef _OPENMP

#  include <cusp/assemble.h>
#  include <cusp/direct_solver.h>
#  include <cusp/gallery/convection.h>
#  include <cusp/krylov/cg.h>
#  include <cusp/krylov/gmres.h>
#  include <cusp/precond/aggregation/smoothed_aggregation.h>
#  include <cusp/precond/amg.h>

#  include <omp.h>

#  include "support/formats.h"
#  include "support/systems.h"

TEST_CASE("products, assembly and solves do not depend on the number of threads") {
  random_engine random(61);
  // Fractions make every sum round, and the long row is shared among the threads.
  host_coo entries = random_definite<double>(random, 40000);
  cusp::blas::xmy(entries.values, cusp::random_array<double>(entries.num_entries), entries.values);
  const cusp::csr_matrix<int, double, device> grid = scaled_by(poisson_square(200), 0.1);
  const device_array<double> x = cusp::random_array<double>(entries.num_cols);
  cusp::csr_matrix<int, double, device> wind;
  device_array<double> heat;
  cusp::gallery::convection(wind, heat, 260);
  host_coo cube;
  cusp::gallery::poisson7pt(cube, 22, 22, 22);
  cusp::blas::xmy(cube.values, cusp::random_array<double>(cube.num_entries), cube.values);

  const auto results_with = [&](int threads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    std::map<std::string, std::vector<double>> results;
    const cusp::coo_matrix<int, double, device> triplets = entries;
    cusp::csr_matrix<int, double, device> A, product;
    cusp::assemble(entries.num_rows, entries.num_cols, triplets.row_indices,
                   triplets.column_indices, triplets.values, A);
    results["assembly"] = to_vector(A.values);
    device_array<double> y(x.size());
    const auto keep_product = [&](const char* name, const auto& matrix) {
      cusp::multiply(matrix, x, y);
      results[name] = to_vector(y);
    };
    keep_product("CSR", A);
    keep_product("COO", cusp::coo_matrix<int, double, device>(A));
    keep_product("HYB", cusp::hyb_matrix<int, double, device>(A));
    keep_product("optimized", cusp::optimize(A));
    results["norms"] = {cusp::blas::nrm1(y), cusp::blas::nrm2(y), cusp::blas::dot(x, y)};
    cusp::multiply(A, grid, product);
    results["SpGEMM"] = to_vector(product.values);
    cusp::transpose(A, product);
    results["transpose"] = to_vector(product.values);
    results["multigrid on convection"] = [&] {
      device_array<double> correction(heat.size());
      const cusp::precond::amg<int, double, device> M(wind);
      M(heat, correction);
      return to_vector(correction);
    }();
    cusp::monitor<double> few(x, 3), more(x, 6);
    cusp::krylov::cg(grid, y, x, few,
                     cusp::precond::aggregation::smoothed_aggregation<int, double, device>(grid));
    results["CG with multigrid"] = to_vector(y);
    cusp::krylov::gmres(grid, y, x, 4, more);
    results["GMRES"] = to_vector(y);
    cusp::direct_options unrefined;
    unrefined.refinement_steps = 0;
    y.resize(cube.num_rows);
    cusp::direct_solver<double, device>(cube, unrefined).solve(x.subarray(0, y.size()), y);
    results["direct solver"] = to_vector(y);
    omp_set_num_threads(before);
    return results;
  };

  const auto expected = results_with(1);
  for (const int threads : {2, 5}) {
    for (const auto& result : results_with(threads)) {
      CHECK_MESSAGE(result.second == expected.at(result.first), result.first);
    }
  }
}

#endif
