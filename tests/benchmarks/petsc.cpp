// Times the plug-in against PETSc's own multigrid and hypre's, on 3-D Poisson and elasticity. The
// time is that of set-up and solve to a true residual of 1e-8, from matrices in host memory.
// usage: petsc-bench -dll_append PLUGIN [-unknowns 1000000] [-only TEXT_IN_THE_LABELS]
#include <cmath>

#include "../petsc/problems.h"

namespace {

void compare(const char* name, const cube_system& system, const std::string& for_hypre) {
  const std::string cg = "-ksp_type cg -ksp_norm_type unpreconditioned ";
  const std::array<std::array<std::string, 2>, 5> choices{{
      {"-ksp_type cusp", "-ksp_type cusp"},
      {"-pc_type cusp", cg + "-pc_type cusp"},
      {"-pc_type gamg", cg + "-pc_type gamg"},
      {"-pc_type hypre", cg + "-pc_type hypre"},
      {"hypre, tuned", cg + "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS " +
                           "-pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4 " +
                           "-pc_hypre_boomeramg_agg_nl 1 " + for_hypre},
  }};
  std::array<char, 64> only{};
  check(PetscOptionsGetString(nullptr, nullptr, "-only", only.data(), only.size(), nullptr));
  for (const auto& [label, options] : choices) {
    if (label.find(only.data()) == std::string::npos) continue;
    double least = HUGE_VAL;
    PetscInt iterations = 0;
    // The first run also waits for the system to hand over fresh memory.
    for (int run = 0; run < 3 && (run == 0 || least < 40); ++run) {
      const ksp_from_options solver(system.A,
                                    options + " -ksp_rtol 1e-8 -ksp_error_if_not_converged");
      const double start = MPI_Wtime();
      solver.solve(system);
      least = std::fmin(least, MPI_Wtime() - start);
      iterations = solver.iterations();
    }
    check(PetscPrintf(PETSC_COMM_WORLD, "%-11s %-15s %7.2f s %4d iterations, error %.1e\n", name,
                      label.c_str(), least, static_cast<int>(iterations), system.error()));
  }
}

void compare_all() {
  PetscReal unknowns = 1e6;
  check(PetscOptionsGetReal(nullptr, nullptr, "-unknowns", &unknowns, nullptr));
  {
    cube_system poisson(std::lround(std::cbrt(unknowns)), 1);
    poisson.assemble_poisson();
    compare("Poisson", poisson, "-pc_hypre_boomeramg_strong_threshold 0.25");
  }
  cube_system body(std::lround(std::ceil(std::cbrt(unknowns / 3))), 3);
  body.assemble_elasticity();
  body.attach_rigid_body_modes();
  compare("elasticity", body, "-pc_hypre_boomeramg_strong_threshold 0.5");
}

}  // namespace

int main(int argc, char** argv) try {
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  compare_all();
  return PetscFinalize();
} catch (const std::exception&) {
  return 1;  // PETSc has said why.
}
