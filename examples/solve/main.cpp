// cusp-solve: solves A x = b for a Matrix Market file or a built-in problem.
#include "advice.h"
#include "gallery.h"
#include "input.h"
#include "plot.h"

#include <cusp/io/spy.h>
#include <cusp/multiply.h>

#include <CLI/CLI.hpp>

#include <iostream>
#include <optional>

#ifndef CUSP_SOLVE_HAS_CUDA
gpu_search find_gpu() {
  return {"", "this program was built without CUDA"};
}
outcome solve_on_gpu(const linear_system&, const settings&) {
  throw cusp::runtime_exception(find_gpu().reason);
}
#endif

namespace {

constexpr int solved = 0, not_solved = 1, bad_input = 2;

struct options {
  std::string matrix, gallery = "poisson7pt:64", rhs, output, spy, plot, device = "auto";
  settings wanted;
  std::optional<std::size_t> iteration_limit;
  bool json = false;

  std::ostream& report_stream() const { return output == "-" ? std::cerr : std::cout; }
};

void describe(CLI::App& app, options& o) {
  auto* const matrix = app.add_option(
      "matrix", o.matrix, "A Matrix Market file, plain or .gz, or - for standard input");
  app.add_option("-g,--gallery", o.gallery, gallery_help)->excludes(matrix)->capture_default_str();
  app.add_option("-b,--rhs", o.rhs,
                 "The right-hand side's file; by default A times a vector of ones");
  app.add_option("-o,--output", o.output,
                 "Where to write the solution, if there is one; - for standard output");
  app.add_option("--spy", o.spy, "Where to write a picture of the matrix's pattern, as SVG");
  app.add_option("--plot", o.plot, "Where to write a picture of the residuals, as SVG");
  app.add_option("-t,--tolerance", o.wanted.tolerance, "The largest |b - A x| / |b| to accept")
      ->capture_default_str();
  app.add_option("-i,--max-iterations", o.iteration_limit,
                 "For each method; by default 10 times the rows, from 1000 to 100000")
      ->check(CLI::Range(0LL, LLONG_MAX).description(""));
  app.add_option("--solver", o.wanted.how.solver, "By default it is chosen from the matrix")
      ->transform(CLI::IsMember({"cg", "cr", "minres", "bicg", "bicgstab", "gmres", "lsqr"},
                                CLI::ignore_case));
  app.add_option("--precond", o.wanted.how.precond, "By default it is chosen from the matrix")
      ->transform(CLI::IsMember(
          {"none", "jacobi", "block-jacobi", "chebyshev", "ilu0", "ic0", "ainv", "amg"},
          CLI::ignore_case));
  app.add_option("--restart", o.wanted.restart, "The vectors that GMRES keeps")
      ->check(CLI::Range(1, 10000))
      ->capture_default_str();
  app.add_option("--block-size", o.wanted.block_size,
                 "The unknowns of a node, for block-jacobi and amg")
      ->check(CLI::Range(1, 128))
      ->capture_default_str();
  app.add_option("--device", o.device, "Where to solve; auto is the GPU if there is one")
      ->transform(CLI::IsMember({"auto", "gpu", "cpu"}, CLI::ignore_case))
      ->capture_default_str();
  app.add_flag("--json", o.json, "Print the report as one JSON object");
  app.footer(
      "Exit status: 0 if the true residual meets the tolerance or is the least there is, 1 if not, "
      "2 for bad "
      "input.");
}

[[noreturn]] void refuse(const std::string& cause) {
  throw cusp::invalid_input_exception(cause);
}

void check_writable(const options& o, const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  const fs::path folder = fs::absolute(path).parent_path();
  if (fs::is_directory(path)) refuse("cannot write " + path + ": it is a folder");
  if (!fs::is_directory(folder))
    refuse("cannot write " + path + ": there is no folder " + folder.string());
  std::error_code absent;
  if (fs::equivalent(path, o.matrix, absent) || fs::equivalent(path, o.rhs, absent)) {
    refuse("writing would overwrite the input " + path);
  }
}

// Before the work, so that a slip costs no time.
void check(const options& o) {
  if (!(o.wanted.tolerance > 0) || !std::isfinite(o.wanted.tolerance))
    refuse("--tolerance must be a positive number");
  if (o.matrix == "-" && o.rhs == "-")
    refuse("only one of the matrix and --rhs can be standard input");
  if (o.output != "-") check_writable(o, o.output);
  check_writable(o, o.spy);
  check_writable(o, o.plot);
}

void choose_device(const options& o, report& r) {
  const gpu_search gpu = o.device == "cpu" ? gpu_search{} : find_gpu();
  if (o.device == "gpu" && gpu.name.empty())
    refuse("no GPU can be used: " + gpu.reason + ". Try --device cpu");
  r.is_on_gpu = !gpu.name.empty();
#ifdef _OPENMP
  const int threads = omp_get_max_threads();
#else
  const int threads = 1;
#endif
  r.device = r.is_on_gpu
                 ? gpu.name
                 : "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  if (!gpu.reason.empty()) r.device += " (no GPU: " + gpu.reason + ")";
}

using optional_input = std::optional<matrix_market_input>;

template <class V>
void load(const options& o, optional_input& matrix, optional_input& rhs,
          cusp::csr_matrix<int, V, cusp::host_memory>& A, cusp::array1d<V, cusp::host_memory>& b) {
  matrix ? matrix->read(A) : make_gallery_problem(A, o.gallery);
  if (!o.spy.empty()) cusp::io::write_spy(A, o.spy);
  const method& how = o.wanted.how;
  if (A.num_rows != A.num_cols && ((!how.solver.empty() && how.solver != "lsqr") ||
                                   (!how.precond.empty() && how.precond != "none"))) {
    refuse("the matrix is " + std::to_string(A.num_rows) + " x " + std::to_string(A.num_cols) +
           ", but every method other than --solver lsqr --precond none needs a square one");
  }
  if (rhs) {
    rhs->read(b);
    if (b.size() != A.num_rows) {
      refuse("the matrix has " + std::to_string(A.num_rows) + " rows but " + rhs->name() + " has " +
             std::to_string(b.size()));
    }
  } else {
    b.resize(A.num_rows);
    cusp::multiply(A, cusp::array1d<V, cusp::host_memory>(A.num_cols, V(1)), b);
  }
}

outcome solve(const linear_system& system, const report& r) {
  progress_line line;
  settings wanted = r.wanted;
  if (isatty(STDERR_FILENO) != 0) {
    wanted.progress = [&](std::size_t iteration, double residual) {
      line.show(iteration, residual);
    };
  }
  return r.is_on_gpu ? solve_on_gpu(system, wanted) : solve_on_cpu(system, wanted);
}

// Tries the methods in turn, for as long as another might do better.
void try_methods(const options& o, const linear_system& system, const matrix_facts& facts,
                 const std::vector<method>& methods, report& r) {
  for (const method& how : methods) {
    r.wanted.how = how;
    try {
      r.attempts.push_back(solve(system, r));
    } catch (const cusp::invalid_input_exception& error) {
      if (!o.wanted.how.precond.empty() || methods.size() == 1)
        refuse(std::string(error.what()) + ". Check the file, or try --precond none");
      continue;
    }
    outcome& last = r.attempts.back();
    last.is_solved |=
        last.status == "least squares" && (!facts.is_square || o.wanted.how.solver == "lsqr");
    const bool explains = last.is_solved || last.status == "least squares";
    if (r.attempts.size() == 1 || explains || last.relative_residual < r.result.relative_residual ||
        std::isnan(r.result.relative_residual))
      r.result = last;
    const bool is_hopeless = !facts.not_finite.empty() || last.relative_residual < 1e-13 ||
                             (last.status == "iteration limit" && o.iteration_limit);
    if (last.is_solved || is_hopeless || methods.size() == 1) return;
    if (!o.json) print_failed_attempt(o.report_stream(), last);
  }
}

template <class V>
void load_and_solve(const options& o, optional_input& matrix, optional_input& rhs, report& r) {
  const stopwatch clock;
  cusp::csr_matrix<int, V, cusp::host_memory> A;
  cusp::array1d<V, cusp::host_memory> b;
  load(o, matrix, rhs, A, b);
  r.load_seconds = clock.seconds();
  r.rows = A.num_rows, r.columns = A.num_cols, r.entries = A.num_entries;
  r.wanted = o.wanted;
  r.wanted.iteration_limit =
      o.iteration_limit.value_or(std::clamp<std::size_t>(10 * r.rows, 1000, 100000));
  const matrix_facts facts = examine(A);
  const choice chosen = choose(facts, o.wanted.how);
  r.reason = chosen.reason;
  if (!o.json) print_problem(o.report_stream(), r);

  cusp::array1d<V, cusp::host_memory> x(r.columns);
  try_methods(o,
              {r.rows, r.columns, r.entries, r.is_complex, A.row_offsets.data(),
               A.column_indices.data(), A.values.data(), b.data(), x.data()},
              facts, chosen.methods, r);
  if (!o.plot.empty()) write_plot(o.plot, r);
  if (!r.result.is_solved) {
    r.advice = advice_for(r.result, facts);
  } else if (o.output == "-") {
    cusp::io::write_matrix_market_stream(x, std::cout);
  } else if (!o.output.empty()) {
    cusp::io::write_matrix_market_file(x, o.output);
  }
}

int run(const options& o) {
  check(o);
  report r;
  choose_device(o, r);
  optional_input matrix, rhs;
  if (!o.matrix.empty()) matrix.emplace(o.matrix);
  if (!o.rhs.empty()) rhs.emplace(o.rhs);
  r.source = matrix ? matrix->name() : o.gallery;
  r.right_hand_side = rhs ? rhs->name() : "A times a vector of ones";
  r.is_complex = (matrix && matrix->is_complex()) || (rhs && rhs->is_complex());
  r.is_complex ? load_and_solve<cusp::complex<double>>(o, matrix, rhs, r)
               : load_and_solve<double>(o, matrix, rhs, r);

  o.json ? print_json(o.report_stream(), r) : print_outcome(o.report_stream(), r);
  if (r.result.is_solved) return solved;
  std::cerr << "cusp-solve: not solved: " << r.advice << ".\n";
  return not_solved;
}

int stop(const options& o, const std::string& cause) {
  if (o.json)
    o.report_stream() << R"({"solved": false, "status": "error", "error": )" << json_string(cause)
                      << "}\n";
  std::cerr << "cusp-solve: " << cause << "\n";
  return bad_input;
}

}  // namespace

int main(int argc, char** argv) {
  options o;
  try {
    CLI::App app("Solves a sparse system A x = b.", "cusp-solve");
    describe(app, o);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app.exit(help);
    } catch (const CLI::ParseError& error) {
      o.json = app.count("--json") != 0;
      return stop(o, std::string(error.what()) + " (see --help)");
    }
    if (app.count("matrix") != 0 && o.matrix.empty()) refuse("the matrix's file name is empty");
    return run(o);
  } catch (const std::bad_alloc& error) {
    return stop(o, std::string("out of memory (") + error.what() +
                       "). Try a smaller problem, or --device cpu");
  } catch (const std::exception& error) {
    return stop(o, error.what());
  }
}
