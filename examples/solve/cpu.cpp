// cusp-solve's CPU half.
#include "solve.h"

cusp::solver_report solve_on_cpu(const linear_system& system, const cusp::solver_options& options) {
  return solve_in<cusp::host_memory>(system, options);
}
