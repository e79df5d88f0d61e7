// The memory that a factorisation may take.
#pragma once

#include <cusp/detail/backend/context.h>
#include <cusp/direct_solver/options.h>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <string>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The least limit of the process's control groups and their parents, which is how a container or a
// batch system limits memory. A line of `groups` is NUMBER:CONTROLLERS:PATH.
inline double control_group_memory(const std::string& groups = "/proc/self/cgroup",
                                   const std::string& root = "/sys/fs/cgroup") {
  double least = HUGE_VAL;
  std::ifstream lines(groups);
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* const file = controllers.empty() ? "/memory.max" : "/memory.limit_in_bytes";
    for (std::size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      double bytes = 0;
      if (std::ifstream(root + "/" + controllers + path + file) >> bytes)
        least = std::min(least, bytes);
    }
  }
  return least;
}

inline double memory_limit_of(const cpu_context&, const direct_options& options) {
  // Reading the files would take longer than a small factorisation.
  static const double there = std::min(
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
      control_group_memory());
  return options.memory_limit != 0 ? options.memory_limit : there / 2;
}

#if CUSP_HAS_KERNELS
// What the scratch pool holds and does not use is free too.
inline double memory_limit_of(const cuda_context&, const direct_options& options) {
  if (options.memory_limit != 0) return options.memory_limit;
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "measuring the GPU's memory");
  return static_cast<double>(free + pool_size() - pool_size(cudaMemPoolAttrUsedMemCurrent));
}
#endif

inline void require_affordable(const char* function, double needed, double limit,
                               const char* unit) {
  if (needed <= limit) return;
  fail<runtime_exception>(function, std::setprecision(2), "the factors would take about ", needed,
                          unit, ", but the limit is ", limit);
}

CUSP_NAMESPACE_END
