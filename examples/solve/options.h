// cusp-solve's command line.
#pragma once

#include <cusp/eigen/parse.h>

#include <CLI/CLI.hpp>

#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>

#include "cluster.h"
#include "gallery.h"
#include "output.h"

struct options {
  std::string matrix, rhs, guess, coordinates, gradient, mass;
  std::string gallery = "poisson7pt:64", output, spy, plot, device = "auto";
  std::string text, solver, precond;
  double tolerance = 1e-8;
  std::optional<std::size_t> iteration_limit, eigenvalues;
  std::optional<double> shift;
  std::size_t restart = 50, block_size = 0;
  bool has_random_rhs = false, takes_least_squares = false, json = false;
  cusp::solver_options wanted;  // What the text and the flags come to.

  std::vector<std::string> inputs() const {
    return {matrix, rhs, guess, coordinates, gradient, mass};
  }
  std::ostream& report_stream() const { return output == "-" ? std::cerr : std::cout; }
};

// Lets a count be spelled as any number that is whole, such as 1e3 or 50.0.
inline std::string as_whole_number(const std::string& text) {
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);
  const bool is_whole =
      !text.empty() && *end == '\0' && value == std::floor(value) && std::abs(value) < 0x1p63L;
  return is_whole ? std::to_string(static_cast<long long>(value)) : text;
}

// The names in the solver's table, with hyphens, but for those that a flag has no use for.
template <class Rows>
std::vector<std::string> choices_in(const Rows& rows) {
  std::vector<std::string> choices;
  for (std::string name : cusp::detail::names_in(rows)) {
    std::replace(name.begin(), name.end(), '_', '-');
    if (name != "automatic" && name != "user") choices.push_back(name);
  }
  return choices;
}

inline void describe(CLI::App& app, options& o) {
  auto* const matrix = app.add_option(
      "matrix", o.matrix, "A Matrix Market file, plain or .gz, or - for standard input");
  app.add_option("-g,--gallery", o.gallery, gallery_help)->excludes(matrix)->capture_default_str();
  auto* const rhs = app.add_option(
      "-b,--rhs", o.rhs, "A file with a right-hand side in each column; by default A times ones");
  app.add_flag("--random-rhs", o.has_random_rhs, "Take random numbers from 0 to 1 for b")
      ->excludes(rhs);
  app.add_option("--guess", o.guess, "A file with the first guess; by default zero");
  app.add_option("--coordinates", o.coordinates,
                 "A file with a row for each node, which helps multigrid with elasticity");
  app.add_option("--gradient", o.gradient,
                 "For Maxwell's equations, a file with the edges by the vertices")
      ->needs("--coordinates");
  app.add_option(
      "-o,--output", o.output,
      "Where to write the solution, if there is one, plain or .gz; - for standard output");
  app.add_option("--spy", o.spy, "Where to write a picture of the matrix's pattern, as SVG");
  app.add_option("--plot", o.plot, "Where to write a picture of the residuals, as SVG");
  app.add_option("-t,--tolerance", o.tolerance,
                 "The largest |b - A x| / |b| to accept, or an eigenpair's residual over its value")
      ->capture_default_str();
  app.add_option("-i,--max-iterations", o.iteration_limit,
                 "For each method; by default 10 times the rows, from 1000 to 100000")
      ->transform(as_whole_number)
      ->check(CLI::Range(0LL, LLONG_MAX).description(""));
  app.add_option("--solver", o.solver, "By default it is chosen from the matrix")
      ->transform(CLI::IsMember(choices_in(cusp::detail::method_rows), CLI::ignore_case));
  app.add_option("--precond", o.precond, "By default it is chosen from the matrix")
      ->transform(CLI::IsMember(choices_in(cusp::detail::preconditioner_rows), CLI::ignore_case));
  app.add_option("--restart", o.restart, "The vectors that GMRES keeps")
      ->transform(as_whole_number)
      ->check(CLI::Range(1, 10000))
      ->capture_default_str();
  app.add_option("--block-size", o.block_size,
                 "The unknowns of a node, for block-jacobi and amg; by default they are found")
      ->transform(as_whole_number)
      ->check(CLI::Range(1, 128));
  app.add_option("--options", o.text,
                 "The options of cusp::solver, such as \"amg.sweeps=2 ilut.fill=20\"; flags win");
  app.add_flag("--least-squares", o.takes_least_squares,
               "Accept the least residual there is, if the matrix is singular");
  app.add_option("--device", o.device, "Where to solve; auto is the GPU if there is one")
      ->transform(CLI::IsMember({"auto", "gpu", "cpu"}, CLI::ignore_case))
      ->capture_default_str();
  auto* const eigenvalues =
      app.add_option("--eigenvalues", o.eigenvalues,
                     "Find so many eigenpairs instead; by default the smallest")
          ->transform(as_whole_number)
          ->check(CLI::Range(1LL, LLONG_MAX).description(""))
          ->excludes("--rhs", "--random-rhs", "--plot", "--solver", "--restart", "--least-squares");
  app.add_option("--mass", o.mass, "A file with M, for A x = lambda M x")->needs(eigenvalues);
  app.add_option("--shift", o.shift, "Find the eigenvalues nearest to this")->needs(eigenvalues);
  app.add_flag("--json", o.json, "Print the report as one JSON object");
  app.footer(
      "Exit status: 0 if x solves the system or has the least residual there is, 1 if not, "
      "2 for bad input or lost output.");
}

