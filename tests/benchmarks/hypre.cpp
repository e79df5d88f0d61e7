// hypre-bench [SIZE]: amg against hypre's BoomerAMG on one CPU core, for set-up plus solve.
#include <cusp/precond/amg.h>

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include <numeric>

#include "compare.h"
#include "problems.h"

namespace bench {
namespace {

using host_problem = amg_problem<cusp::host_memory>;
using host_vector = cusp::array1d<double, cusp::host_memory>;

// A problem in hypre's own objects, which are made outside the time.
class hypre_problem {
 public:
  explicit hypre_problem(const host_problem& given)
      : rows_(given.A.num_rows), is_symmetric_(given.is_symmetric) {
    const auto count = static_cast<int>(rows_.size());
    std::iota(rows_.begin(), rows_.end(), 0);
    std::vector<int> lengths(count);
    for (int i = 0; i < count; ++i)
      lengths[i] = given.A.row_offsets[i + 1] - given.A.row_offsets[i];
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, 0, count - 1, 0, count - 1, &A_);
    HYPRE_IJMatrixSetObjectType(A_, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(A_, lengths.data());
    HYPRE_IJMatrixInitialize(A_);
    HYPRE_IJMatrixSetValues(A_, count, lengths.data(), rows_.data(), given.A.column_indices.data(),
                            given.A.values.data());
    HYPRE_IJMatrixAssemble(A_);
    for (HYPRE_IJVector* vector : {&b_, &x_}) {
      HYPRE_IJVectorCreate(MPI_COMM_WORLD, 0, count - 1, vector);
      HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
      HYPRE_IJVectorInitialize(*vector);
      HYPRE_IJVectorSetValues(*vector, count, rows_.data(), given.b.data());
      HYPRE_IJVectorAssemble(*vector);
    }
  }
  hypre_problem(const hypre_problem&) = delete;
  hypre_problem& operator=(const hypre_problem&) = delete;
  ~hypre_problem() {
    HYPRE_IJMatrixDestroy(A_);
    HYPRE_IJVectorDestroy(b_);
    HYPRE_IJVectorDestroy(x_);
  }

  // BoomerAMG has its defaults but for these two.
  void solve(double strength, int block_size, host_vector& solution) {
    const auto A = object<HYPRE_ParCSRMatrix>(HYPRE_IJMatrixGetObject, A_);
    const auto b = object<HYPRE_ParVector>(HYPRE_IJVectorGetObject, b_);
    const auto x = object<HYPRE_ParVector>(HYPRE_IJVectorGetObject, x_);
    HYPRE_ParVectorSetConstantValues(x, 0);
    HYPRE_Solver multigrid = nullptr;
    HYPRE_BoomerAMGCreate(&multigrid);
    HYPRE_BoomerAMGSetMaxIter(multigrid, 1);
    HYPRE_BoomerAMGSetTol(multigrid, 0);
    HYPRE_BoomerAMGSetStrongThreshold(multigrid, strength);
    HYPRE_BoomerAMGSetNumFunctions(multigrid, block_size);
    HYPRE_Solver solver = nullptr;
    const auto pick = [&](auto of_cg, auto of_bicgstab) {
      return is_symmetric_ ? of_cg : of_bicgstab;
    };
    pick(HYPRE_ParCSRPCGCreate, HYPRE_ParCSRBiCGSTABCreate)(MPI_COMM_WORLD, &solver);
    if (is_symmetric_) HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
    pick(HYPRE_ParCSRPCGSetTol, HYPRE_ParCSRBiCGSTABSetTol)(solver, 1e-8);
    pick(HYPRE_ParCSRPCGSetMaxIter, HYPRE_ParCSRBiCGSTABSetMaxIter)(solver, 1000);
    pick(HYPRE_ParCSRPCGSetPrecond, HYPRE_ParCSRBiCGSTABSetPrecond)(
        solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, multigrid);
    pick(HYPRE_ParCSRPCGSetup, HYPRE_ParCSRBiCGSTABSetup)(solver, A, b, x);
    pick(HYPRE_ParCSRPCGSolve, HYPRE_ParCSRBiCGSTABSolve)(solver, A, b, x);
    pick(HYPRE_ParCSRPCGDestroy, HYPRE_ParCSRBiCGSTABDestroy)(solver);
    HYPRE_BoomerAMGDestroy(multigrid);
    HYPRE_IJVectorGetValues(x_, static_cast<int>(rows_.size()), rows_.data(), solution.data());
  }

 private:
  template <class Object, class Get, class Handle>
  static Object object(Get get, Handle handle) {
    void* found = nullptr;
    get(handle, &found);
    return static_cast<Object>(found);
  }

  std::vector<int> rows_;
  bool is_symmetric_;
  HYPRE_IJMatrix A_ = nullptr;
  HYPRE_IJVector b_ = nullptr, x_ = nullptr;
};

// The faster of two runs. hypre does not test the true residual, so that may be a little larger.
template <class Solve>
double checked_ms(const std::string& kind, const host_problem& given, Solve solve) {
  host_vector x(given.b.size()), product(x.size());
  double least = HUGE_VAL;
  for (int run = 0; run < 2; ++run) {
    const stopwatch clock;
    solve(x);
    least = std::min(least, 1e3 * clock.seconds());
  }
  cusp::multiply(given.A, x, product);
  require_same(kind, product, given.b, 1e-6);
  return least;
}

void run(const options& o) {
  table both{"Host AMG, set-up and solve", "BoomerAMG"};
  for (const std::string kind : problem_kinds) {
    const host_problem given(kind, o);
    hypre_problem theirs(given);
    timing time{HUGE_VAL, checked_ms(kind, given, [&](host_vector& x) {
                  given.solve(given.set_up<cusp::precond::amg<int, double, cusp::host_memory>>(),
                              x);
                })};
    // Its manual advises the first in two dimensions, and the second in three.
    for (const double strength : {0.25, 0.5}) {
      time.baseline_ms =
          std::min(time.baseline_ms, checked_ms(kind, given, [&](host_vector& x) {
                     theirs.solve(strength, kind.rfind("elasticity", 0) == 0 ? 3 : 1, x);
                   }));
    }
    both.rows.push_back({kind, time, 0});
  }
  results().add(both);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(nullptr, nullptr);
  HYPRE_Init();
  int status = 0;
  try {
    bench::options o;
    o.size = argc > 1 ? std::stod(argv[1]) : 0.1;
    if (!(o.size >= 0.001) || o.size > 16)
      throw std::invalid_argument("the size must be from 0.001 to 16");
    bench::run(o);
  } catch (const std::exception& error) {
    std::cerr << "hypre-bench: " << error.what() << "\n";
    status = 1;
  }
  HYPRE_Finalize();
  MPI_Finalize();
  return status;
}
