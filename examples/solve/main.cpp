// cusp-solve: solves A x = b for a Matrix Market file or a built-in problem.
#include "advice.h"
#include "input.h"
#include "options.h"
#include "plot.h"

#include <cusp/io/spy.h>
#include <cusp/multiply.h>

#include <thread>

#ifndef CUSP_SOLVE_HAS_CUDA
gpu_search find_gpu(int) {
  return {"", "this program was built without CUDA"};
}
outcome solve_on_gpu(const linear_system&, const settings&) {
  throw cusp::runtime_exception(find_gpu(0).reason);
}
#endif

namespace {

constexpr int solved = 0, not_solved = 1, bad_input = 2;

// Ranks on one machine share its cores, unless the user has said otherwise.
int choose_threads([[maybe_unused]] const cluster& ranks) {
#ifdef _OPENMP
  if (ranks.local_size > 1 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / ranks.local_size;
    omp_set_num_threads(std::clamp(share, 1, omp_get_num_procs()));
  }
  return omp_get_max_threads();
#else
  return 1;
#endif
}

void choose_device(const options& o, const cluster& ranks, report& r) {
  const gpu_search gpu = o.device == "cpu" ? gpu_search{} : find_gpu(ranks.local_rank);
  const std::string reason = ranks.first_text(gpu.reason);
  if (o.device == "gpu" && !reason.empty())
    refuse("no GPU can be used: " + reason + ". Try --device cpu");
  r.is_on_gpu = o.device != "cpu" && reason.empty();
  const int threads = choose_threads(ranks);
  r.device = r.is_on_gpu
                 ? gpu.name
                 : "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  r.ranks = ranks.size;
  if (ranks.size > 1) r.device += ", on each of " + std::to_string(ranks.size) + " ranks";
  if (!reason.empty()) r.device += " (no GPU: " + reason + ")";
}

using optional_input = std::optional<matrix_market_input>;

template <class V>
using host_vector = cusp::array1d<V, cusp::host_memory>;

// This rank's rows of the system.
template <class V>
struct loaded_system {
  cusp::row_share<cusp::csr_matrix<int, V, cusp::host_memory>> rows;
  cusp::row_share<host_vector<V>> b;
  host_vector<V> x;

  void load(const options& o, const cluster& ranks, optional_input& matrix, optional_input& rhs) {
    b.part = rows.part = ranks.rank;
    b.parts = rows.parts = ranks.size;
    b.block_size = rows.block_size = o.wanted.block_size;
    matrix ? matrix->read(rows) : make_gallery_problem(rows, o.gallery);
    const auto& A = rows.local;
    if (!o.spy.empty())
      write_output(o.spy, [&](std::ostream& out) { cusp::io::write_spy(A, out); });
    if (rows.total_rows != A.num_cols) check_rectangular(o.wanted.how, ranks);
    if (rhs) {
      rhs->read(b);
      if (b.total_rows != rows.total_rows) {
        refuse("the matrix has " + std::to_string(rows.total_rows) + " rows but " + rhs->name() +
               " has " + std::to_string(b.total_rows));
      }
    } else {
      b.local.resize(A.num_rows);
      cusp::multiply(A, cusp::constant_array<V>(A.num_cols, V(1)), b.local);
    }
    x.resize(ranks.size == 1 ? A.num_cols : A.num_rows);
  }