[[noreturn]] inline void refuse(const std::string& cause) {
  throw cusp::invalid_input_exception(cause);
}

inline cusp::solver_options options_in(const std::string& text, const options& o) {
  return o.eigenvalues ? cusp::eigen::parse_options(text).solver : cusp::parse_solver_options(text);
}

// The text of --options, followed by the flags, which therefore win.
inline std::string with_flags(const CLI::App& app, const options& o) {
  options_in(o.text, o);  // A text that ends too soon must not swallow a flag.
  std::ostringstream text;
  text << o.text << std::setprecision(17);
  if (o.eigenvalues) text << " count=" << *o.eigenvalues;
  if (o.shift) text << " shift=" << *o.shift;
  if (!o.solver.empty()) text << " method=" << o.solver;
  if (!o.precond.empty()) text << " preconditioner=" << o.precond;
  if (app.count("--tolerance") != 0) text << " tolerance=" << o.tolerance;
  if (app.count("--restart") != 0) text << " restart=" << o.restart;
  if (o.block_size != 0) text << " block_size=" << o.block_size;
  if (o.iteration_limit) text << " max_iterations=" << *o.iteration_limit;
  return text.str();
}

// An empty name is mostly a script's unset variable.
inline void check_names(const CLI::App& app, const options& o) {
  if (app.count("matrix") != 0 && o.matrix.empty()) refuse("the matrix's file name is empty");
  for (const auto& [flag, path] : {std::pair("--rhs", o.rhs),
                                   {"--guess", o.guess},
                                   {"--coordinates", o.coordinates},
                                   {"--gradient", o.gradient},
                                   {"--mass", o.mass},
                                   {"--output", o.output},
                                   {"--spy", o.spy},
                                   {"--plot", o.plot}}) {
    if (app.count(flag) != 0 && path.empty())
      refuse(std::string("the file name of ") + flag + " is empty");
  }
}

// Whether writing one would replace the other. Devices and pipes take any number of writers.
inline bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  if (a.empty() || b.empty()) return false;
  std::error_code absent;
  if (fs::exists(a, absent)) return fs::is_regular_file(a) && fs::equivalent(a, b, absent);
  return fs::weakly_canonical(fs::absolute(a), absent) ==
         fs::weakly_canonical(fs::absolute(b), absent);
}

inline void check_writable(const options& o, const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  const fs::path folder = fs::absolute(path).parent_path();
  if (fs::is_directory(path)) refuse("cannot write " + path + ": it is a folder");
  if (!fs::is_directory(folder))
    refuse("cannot write " + path + ": there is no folder " + folder.string());
  for (const std::string& input : o.inputs()) {
    if (is_same_file(path, input == "-" ? "/dev/stdin" : input))
      refuse("writing would overwrite the input " + path);
  }
  if (is_same_file(path, "/dev/stdout"))
    refuse("writing " + path + " would overwrite standard output");
  for (const char* extension : {".xz", ".bz2", ".zst", ".zip"}) {
    if (extension_of(path) == extension)
      refuse("cannot write " + path + ": only .gz is compressed");
  }
}

// Before the work, so that a slip costs no time.
inline void check(const options& o, const cluster& ranks) {
  if (!(o.tolerance > 0) || !std::isfinite(o.tolerance))
    refuse("--tolerance must be a positive number");
  const auto inputs = o.inputs();
  const auto piped = std::count(inputs.begin(), inputs.end(), "-");
  if (piped > 1) refuse("only one of the input files can be standard input");
  if (ranks.size > 1) {
    const cusp::method_kind solver = o.wanted.method;
    if (piped != 0) refuse("several ranks cannot share standard input; name a file");
    if (!o.spy.empty()) refuse("--spy needs the whole matrix; run it with one rank");
    if (o.eigenvalues) refuse("--eigenvalues works on one rank only");
    if (!o.coordinates.empty()) refuse("--coordinates works on one rank only");
    if (cusp::detail::row_of(solver).has(cusp::detail::trait::needs_whole_matrix))
      refuse(std::string("--solver ") + to_string(solver) + " runs on one rank only");
  }
  if (ranks.rank != 0) return;
  const std::string outputs[] = {o.output == "-" ? "" : o.output, o.spy, o.plot};
  for (std::size_t k = 0; k < std::size(outputs); ++k) {
    check_writable(o, outputs[k]);
    if (is_same_file(outputs[k], outputs[(k + 1) % std::size(outputs)])) {
      refuse("two of --output, --spy and --plot would both write " + outputs[k]);
    }
  }
}
