// The benchmark's settings and sections.
#pragma once

#include <cstdint>
#include <string>

#include "table.h"

namespace bench {

struct options {
  double size = 1;
  std::uint64_t seed = 1;
  std::string matrices;
  std::vector<std::string> files;  // If there are any, they take the place of the kinds.
};

std::string gpu_name();  // Empty if there is none.
void gpu_products(const options& o, results& out);
void gpu_optimized(const options& o, results& out);
void gpu_spgemm(const options& o, results& out);
void gpu_spmm(const options& o, results& out);
void gpu_blocks(const options& o, results& out);
void gpu_formats(const options& o, results& out);
void gpu_blas(const options& o, results& out);
void gpu_cg(const options& o, results& out);
void gpu_solvers(const options& o, results& out);
void gpu_amg(const options& o, results& out);
void gpu_choice(const options& o, results& out);
void host_against_eigen(const options& o, results& out);
void reading(const options& o, results& out);

}  // namespace bench
