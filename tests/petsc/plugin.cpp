// Tests the plug-in from a program that reaches it by options alone. Run it with -dll_append.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <vector>

#include "problems.h"

namespace {

const std::string whole = "-ksp_type cusp -ksp_rtol 1e-10 ",
                  inside = "-pc_type cusp -ksp_rtol 1e-10 ";

int ranks() {
  int count = 0;
  MPI_Comm_size(PETSC_COMM_WORLD, &count);
  return count;
}

// What -ksp_view prints, on the first rank.
bool view_has(const ksp_from_options& solver, const std::string& words) {
  FILE* const file = std::tmpfile();
  PetscViewer viewer = nullptr;
  check(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  check(KSPView(solver.ksp, viewer));
  check(PetscViewerDestroy(&viewer));
  std::string text(10000, ' ');
  std::fseek(file, 0, SEEK_SET);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  std::fclose(file);
  int has = text.find(words) != std::string::npos ? 1 : 0;
  MPI_Bcast(&has, 1, MPI_INT, 0, PETSC_COMM_WORLD);
  return has != 0;
}

}  // namespace

TEST_CASE("both types solve, follow new values, and solve with the transpose") {
  for (const std::string& options : {whole + "-pc_type lu", inside + "-ksp_type gmres"}) {
    CAPTURE(options);
    cube_system system(18, 1);
    system.assemble_poisson(2);
    const ksp_from_options solver(system.A, options);
    CHECK((solver.solve(system) == KSP_CONVERGED_RTOL && system.error() < 1e-8));
    system.assemble_poisson(7);
    CHECK((solver.solve(system) > 0 && system.error() < 1e-8));
    check(MatMultTranspose(system.A, system.known, system.b));
    CHECK((solver.solve(system, true) > 0 && system.error() < 1e-8));
    check(MatSetOption(system.A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    check(MatSetValue(system.A, system.first, 777, -0.5, ADD_VALUES));
    system.assemble_poisson();
    CHECK((solver.solve(system) > 0 && system.error() < 1e-8));
  }
}

TEST_CASE("the rigid-body modes or the coordinates reach multigrid, from AIJ and BAIJ") {
  for (const MatType type : {MATAIJ, MATBAIJ}) {
    for (const std::string& options :
         {whole + "-cusp_options preconditioner=amg", inside + "-ksp_type cg"}) {
      cube_system system(14, 3, type);
      system.assemble_elasticity();
      const ksp_from_options plain(system.A, options), with_points(system.A, options);
      CHECK(plain.solve(system) > 0);

      Vec points = system.coordinates();
      PetscScalar* values = nullptr;
      PC pc = nullptr;
      check(VecGetArray(points, &values));
      std::vector<PetscReal> reals(3 * (system.last - system.first));
      for (std::size_t k = 0; k < reals.size(); ++k) reals[k] = PetscRealPart(values[k]);
      check(VecRestoreArray(points, &values));
      check(VecDestroy(&points));
      check(KSPGetPC(with_points.ksp, &pc));
      check(PCSetCoordinates(pc, 3, system.last - system.first, reals.data()));
      CHECK((with_points.solve(system) > 0 && system.error() < 1e-7));
      CHECK(with_points.iterations() < plain.iterations());

      system.attach_rigid_body_modes();
      const ksp_from_options with_modes(system.A, options);
      CHECK((with_modes.solve(system) > 0 && system.error() < 1e-7));
      CHECK(with_modes.iterations() < plain.iterations());
    }
  }
}

TEST_CASE("a b outside the range is a failure, unless the null space is attached") {
  cube_system system(12, 1);
  PetscScalar sum = 0;
  check(VecSum(system.known, &sum));
  check(VecShift(system.known, -sum / PetscReal(12 * 12 * 12)));
  system.assemble_poisson(0, true);
  check(VecShift(system.b, 0.1));
  CHECK(ksp_from_options(system.A, whole).solve(system) == KSP_DIVERGED_BREAKDOWN);
  CHECK(ksp_from_options(system.A, inside + "-ksp_type preonly").solve(system) < 0);
  MatNullSpace constants = nullptr;
  check(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, &constants));
  check(MatSetNullSpace(system.A, constants));
  check(MatSetTransposeNullSpace(system.A, constants));
  check(MatNullSpaceDestroy(&constants));
  for (const std::string& options : {whole, inside + "-ksp_type cg"})
    CHECK((ksp_from_options(system.A, options).solve(system) > 0 && system.error() < 1e-8));
}

TEST_CASE("with no Krylov method around it, the preconditioner solves as factors do") {
  cube_system system(16, 1);
  system.assemble_poisson(1);
  CHECK(ksp_from_options(system.A, "-ksp_type preonly -pc_type cusp").solve(system) > 0);
  CHECK(system.error() < 1e-13);
  const std::string one_cycle = "-ksp_type preonly -pc_type cusp -cusp_options preconditioner=amg";
  CHECK(ksp_from_options(system.A, one_cycle).solve(system) > 0);
  CHECK((system.error() > 1e-4 && system.error() < 1));
}

TEST_CASE("the solver follows the tolerances and the limit, and shows its work") {
  cube_system system(16, 1);
  system.assemble_poisson();
  const std::string slow = "-ksp_type cusp -cusp_options method=cg,preconditioner=jacobi ";
  const ksp_from_options limited(system.A, slow + "-ksp_max_it 3");
  CHECK((limited.solve(system) == KSP_DIVERGED_ITS && limited.iterations() == 3));
  CHECK(ksp_from_options(system.A, slow + "-ksp_atol 1").solve(system) == KSP_CONVERGED_ATOL);
  CHECK(ksp_from_options(system.A, slow + "-ksp_rtol 1e-30").solve(system) > 0);
  CHECK(system.error() < 1e-13);

  const ksp_from_options watched(system.A, slow + "-ksp_rtol 1e-8");
  std::vector<double> ratios;
  const auto monitor = [](KSP ksp, PetscInt, PetscReal shown, void* data) {
    Vec residual = nullptr;
    PetscReal norm = 0;
    PetscCall(KSPBuildResidual(ksp, nullptr, nullptr, &residual));
    PetscCall(VecNorm(residual, NORM_2, &norm));
    static_cast<std::vector<double>*>(data)->push_back(shown / norm);
    return VecDestroy(&residual);
  };
  check(KSPMonitorSet(watched.ksp, monitor, &ratios, nullptr));
  CHECK(watched.solve(system) == KSP_CONVERGED_RTOL);
  CHECK(static_cast<PetscInt>(ratios.size()) == watched.iterations() + 1);
  for (const double ratio : ratios) CHECK(ratio == doctest::Approx(1).epsilon(1e-3));
  CHECK(view_has(watched, "Jacobi"));

  const ksp_from_options again(system.A, "-ksp_type cusp -ksp_initial_guess_nonzero -ksp_atol 1e3");
  CHECK((again.solve(system) > 0 && system.error() < 1e-6));
}

TEST_CASE("an operator with no entries is preconditioned from the second matrix") {
  cube_system system(16, 1);
  system.assemble_poisson();
  Mat shell = nullptr;
  check(MatCreateTranspose(system.A, &shell));
  CHECK((ksp_from_options(shell, inside, system.A).solve(system) > 0 && system.error() < 1e-8));
  const ksp_from_options solver(shell, whole, system.A);
  check(MatDestroy(&shell));
  if (ranks() == 1) CHECK((solver.solve(system) > 0 && system.error() < 1e-8));
}

TEST_CASE("a wrong option is an error of PETSc's") {
  cube_system system(4, 1);
  system.assemble_poisson();
  check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  for (const std::string& options : {whole, inside}) {
    const ksp_from_options solver(system.A, options + "-cusp_options methd=cg");
    CHECK(KSPSolve(solver.ksp, system.b, system.x) == PETSC_ERR_ARG_WRONG);
    // The failed call has left PETSc's locks in place.
    check(VecLockReadPop(system.b));
  }
  check(PetscPopErrorHandler());
}

int main(int argc, char** argv) {
  if (PetscInitialize(&argc, &argv, nullptr, nullptr) != 0) return 1;
  const int status = doctest::Context(argc, argv).run();
  return PetscFinalize() != 0 ? 1 : status;
}
