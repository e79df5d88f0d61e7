// cusp-solve's CPU half.
#include "solve.h"

outcome solve_on_cpu(const linear_system& system, const settings& wanted) {
  return solve_in<cusp::host_memory>(system, wanted);
}