  void check_rectangular(const method& how, const cluster& ranks) const {
    const std::string shape = "the matrix is " + std::to_string(rows.total_rows) + " x " +
                              std::to_string(rows.local.num_cols);
    if (ranks.size > 1) refuse(shape + ", but several ranks need a square one");
    if ((!how.solver.empty() && how.solver != "lsqr") ||
        (!how.precond.empty() && how.precond != "none"))
      refuse(shape +
             ", but every method other than --solver lsqr --precond none needs a square one");
  }
};

// Rank 0 gathers it.
template <class V>
void write_solution(const options& o, const cluster& ranks, const host_vector<V>& own) {
  std::vector<std::vector<V>> lists(ranks.size);
  ranks.together([&] { lists[0].assign(own.begin(), own.end()); });
  const std::vector<V> x = ranks.exchange(lists);
  ranks.together([&] {
    if (ranks.rank != 0) return;
    const auto write = [&](std::ostream& out) {
      cusp::io::write_matrix_market_stream(cusp::make_array1d_view(x), out);
    };
    o.output == "-" ? write(std::cout) : write_output(o.output, write);
  });
}

outcome solve(const linear_system& system, const report& r) {
  progress_line line;
  settings wanted = r.wanted;
  if (!system.is_distributed && isatty(STDERR_FILENO) != 0) {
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
    r.wanted.corrects_coarsely =
        facts.is_diffusion && how.precond != "none" && how.precond != "jacobi";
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
void load_and_solve(const options& o, const cluster& ranks, optional_input& matrix,
                    optional_input& rhs, report& r) {
  const stopwatch clock;
  loaded_system<V> own;
  ranks.together([&] { own.load(o, ranks, matrix, rhs); });
  const auto& A = own.rows.local;
  r.load_seconds = clock.seconds();
  r.rows = own.rows.total_rows;
  r.columns = A.num_cols;
  r.entries = ranks.sum(A.num_entries);
  r.wanted = o.wanted;
  r.wanted.iteration_limit =
      o.iteration_limit.value_or(std::clamp<std::size_t>(10 * r.rows, 1000, 100000));
  const matrix_facts facts = examine(own.rows, ranks);
  const choice chosen = choose(facts, o.wanted.how);
  r.reason = chosen.reason;
  if (!o.json) print_problem(o.report_stream(), r);

  try_methods(o,
              {A.num_rows, A.num_cols, A.num_entries, r.is_complex, facts.is_distributed,
               A.row_offsets.data(), A.column_indices.data(), A.values.data(), own.b.local.data(),
               own.x.data()},
              facts, chosen.methods, r);
  ranks.together([&] {
    if (!o.plot.empty() && ranks.rank == 0)
      write_output(o.plot, [&](std::ostream& out) { write_plot(out, r); });
  });
  if (!r.result.is_solved) {
    r.advice = advice_for(r.result, facts);
  } else if (!o.output.empty()) {
    write_solution(o, ranks, own.x);
  }
}

// A script must not take a lost report for a success.
void require_report(std::ostream& out, const cluster& ranks) {
  ranks.together([&] {
    if (ranks.rank == 0 && !out.flush()) throw cusp::io_exception("cannot write the report");
  });
}

int run(const options& o, const cluster& ranks) {
  ranks.together([&] { check(o, ranks); });
  report r;
  choose_device(o, ranks, r);
  optional_input matrix, rhs;
  ranks.together([&] {
    if (!o.matrix.empty()) matrix.emplace(o.matrix);
    if (!o.rhs.empty()) rhs.emplace(o.rhs);
    r.is_complex = (matrix && matrix->is_complex()) || (rhs && rhs->is_complex());
  });
  r.source = matrix ? matrix->name() : o.gallery;
  r.right_hand_side = rhs ? rhs->name() : "A times a vector of ones";
  r.is_complex ? load_and_solve<cusp::complex<double>>(o, ranks, matrix, rhs, r)
               : load_and_solve<double>(o, ranks, matrix, rhs, r);

  o.json ? print_json(o.report_stream(), r) : print_outcome(o.report_stream(), r);
  require_report(o.report_stream(), ranks);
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
  const cluster ranks;
  if (ranks.rank != 0) {
    std::cout.setstate(std::ios::badbit);
    std::cerr.setstate(std::ios::badbit);
  }
  options o;
  try {
    CLI::App app("Solves a sparse system A x = b.", "cusp-solve");
    describe(app, o);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      const int status = app.exit(help);
      require_report(std::cout, ranks);
      return status;
    } catch (const CLI::ParseError& error) {
      o.json = app.count("--json") != 0;
      return stop(o, std::string(error.what()) + " (see --help)");
    }
    check_names(app, o);
    return run(o, ranks);
  } catch (const std::bad_alloc& error) {
    return stop(o, std::string("out of memory (") + error.what() +
                       "). Try a smaller problem, or --device cpu");
  } catch (const std::exception& error) {
    return stop(o, error.what());
  }
}
