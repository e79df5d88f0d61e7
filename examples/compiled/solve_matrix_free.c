/* Solves -u'' = 1 from C with an operator in place of a matrix.
   cc solve_matrix_free.c $(pkg-config --cflags --libs libcusp) */
#include <cusp/c_api.h>

#include <stdio.h>

enum { n = 99 };

static int second_difference(void* data, const void* from, void* to) {
  const double h = *(const double*)data;
  const double* const x = from;
  double* const y = to;
  for (int i = 0; i < n; ++i)
    y[i] = (2 * x[i] - (i == 0 ? 0 : x[i - 1]) - (i == n - 1 ? 0 : x[i + 1])) / (h * h);
  return 0;
}

int main(void) {
  double h = 1.0 / (n + 1), b[n], x[n] = {0};
  for (int i = 0; i < n; ++i) b[i] = 1;
  cusp_solver* solver;
  cusp_report report;
  //! [system]
  cusp_system system = {0};
  system.rows = system.columns = n;
  system.matrix_free.apply = second_difference;
  system.matrix_free.data = &h;
  if (cusp_solver_create_for_system(&solver, &system, NULL) != CUSP_OK) puts(cusp_last_error());
  cusp_solver_solve_with(solver, "tolerance=1e-10", NULL, NULL, 1, b, x, &report);
  //! [system]
  cusp_solver_destroy(solver);
  fputs(cusp_last_report_text(), stdout);
  printf("u(1/2)         %g\n", x[n / 2]);
  printf("device         %s\n", report.device == CUSP_CPU ? "CPU" : "GPU");
  return !report.converged;
}
