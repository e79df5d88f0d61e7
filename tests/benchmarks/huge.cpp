// SpMV, CG and multigrid on one matrix of over 2^31 entries, which takes 35 GB. Each result is
// checked against the stencil's formula, which reads no matrix.
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/amg.h>

#include <iostream>

#include "compare.h"

namespace {

using cusp::detail::raw_begin;
using index_type = std::int64_t;
using matrix = cusp::csr_matrix<index_type, double, cusp::device_memory>;
using array = cusp::array1d<double, cusp::device_memory>;

// The couplings vary, so that no encoding can do without the values.
CUSP_HOST_DEVICE double entry(index_type row, index_type column) {
  return row == column
             ? 26
             : -1 + static_cast<double>(cusp::detail::mix_bits(row + column) >> 40) / 1e10;
}

struct set_row {
  const index_type *offsets, *columns;
  double* values;

  CUSP_HOST_DEVICE void operator()(index_type row) const {
    for (index_type k = offsets[row]; k < offsets[row + 1]; ++k) values[k] = entry(row, columns[k]);
  }
};

struct product_by_formula {
  index_type side;
  const double* x;

  CUSP_HOST_DEVICE double operator()(index_type row) const {
    double sum = 0;
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const index_type i = row % side + neighbour % 3 - 1;
      const index_type j = row / side % side + neighbour / 3 % 3 - 1;
      const index_type k = row / side / side + neighbour / 9 - 1;
      if (i < 0 || j < 0 || k < 0 || i == side || j == side || k == side) continue;
      const index_type column = i + side * (j + side * k);
      sum += entry(row, column) * x[column];
    }
    return sum;
  }
};

void run(index_type side) {
  matrix A;
  cusp::gallery::poisson27pt(A, side, side, side);
  const thrust::counting_iterator<index_type> first(0), last(side * side * side);
  thrust::for_each(
      thrust::device, first, last,
      set_row{raw_begin(A.row_offsets), raw_begin(A.column_indices), raw_begin(A.values)});
  std::cout << A.num_rows << " rows, " << A.num_entries << " entries" << std::endl;
  const array known = cusp::random_array<double>(A.num_rows, 1);
  array b(A.num_rows), x(A.num_rows);
  thrust::transform(thrust::device, first, last, b.begin(),
                    product_by_formula{side, raw_begin(known)});

  bench::results out;
  const auto measure = [&](const std::string& name, const array& expected, double tolerance,
                           auto work) {
    const bench::stopwatch clock;
    work();
    cusp::blas::nrm2(x);  // It waits for the work.
    out.add_figure(name + ", ms", 1e3 * clock.seconds());
    bench::require_same(name, x, expected, tolerance);
  };
  const auto solve = [&](const std::string& name, const auto&... preconditioner) {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, 2000, 1e-10);
    measure(name, known, 1e-6, [&] { cusp::krylov::cg(A, x, b, monitor, preconditioner...); });
    out.add_figure(name + ", iterations", static_cast<double>(monitor.iteration_count()));
  };
  for (const char* name : {"first SpMV", "SpMV"}) {
    bench::poison(x);
    measure(name, b, 1e-14, [&] { cusp::multiply(A, known, x); });
  }
  solve("CG");
  const bench::stopwatch clock;
  const cusp::precond::amg<index_type, double, cusp::device_memory> M(A);
  out.add_figure("multigrid's set-up, ms", 1e3 * clock.seconds());
  solve("CG with multigrid", M);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? std::stoi(argv[1]) : 432);
  } catch (const std::exception& error) {
    std::cerr << "huge-bench: " << error.what() << "\n";
    return 1;
  }
}
