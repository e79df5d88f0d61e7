// The speed and peak memory of reading a Matrix Market file of about 500 MB.
#include <cusp/io/matrix_market.h>

#include <malloc.h>

#include "../support/files.h"
#include "matrices.h"

namespace bench {
namespace {

using host_matrix = cusp::csr_matrix<int, double, cusp::host_memory>;

double process_bytes(const std::string& field) {
  const std::string status = contents_of("/proc/self/status");
  return 1024 * std::stod(status.substr(status.find(field) + field.size()));
}

// Each read starts from a trimmed heap, so it pays for fresh pages as a first read does.
void time_read(const std::string& name, const std::string& path, const host_matrix& expected,
               results& out) {
  std::vector<double> seconds;
  double peak = 0;
  for (int run = 0; run < 3; ++run) {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
    const double before = process_bytes("VmRSS:");
    host_matrix A;
    const stopwatch clock;
    cusp::io::read_matrix_market_file(A, path);
    seconds.push_back(clock.seconds());
    peak = std::max(peak, process_bytes("VmHWM:") - before);
    const bool is_same = A.row_offsets == expected.row_offsets &&
                         A.column_indices == expected.column_indices && A.values == expected.values;
    require_close(name, is_same ? 0 : 1, 0);
  }
  out.add_figure(name + ", MB/s",
                 static_cast<double>(std::filesystem::file_size(path)) / 1e6 / median(seconds));
  out.add_figure(name + ", peak memory over the matrix",
                 peak / static_cast<double>(12 * expected.num_entries + 4 * expected.num_rows));
}

}  // namespace

void reading(const options& o, results& out) {
  options smaller = o;
  smaller.size *= 0.27;
  const host_matrix A = make_matrix("varcoef27", smaller);
  const scratch_folder folder;
  const std::string path = folder / "A.mtx";
  cusp::coo_matrix<int, double, cusp::host_memory> entries = A;
  const auto measure = [&](const std::string& order) {
    cusp::io::write_matrix_market_file(entries, path);
    out.add_figure("file " + order + ", MB",
                   static_cast<double>(std::filesystem::file_size(path)) / 1e6);
#ifdef _OPENMP
    const int threads = omp_get_max_threads();
    time_read("read " + order + ", " + std::to_string(threads) + " threads", path, A, out);
    omp_set_num_threads(1);
#endif
    time_read("read " + order + ", 1 thread", path, A, out);
#ifdef _OPENMP
    omp_set_num_threads(threads);
#endif
  };
  // Collections list their entries by column. A is symmetric, so this is the same matrix.
  entries.row_indices.swap(entries.column_indices);
  measure("by columns");
  std::mt19937_64 random(o.seed);
  std::shuffle(entries.values.begin(), entries.values.end(), std::mt19937_64(random));
  std::shuffle(entries.row_indices.begin(), entries.row_indices.end(), std::mt19937_64(random));
  std::shuffle(entries.column_indices.begin(), entries.column_indices.end(), random);
  measure("shuffled");
}

}  // namespace bench
