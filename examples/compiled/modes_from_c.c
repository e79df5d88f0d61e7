/* The three lowest eigenvalues of the symmetric matrix in a Matrix Market file. */
#include <cusp/c_api.h>

#include <stdio.h>

int main(int argc, char** argv) {
  cusp_matrix* K = NULL;
  if (argc != 2 || cusp_matrix_read(&K, argv[1]) != CUSP_OK) {
    fprintf(stderr, "%s\n", argc != 2 ? "usage: modes_from_c FILE.mtx" : cusp_last_error());
    return 2;
  }
  //! [modes]
  cusp_spectrum* modes = NULL;
  cusp_eigen_report report;
  if (cusp_eigen_hermitian(&modes, K, NULL, "count=3") != CUSP_OK ||
      cusp_spectrum_describe(modes, &report) != CUSP_OK) {
    fprintf(stderr, "%s\n", cusp_last_error());
    return 2;
  }
  printf("%s", report.text);
  for (int j = 0; j < report.count; ++j) printf("%g\n", report.values[j]);
  cusp_spectrum_destroy(modes);
  //! [modes]
  cusp_matrix_destroy(K);
  return report.converged ? 0 : 1;
}
