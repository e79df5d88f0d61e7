// cusp::solver against the methods called directly: what choosing costs, and what the wrapper does.
#include <cusp/gallery/stokes.h>
#include <cusp/precond/amg.h>
#include <cusp/solver.h>

#include "problems.h"
#include "vendor.cuh"

namespace bench {
namespace {

struct choice_tables {
  table chosen{"cusp::solve with no options, against the better of AMG and Jacobi", "direct"};
  table once{"cusp::solve with that method in its options", "direct"};
  table kept{"solver::solve with that method, once it is set up", "direct"};
};

template <class Preconditioner>
void time_against(const std::string& kind, const amg_problem<cusp::device_memory>& given,
                  const std::function<Preconditioner()>& set_up, const std::string& text,
                  choice_tables& tables, results& out) {
  array<double> x = given.b, r = given.b;
  cusp::solver_hints<double, cusp::device_memory> hints;
  hints.near_null_space = given.modes;
  cusp::solver_report report;
  const auto compare = [&](table& into, const auto& direct, const auto& ours) {
    const auto from_zero = [&] {
      cusp::blas::fill(x, 0);
      report = ours();
    };
    into.rows.push_back({kind, take_turns(3, timed(1, direct), timed(1, from_zero)), 0});
    cusp::multiply(given.A, x, r);
    require_same(kind, r, given.b, 1e-8);
  };
  const auto whole = [&] { given.solve(set_up(), x); };
  compare(tables.chosen, whole, [&] { return cusp::solve(given.A, x, given.b, "", hints); });
  for (const cusp::solver_attempt& attempt : report.attempts) {
    out.add_figure(kind + ", iterations of " + attempt.description(),
                   static_cast<double>(attempt.iterations));
  }
  compare(tables.once, whole, [&] { return cusp::solve(given.A, x, given.b, text, hints); });
  const Preconditioner M = set_up();
  cusp::solver<int, double, cusp::device_memory> solver(given.A, text, hints);
  compare(tables.kept, [&] { given.solve(M, x); }, [&] { return solver.solve(given.b, x); });
}

void time_stokes(std::size_t side, results& out) {
  matrix A;
  array<double> b;
  cusp::gallery::stokes(A, b, side);
  array<double> x = b, r = b;
  std::size_t iterations = 0;
  const double ms = median_ms(3, [&] {
    cusp::blas::fill(x, 0);
    iterations = cusp::solve(A, x, b).iterations;
  });
  const std::string name = "Stokes flow, " + std::to_string(A.num_rows) + " unknowns";
  cusp::multiply(A, x, r);
  require_same(name, r, b, 1e-8);
  out.add_figure(name + ", ms", ms);
  out.add_figure(name + ", iterations", static_cast<double>(iterations));
}

}  // namespace

void gpu_choice(const options& o, results& out) {
  using amg = cusp::precond::amg<int, double, cusp::device_memory>;
  using jacobi = cusp::precond::diagonal<double, cusp::device_memory>;
  std::vector<std::string> kinds(std::begin(problem_kinds), std::end(problem_kinds));
  kinds.insert(kinds.end(), {"small-2d", "medium-2d"});
  choice_tables tables;
  for (const std::string& kind : kinds) {
    const amg_problem<cusp::device_memory> given(kind, o);
    array<double> x = given.b;
    const auto make_amg = [&] { return given.set_up<amg>(); };
    const auto make_jacobi = [&] { return jacobi(given.A); };
    std::size_t iterations = 0;
    const double amg_ms = median_ms(1, [&] { given.solve(make_amg(), x); });
    const double jacobi_ms = median_ms(1, [&] { iterations = given.solve(make_jacobi(), x); });
    const bool has_converged = iterations < given.most_iterations;
    out.add_figure(kind + ", AMG ms", amg_ms);
    if (has_converged) out.add_figure(kind + ", Jacobi ms", jacobi_ms);
    const std::string method = given.is_symmetric ? "method=cg" : "method=bicgstab";
    if (has_converged && jacobi_ms < amg_ms) {
      time_against<jacobi>(kind, given, make_jacobi, method + " preconditioner=jacobi", tables,
                           out);
    } else {
      time_against<amg>(kind, given, make_amg, method + " preconditioner=amg", tables, out);
    }
  }
  for (const table& t : {tables.chosen, tables.once, tables.kept}) out.add(t);
  for (const double side : {160, 480, 1440})
    time_stokes(std::lround(side * std::sqrt(o.size)), out);
}

}  // namespace bench
