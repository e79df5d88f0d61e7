/* Solves the system of a Matrix Market file from C, on the GPU if there is one.
   cc solve_from_c.c $(pkg-config --cflags --libs libcusp) */
#include <cusp/c_api.h>

#include <stdio.h>
#include <stdlib.h>

static int solve(int64_t n, const int* row_offsets, const int* columns, const double* values,
                 const double* b, double* x) {
  //! [solve]
  cusp_solver* solver;
  cusp_report report;
  if (cusp_solver_create_csr_d(&solver, n, row_offsets, columns, values, "tolerance=1e-10") !=
      CUSP_OK)
    puts(cusp_last_error());
  cusp_solver_solve_d(solver, b, x, &report); /* report.converged, report.iterations */
  cusp_solver_destroy(solver);
  //! [solve]
  fputs(cusp_last_report_text(), stdout);
  printf("device         %s\n", report.device == CUSP_CPU ? "CPU" : "GPU");
  return report.converged;
}

int main(int argc, char** argv) {
  cusp_matrix* file;
  cusp_arrays A;
  if (cusp_matrix_read(&file, argc > 1 ? argv[1] : "A.mtx") != CUSP_OK ||
      cusp_matrix_describe(file, &A, NULL) != CUSP_OK) {
    puts(cusp_last_error());
    return 2;
  }
  double* const b = malloc(A.rows * sizeof *b);
  double* const x = calloc(A.rows, sizeof *x);
  for (int64_t i = 0; b != NULL && i < A.rows; ++i) b[i] = 1;
  const int converged = solve(A.rows, A.row_indices, A.column_indices, A.values, b, x);
  free(x);
  free(b);
  cusp_matrix_destroy(file);
  return !converged;
}
