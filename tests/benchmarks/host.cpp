// SpMV and CG on the CPU, against Eigen with the same threads.
#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "compare.h"
#include "matrices.h"

namespace bench {
namespace {

using host_matrix = cusp::csr_matrix<int, double, cusp::host_memory>;
using host_vector = cusp::array1d<double, cusp::host_memory>;
// Row-major, and both triangles in CG, are what make Eigen use its threads.
using eigen_matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

auto as_eigen(const host_matrix& A) {
  const auto index = [](std::size_t count) { return static_cast<Eigen::Index>(count); };
  return Eigen::Map<const eigen_matrix>(index(A.num_rows), index(A.num_cols), index(A.num_entries),
                                        A.row_offsets.data(), A.column_indices.data(),
                                        A.values.data());
}

auto as_eigen(host_vector& x) {
  return Eigen::Map<Eigen::VectorXd>(x.data(), static_cast<Eigen::Index>(x.size()));
}

template <class Call>
auto timed(Call call) {
  return [=](std::vector<double>& times) {
    const stopwatch clock;
    call();
    times.push_back(1e3 * clock.seconds());
  };
}

template <class Ours>
row time_product(const std::string& kind, const host_matrix& A, const Ours& ours) {
  host_vector x = cusp::random_array<double>(A.num_cols), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const timing time =
      take_turns(9, timed([&] { as_eigen(expected).noalias() = as_eigen(A) * as_eigen(x); }),
                 timed([&] { cusp::multiply(ours, x, y); }));
  require_same(kind, y, expected, 1e-12);
  return {kind, time, 0};
}

row time_spgemm(const std::string& kind, const host_matrix& A) {
  eigen_matrix theirs;
  host_matrix ours;
  const timing time = take_turns(1, timed([&] { theirs = as_eigen(A) * as_eigen(A); }),
                                 timed([&] { cusp::multiply(A, A, ours); }));
  require_close(kind, (as_eigen(ours) - theirs).norm() / theirs.norm(), 1e-12);
  return {kind, time, 0};
}

row time_cg(const std::string& kind, const host_matrix& A) {
  constexpr int iterations = 20;
  host_vector b = cusp::random_array<double>(A.num_rows), x(A.num_rows), expected(A.num_rows);
  const auto mapped = as_eigen(A);
  Eigen::ConjugateGradient<eigen_matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner>
      solver(mapped);
  solver.setMaxIterations(iterations).setTolerance(0);
  const timing time =
      take_turns(3, timed([&] { as_eigen(expected) = solver.solve(as_eigen(b)); }), timed([&] {
                   cusp::blas::fill(x, 0);
                   cusp::monitor<double> monitor(b, iterations, 0);
                   cusp::krylov::cg(A, x, b, monitor);
                 }));
  require_same(kind, x, expected, 1e-8);
  return {kind, {time.baseline_ms / iterations, time.ours_ms / iterations}, 0};
}

}  // namespace

void host_against_eigen(const options& o, results& out) {
  out.add_figure("host threads", Eigen::nbThreads());
  table products{"Host SpMV, CSR, double", "Eigen"}, solves{"Host CG iteration", "Eigen"};
  table optimized{"Host SpMV, optimized", "Eigen"},
      squares{"Host SpGEMM, where Eigen uses one thread", "Eigen"};
  table serial_squares{"Host SpGEMM, on one thread", "Eigen"};
  for_each_matrix(o, large_kinds, [&](const std::string& kind, const host_matrix& A) {
    products.rows.push_back(time_product(kind, A, A));
    optimized.rows.push_back(time_product(kind, A, cusp::optimize(A)));
    if (std::count(std::begin(definite_kinds), std::end(definite_kinds), kind) != 0)
      solves.rows.push_back(time_cg(kind, A));
  });
  for_each_matrix(o, spgemm_kinds, [&](const std::string& kind, const host_matrix& A) {
    if (A.num_rows != A.num_cols) return;
    squares.rows.push_back(time_spgemm(kind, A));
#ifdef _OPENMP
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    serial_squares.rows.push_back(time_spgemm(kind, A));
    omp_set_num_threads(threads);
#endif
  });
  for (const table& t : {products, optimized, solves, squares, serial_squares}) out.add(t);
}

}  // namespace bench
