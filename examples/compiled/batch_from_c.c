/* A thousand systems of two unknowns that share a pattern. */
#include <cusp/c_api.h>

#include <stdio.h>

enum { count = 1000 };

static double values[count][4], b[count][2], x[count][2];
static cusp_batch_outcome outcomes[count];

int main(void) {
  const int32_t offsets[] = {0, 2, 4};
  const int32_t columns[] = {0, 1, 0, 1};
  for (int s = 0; s < count; ++s) {
    values[s][0] = values[s][3] = 4;
    values[s][1] = values[s][2] = (s + 1.0) / count;
    b[s][0] = b[s][1] = 1;
  }
  //! [batch]
  const cusp_arrays pattern = {
      .rows = 2, .columns = 2, .entries = 4, .row_indices = offsets, .column_indices = columns};
  cusp_batch* batch = NULL;
  if (cusp_batch_create(&batch, &pattern) != CUSP_OK ||
      cusp_batch_solve(batch, NULL, count, values, b, x, outcomes) != CUSP_OK) {
    fprintf(stderr, "%s\n", cusp_last_error());
    return 2;
  }
  int converged = 0;
  for (int s = 0; s < count; ++s) converged += outcomes[s].status == CUSP_CONVERGED;
  cusp_batch_destroy(batch);
  //! [batch]
  printf("%d of %d converged, and the last has x = %g %g\n", converged, count, x[count - 1][0],
         x[count - 1][1]);
  return converged == count ? 0 : 1;
}
