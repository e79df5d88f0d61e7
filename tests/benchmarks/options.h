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
};

std::string gpu_name();  // Empty if there is none.
void gpu_products(const options& o, results& out);
void gpu_formats(const options& o, results& out);
void gpu_blas(const options& o, results& out);
void gpu_cg(const options& o, results& out);
void host_against_eigen(const options& o, results& out);
void reading(const options& o, results& out);

}  // namespace bench
