// What passes between cusp-solve's C++ and CUDA halves. The library's arrays differ between the
// two, so these are plain.
#pragma once

#include <cusp/solver/report.h>

struct method {
  cusp::method_kind solver;
  cusp::preconditioner_kind precond;
};

// How several ranks are to solve, which cusp::solver cannot choose.
struct ranks_plan {
  std::vector<method> methods;  // To be tried in turn. There are none for one rank.
  std::string reason;
  bool corrects_coarsely = false;
};

// A x = b in host memory, or this rank's rows of it. Complex values are pairs of doubles, and dense
// arrays are stored by columns.
struct linear_system {
  std::size_t rows, columns, entries, right_hand_sides;
  bool is_complex;
  const int* row_offsets;
  const int* column_indices;
  const void* values;
  const void* b;
  void* x;
  std::size_t nodes, dimensions;
  const double* coordinates;
  ranks_plan plan;
};

struct gpu_search {
  std::string name;  // Empty if there is no usable GPU.
  std::string reason;
};

// The ranks of one machine take its GPUs in turn.
gpu_search find_gpu(int local_rank);
cusp::solver_report solve_on_cpu(const linear_system& system, const cusp::solver_options& options);
cusp::solver_report solve_on_gpu(const linear_system& system, const cusp::solver_options& options);
