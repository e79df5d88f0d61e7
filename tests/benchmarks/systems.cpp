// The solves that systems_bench.py times, behind a C signature. The matrix, the hints and the
// vectors are in the solver's memory before any clock runs.
#include <cusp/blas/blas.h>
#include <cusp/detail/stopwatch.h>
#include <cusp/iterator/random_iterator.h>
#include <cusp/multiply.h>
#include <cusp/solver.h>

#include <stdexcept>

struct given_matrix {
  int rows, columns;
  const int *offsets, *indices;
  const void* values;
};

struct system_problem {
  int is_complex;
  given_matrix A, gradient;
  const double* vertices;  // Three for each column of the gradient.
  const void* b;
  const char* options;
  int solves;         // With 1 it calls cusp::solve, and otherwise keeps a solver.
  double time_limit;  // Of one solve. That of a kept solver has no set-up.
  void* x;            // That of the first solve.
  double* seconds;    // Of each solve. The first has the set-up.
  char* report;       // The JSON of the last solve.
  int report_size;
};

namespace {

using space = cusp::device_memory;

template <class V>
cusp::csr_matrix<int, V, space> copied(const given_matrix& given) {
  if (given.columns == 0) return {};
  const int entries = given.offsets[given.rows];
  const auto* const values = static_cast<const V*>(given.values);
  cusp::csr_matrix<int, V, space> A(given.rows, given.columns, entries);
  A.row_offsets.assign(given.offsets, given.offsets + given.rows + 1);
  A.column_indices.assign(given.indices, given.indices + entries);
  A.values.assign(values, values + entries);
  return A;
}

template <class V>
void time_solves(system_problem& p) {
  const auto A = copied<V>(p.A);
  cusp::solver_hints<V, space> hints;
  hints.gradient = copied<V>(p.gradient);
  if (p.gradient.columns != 0) {
    hints.coordinates.resize(p.gradient.columns, 3);
    hints.coordinates.values.assign(p.vertices, p.vertices + hints.coordinates.values.size());
  }
  const auto* const given = static_cast<const V*>(p.b);
  cusp::array1d<V, space> b(given, given + p.A.rows);
  cusp::array1d<V, space> x(b.size());
  cusp::solver_options options = cusp::parse_solver_options(p.options);
  cusp::detail::stopwatch of_solve;
  options.on_progress = [&](std::size_t, double) {
    if (of_solve.seconds() > p.time_limit) throw std::range_error("");
  };
  cusp::solver<int, V, space> kept;
  for (int k = 0; k < p.solves; ++k) {
    // A later right-hand side is another that is in the range.
    if (k != 0) {
      cusp::copy(cusp::random_array<V>(x.size(), k), x);
      cusp::multiply(A, x, b);
    }
    cusp::blas::fill(x, V{});
    (void)cusp::blas::nrm2(x);  // It waits for the GPU.
    const cusp::detail::stopwatch clock;
    if (k == 0 && p.solves != 1) kept = cusp::solver<int, V, space>(A, options, hints);
    of_solve.lap();
    const cusp::solver_report report =
        p.solves == 1 ? cusp::solve(A, x, b, options, hints) : kept.solve(b, x);
    p.seconds[k] = clock.seconds();
    if (k == 0) thrust::copy(x.begin(), x.end(), static_cast<V*>(p.x));
    p.report[report.json().copy(p.report, p.report_size - 1)] = 0;
  }
}

}  // namespace

// Returns false if the solver has refused the options, or has passed the time limit.
extern "C" bool by_solver(system_problem* p) {
  try {
    p->is_complex != 0 ? time_solves<cusp::complex<double>>(*p) : time_solves<double>(*p);
    return true;
  } catch (const std::range_error&) {
    return false;
  } catch (const cusp::exception&) {
    return false;
  }
}
