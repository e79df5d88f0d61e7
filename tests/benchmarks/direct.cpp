// The solvers that direct_bench.py times, behind one C signature: cusp::direct_solver, and MUMPS
// where its headers are found.
#include <cusp/detail/stopwatch.h>
#include <cusp/direct_solver.h>

#include <iostream>

#if __has_include(<dmumps_c.h>)
#  include <dmumps_c.h>
#  include <zmumps_c.h>
#  define CUSP_BENCH_HAS_MUMPS
#endif

struct direct_problem {
  int order, is_complex;
  int symmetry;  // As MUMPS numbers it: 0 for none, 1 for positive definite, 2 for any other.
  const int *offsets, *columns;
  const void* values;
  void* x;                 // It holds b at first.
  const int* permutation;  // If it is not null, cusp only analyses the matrix, in this order.
  double seconds[2];       // For the analysis with the factorisation, and for the solve.
  double operations;
};

namespace {

template <class V>
void solve_with_cusp(direct_problem& p) {
  using space = cusp::device_memory;
  const int entries = p.offsets[p.order];
  const auto* const values = static_cast<const V*>(p.values);
  auto* const given = static_cast<V*>(p.x);
  cusp::csr_matrix<int, V, space> A(p.order, p.order, entries);
  A.row_offsets.assign(p.offsets, p.offsets + p.order + 1);
  A.column_indices.assign(p.columns, p.columns + entries);
  A.values.assign(values, values + entries);
  cusp::array1d<V, space> x(given, given + p.order);
  cusp::direct_solver<V, space> solver;
  if (p.permutation != nullptr) {
    cusp::direct_options options;
    options.permutation.assign(p.permutation, p.permutation + p.order);
    solver.analyze(A, options);
  } else {
    const cusp::detail::stopwatch clock;
    solver = {A};
    p.seconds[0] = clock.seconds();
    solver.solve(x, x);
    p.seconds[1] = clock.seconds() - p.seconds[0];
    thrust::copy(x.begin(), x.end(), given);
  }
  p.operations = solver.statistics().operations;
}

#ifdef CUSP_BENCH_HAS_MUMPS
template <class V, class Handle>
bool solve_with_mumps(direct_problem& p, void (*mumps)(Handle*)) {
  std::vector<int> rows, columns;
  std::vector<V> values;
  for (int i = 0; i < p.order; ++i) {
    for (int k = p.offsets[i]; k < p.offsets[i + 1]; ++k) {
      if (p.symmetry != 0 && p.columns[k] > i) continue;
      rows.push_back(i + 1);
      columns.push_back(p.columns[k] + 1);
      values.push_back(static_cast<const V*>(p.values)[k]);
    }
  }
  Handle id{};
  const auto run = [&](int job) {
    id.job = job;
    const cusp::detail::stopwatch clock;
    mumps(&id);
    return clock.seconds();
  };
  id.par = 1;
  id.sym = p.symmetry;
  id.comm_fortran = -987654;
  run(-1);
  id.icntl[0] = id.icntl[1] = id.icntl[2] = -1;  // It then prints nothing.
  id.icntl[13] = 200;                            // Room for delayed pivots, in percent.
  id.n = p.order;
  id.nnz = static_cast<std::int64_t>(rows.size());
  id.irn = rows.data();
  id.jcn = columns.data();
  id.a = reinterpret_cast<decltype(id.a)>(values.data());
  id.rhs = static_cast<decltype(id.rhs)>(p.x);
  p.seconds[0] = run(4);
  if (id.infog[0] >= 0) p.seconds[1] = run(3);
  const bool is_solved = id.infog[0] >= 0;
  run(-2);
  return is_solved;
}
#endif

}  // namespace

extern "C" {

bool by_cusp(direct_problem* p) {
  try {
    p->is_complex != 0 ? solve_with_cusp<cusp::complex<double>>(*p) : solve_with_cusp<double>(*p);
    return true;
  } catch (const cusp::exception& error) {
    std::cerr << error.what() << "\n";
    return false;
  }
}

#ifdef CUSP_BENCH_HAS_MUMPS
bool by_mumps(direct_problem* p) {
  return p->is_complex != 0 ? solve_with_mumps<cusp::complex<double>>(*p, zmumps_c)
                            : solve_with_mumps<double>(*p, dmumps_c);
}
#endif
}
