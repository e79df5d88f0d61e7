// Hands the benchmark's matrices to exported.py.
#include "problems.h"

// It calls `take` with the matrix's CSR arrays.
extern "C" void with_matrix(const char* kind, double size,
                            void (*take)(int rows, int columns, const int* offsets,
                                         const int* indices, const double* values)) {
  bench::options wanted;
  wanted.size = size;
  const bench::matrix A = bench::amg_problem<cusp::device_memory>(kind, wanted).A;
  take(static_cast<int>(A.num_rows), static_cast<int>(A.num_cols), bench::raw(A.row_offsets),
       bench::raw(A.column_indices), bench::raw(A.values));
}
