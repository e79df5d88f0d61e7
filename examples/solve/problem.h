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

struct settings {
  method how;
  double tolerance = 1e-8;
  std::size_t iteration_limit = 0, restart = 50, block_size = 1;
  std::function<void(std::size_t iteration, double relative_residual)> progress;
};

// A x = b in host memory. Complex values are pairs of doubles.
struct linear_system {
  std::size_t rows, columns, entries;
  bool is_complex;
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

gpu_search find_gpu();
outcome solve_on_cpu(const linear_system& system, const settings& wanted);
outcome solve_on_gpu(const linear_system& system, const settings& wanted);
