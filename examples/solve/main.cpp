// cusp-solve: solves A x = b for a Matrix Market file or a built-in problem.
#include "advice.h"
#include "eigenvalues.h"
#include "plot.h"
#include "renumbered.h"
#include "solve.h"

#include <thread>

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
  const gpu_search gpu = o.device == "cpu" ? gpu_search{} : take_gpu(ranks.local_rank);
  const std::string reason = ranks.first_text(gpu.reason);
  if (o.device == "gpu" && !reason.empty())
    refuse("no GPU can be used: " + reason + ". Try --device cpu");
  r.is_on_gpu = o.device != "cpu" && reason.empty();
  if (!r.is_on_gpu) cusp::compiled::check(cusp_set_device(CUSP_CPU));
  const int threads = choose_threads(ranks);
  r.device = r.is_on_gpu
                 ? gpu.name
                 : "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  r.ranks = ranks.size;
  if (ranks.size > 1) r.device += ", on each of " + std::to_string(ranks.size) + " ranks";
  if (!reason.empty()) r.device += " (no GPU: " + reason + ")";
}

// An error must name the file's rows, so a renumbered system that meets one is solved as it was.
template <class V>
cusp::solver_report solve_in_good_order(loaded_system<V>& system, const options& o,
                                        const cluster& ranks) {
  if (auto renumbered = renumbered_system<V>::of(system, ranks)) {
    try {
      const cusp::solver_report result = solve(renumbered->system, o.text, ranks);
      renumbered->return_solution(system, ranks);
      return result;
    } catch (const cusp::invalid_input_exception&) {
      renumbered.reset();
    }
  }
  return solve(system, o.text, ranks);
}

template <class V>
cusp::solver_report solve_with_progress(loaded_system<V>& system, const options& o,
                                        const cluster& ranks) {
  progress_line line;
  const cusp_progress show = [](void* shown, std::int64_t count, double residual) {
    static_cast<progress_line*>(shown)->show(count, residual);
    return 0;
  };
  cusp_set_progress(isatty(STDERR_FILENO) != 0 ? show : nullptr, &line);
  try {
    return solve_in_good_order(system, o, ranks);
  } catch (const cusp::invalid_input_exception& error) {
    if (o.wanted.preconditioner <= cusp::preconditioner_kind::none) throw;
    refuse(std::string(error.what()) + ". Check the file, or try --precond none");
  }
}

// A square system is meant to be solvable, but a b that misses by little is only inexact.
bool is_solved(const options& o, const report& r) {
  const bool takes_best_fit = o.takes_least_squares || r.rows != r.columns ||
                              o.wanted.method == cusp::method_kind::lsqr ||
                              o.wanted.method == cusp::method_kind::qr ||
                              (r.result.removed_from_b != 0 && r.result.removed_from_b <= 1e-3);
  return r.result.converged() ||
         (r.result.status == cusp::solver_status::least_squares && takes_best_fit);
}

template <class V>
loaded_system<V> load(const options& o, const cluster& ranks, input_files& files, report& r) {
  const cusp::detail::stopwatch clock;
  loaded_system<V> own;
  ranks.together([&] { own.load(o, ranks, files); });
  r.load_seconds = clock.seconds();
  r.rows = own.rows.total_rows;
  r.columns = own.rows.local.num_cols;
  r.entries = ranks.sum(own.rows.local.num_entries);
  if (!o.json) print_problem(o.report_stream(), r);
  return own;
}

template <class V>
void load_and_solve(const options& o, const cluster& ranks, input_files& files, report& r) {
  loaded_system<V> own = load<V>(o, ranks, files, r);
  r.right_hand_sides = own.b.num_cols;
  r.result = solve_with_progress(own, o, ranks);
  r.is_solved = is_solved(o, r);
  ranks.together([&] {
    if (!o.plot.empty() && ranks.rank == 0)
      write_output(o.plot, [&](std::ostream& out) { write_plot(out, r.result); });
  });
  if (!r.is_solved) {
    r.advice = advice_for(r.result, examine(own.rows, ranks));
  } else if (!o.output.empty()) {
    own.write_solution(o, ranks);
  }
}

// A script must not take a lost report for a success.
void require_report(std::ostream& out, const cluster& ranks) {
  ranks.together([&] {
    if (ranks.rank == 0 && !out.flush()) throw cusp::io_exception("cannot write the report");
  });
}

template <class V>
int find_eigenvalues(const options& o, const cluster& ranks, input_files& files, report& r) {
  const eigenvalue_search<V> search(load<V>(o, ranks, files, r), files, o);
  if (search.converged() && !o.output.empty()) {
    const auto write = [&](std::ostream& out) { search.write_vectors(out); };
    o.output == "-" ? write(std::cout) : write_output(o.output, write);
  }
  o.json ? search.print_json(o.report_stream(), r) : search.print(o.report_stream());
  require_report(o.report_stream(), ranks);
  if (search.converged()) return solved;
  std::cerr << "cusp-solve: not solved: " << search.status() << ".\n";
  return not_solved;
}

int run(const options& o, const cluster& ranks) {
  ranks.together([&] { check(o, ranks); });
  report r;
  choose_device(o, ranks, r);
  input_files files;
  ranks.together([&] {
    files.open(o);
    r.is_complex = files.is_complex();
  });
  r.source = files.matrix ? files.matrix->name() : o.gallery;
  if (o.eigenvalues) {
    return r.is_complex ? find_eigenvalues<cusp::complex<double>>(o, ranks, files, r)
                        : find_eigenvalues<double>(o, ranks, files, r);
  }
  r.right_hand_side = files.rhs          ? files.rhs->name()
                      : o.has_random_rhs ? "random numbers from 0 to 1"
                                         : "A times a vector of ones";
  r.is_complex ? load_and_solve<cusp::complex<double>>(o, ranks, files, r)
               : load_and_solve<double>(o, ranks, files, r);

  o.json ? print_json(o.report_stream(), r) : print_outcome(o.report_stream(), r);
  require_report(o.report_stream(), ranks);
  if (r.is_solved) return solved;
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
    CLI::App app("Solves a sparse system A x = b, or finds eigenvalues.", "cusp-solve");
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
    o.text = with_flags(app, o);
    o.wanted = options_in(o.text, o);
    return run(o, ranks);
  } catch (const std::bad_alloc& error) {
    return stop(o, std::string("out of memory (") + error.what() +
                       "). Try a smaller problem, or --device cpu");
  } catch (const std::exception& error) {
    return stop(o, error.what());
  }
}
