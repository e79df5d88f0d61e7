// What passes between cusp-solve's C++ and CUDA halves. The library's types differ between the two,
// so these are plain.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

// By the names that the options take.
struct method {
  std::string solver, precond;
};

inline bool needs_adjoint(const std::string& solver) {
  return solver == "bicg" || solver == "lsqr";
}

struct settings {
  method how;
  double tolerance = 1e-8;
  std::size_t iteration_limit = 0, restart = 50, block_size = 1;
  bool corrects_coarsely = false;  // For a distributed system.
  std::function<void(std::size_t iteration, double relative_residual)> progress;
};

// A x = b in host memory, or this rank's rows of it. Complex values are pairs of doubles.
struct linear_system {
  std::size_t rows, columns, entries;
  bool is_complex, is_distributed;
  const int* row_offsets;
  const int* column_indices;
  const void* values;
  const void* b;
  void* x;
};

struct check_point {
  std::size_t iteration;
  double relative_residual;
};

struct outcome {
  method how;
  bool is_solved = false;
  std::string status;
  std::size_t iterations = 0;
  double relative_residual = 0;  // The true one.
  double setup_seconds = 0, solve_seconds = 0;
  std::vector<check_point> history;
};

struct gpu_search {
  std::string name;  // Empty if there is no usable GPU.
  std::string reason;
};

// The ranks of one machine take its GPUs in turn.
gpu_search find_gpu(int local_rank);
outcome solve_on_cpu(const linear_system& system, const settings& wanted);
outcome solve_on_gpu(const linear_system& system, const settings& wanted);
