// cusp-bench: times the library against cuSPARSE, cuBLAS and Eigen, and checks every timed result.
#include "options.h"

#include <CLI/CLI.hpp>

#include <fstream>
#include <iostream>

namespace {

struct section {
  std::string name;
  bool needs_gpu, takes_files;
  void (*run)(const bench::options&, bench::results&);
};

int run(int argc, char** argv) {
  const section sections[] = {
#ifdef CUSP_BENCH_HAS_CUDA
      {"spmv", true, true, bench::gpu_products},
      {"optimized", true, true, bench::gpu_optimized},
      {"spgemm", true, true, bench::gpu_spgemm},
      {"spmm", true, true, bench::gpu_spmm},
      {"bsr", true, false, bench::gpu_blocks},
      {"formats", true, false, bench::gpu_formats},
      {"blas", true, false, bench::gpu_blas},
      {"cg", true, false, bench::gpu_cg},
      {"solvers", true, false, bench::gpu_solvers},
      {"amg", true, false, bench::gpu_amg},
      {"choice", true, false, bench::gpu_choice},
#endif
      {"host", false, true, bench::host_against_eigen},
      {"read", false, false, bench::reading}};
  std::vector<std::string> names, words;
  for (const section& s : sections) names.push_back(s.name);

  bench::options o;
  std::string json;
  CLI::App app("Times cusp against cuSPARSE, cuBLAS and Eigen.", "cusp-bench");
  app.add_option("what", words,
                 "Sections to run, by default all, and real Matrix Market files to time in place "
                 "of the built-in matrices")
      ->check(CLI::IsMember(names) | CLI::ExistingFile);
  app.add_option("--size", o.size, "A factor on the problems' sizes")
      ->check(CLI::Range(0.001, 16.0));
  app.add_option("--seed", o.seed, "The seed of the matrices");
  app.add_option("--matrices", o.matrices, "A folder of real matrices with a catalog.tsv")
      ->check(CLI::ExistingDirectory);
  app.add_option("--json", json, "A file for the figures");
  CLI11_PARSE(app, argc, argv);
  std::vector<std::string> wanted;
  for (const std::string& word : words) {
    (std::count(names.begin(), names.end(), word) != 0 ? wanted : o.files).push_back(word);
  }

#ifdef CUSP_BENCH_HAS_CUDA
  const std::string gpu = bench::gpu_name();
#else
  const std::string gpu;
#endif
  std::cout << "GPU: " << (gpu.empty() ? "none, so its sections are skipped" : gpu) << std::endl;
  bench::results results;
  for (const section& s : sections) {
    const bool is_wanted = wanted.empty() ? o.files.empty() || s.takes_files
                                          : std::count(wanted.begin(), wanted.end(), s.name) != 0;
    if (is_wanted && !o.files.empty() && !s.takes_files)
      throw std::runtime_error("the section " + s.name + " takes no files");
    if (is_wanted && !(s.needs_gpu && gpu.empty())) s.run(o, results);
  }
  if (json.empty()) return 0;
  std::ofstream file(json);
  results.write_json(file, gpu);
  if (!file.flush()) throw std::runtime_error("cannot write " + json);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "cusp-bench: " << error.what() << "\n";
    return 1;
  }
}
