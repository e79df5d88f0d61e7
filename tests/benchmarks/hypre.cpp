// hypre-bench [SIZE [KIND...]]: multigrid against hypre's BoomerAMG, for set-up plus solve, on the
// ranks that mpirun started, with one CPU core each.
#include <cusp/distributed/amg.h>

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

using vector = cusp::distributed::array1d<double, cusp::host_memory>;

// This rank's rows of a problem. Shares are of whole nodes, and about equal.
struct own_problem {
  cusp::distributed::csr_matrix<int, double, cusp::host_memory> A;
  vector b;
  cusp::array2d<double, cusp::host_memory> modes;
  bool is_symmetric;

  explicit own_problem(const host_problem& whole) : is_symmetric(whole.is_symmetric) {
    const cusp::detail::mpi_ranks ranks(MPI_COMM_WORLD);
    const auto start = [&](std::size_t rank) {
      return rank == static_cast<std::size_t>(ranks.count())
                 ? whole.A.num_rows
                 : whole.A.num_rows / 3 * rank / ranks.count() * 3;
    };
    const std::size_t first = start(ranks.rank());
    const std::size_t count = start(ranks.rank() + 1) - first;
    cusp::array1d<int, cusp::host_memory> offsets = whole.A.row_offsets.subarray(first, count + 1);
    const int before = offsets[0];
    for (int& offset : offsets) offset -= before;
    A = {MPI_COMM_WORLD,
         cusp::make_csr_matrix_view(count, whole.A.num_cols, offsets[count], offsets,
                                    whole.A.column_indices.subarray(before, offsets[count]),
                                    whole.A.values.subarray(before, offsets[count]))};
    b = {A.layout(), host_vector(whole.b.subarray(first, count))};
    const std::size_t width = whole.modes.num_cols;
    modes.resize(count, width);
    modes.values = whole.modes.values.subarray(first * width, count * width);
  }

  // From zero to a residual of 1e-8. It returns the iterations.
  std::size_t solve(vector& x) const {
    const cusp::distributed::amg<int, double, cusp::host_memory> M(A, modes);
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, host_problem::most_iterations, 1e-8);
    is_symmetric ? cusp::krylov::cg(A, x, b, monitor, M)
                 : cusp::krylov::bicgstab(A, x, b, monitor, M);
    return monitor.iteration_count();
  }
};

// A problem in hypre's own objects, which are made outside the time.
class hypre_problem {
 public:
  explicit hypre_problem(const own_problem& given)
      : rows_(given.b.local.size()), is_symmetric_(given.is_symmetric) {
    const auto own = given.A.own_rows<int>();
    const auto count = static_cast<int>(rows_.size());
    const auto first = static_cast<int>(given.A.layout().first());
    const int last = first + count - 1;
    std::iota(rows_.begin(), rows_.end(), first);
    std::vector<int> lengths(count);
    for (int i = 0; i < count; ++i) lengths[i] = own.row_offsets[i + 1] - own.row_offsets[i];
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &A_);
    HYPRE_IJMatrixSetObjectType(A_, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(A_, lengths.data());
    HYPRE_IJMatrixInitialize(A_);
    HYPRE_IJMatrixSetValues(A_, count, lengths.data(), rows_.data(), own.column_indices.data(),
                            own.values.data());
    HYPRE_IJMatrixAssemble(A_);
    for (HYPRE_IJVector* made : {&b_, &x_}) {
      HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, made);
      HYPRE_IJVectorSetObjectType(*made, HYPRE_PARCSR);
      HYPRE_IJVectorInitialize(*made);
      HYPRE_IJVectorSetValues(*made, count, rows_.data(), given.b.local.data());
      HYPRE_IJVectorAssemble(*made);
    }
  }
  hypre_problem(const hypre_problem&) = delete;
  hypre_problem& operator=(const hypre_problem&) = delete;
  ~hypre_problem() {
    HYPRE_IJMatrixDestroy(A_);
    HYPRE_IJVectorDestroy(b_);
    HYPRE_IJVectorDestroy(x_);
  }

  // BoomerAMG has its defaults but for these two. It returns the iterations.
  std::size_t solve(double strength, int block_size, vector& solution) {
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
    int iterations = 0;
    pick(HYPRE_ParCSRPCGGetNumIterations, HYPRE_ParCSRBiCGSTABGetNumIterations)(solver,
                                                                                &iterations);
    pick(HYPRE_ParCSRPCGDestroy, HYPRE_ParCSRBiCGSTABDestroy)(solver);
    HYPRE_BoomerAMGDestroy(multigrid);
    HYPRE_IJVectorGetValues(x_, static_cast<int>(rows_.size()), rows_.data(),
                            solution.local.data());
    return iterations;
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

struct outcome {
  double milliseconds = HUGE_VAL;
  std::size_t iterations = 0;

  bool operator<(const outcome& other) const { return milliseconds < other.milliseconds; }
};

// The faster of two runs. hypre does not test the true residual, so that may be a little larger.
template <class Solve>
outcome checked(const std::string& kind, const own_problem& given, Solve solve) {
  vector x(given.b.layout()), residual(x.layout());
  outcome best;
  for (int run = 0; run < 2; ++run) {
    MPI_Barrier(MPI_COMM_WORLD);
    const stopwatch clock;
    const std::size_t iterations = solve(x);
    MPI_Barrier(MPI_COMM_WORLD);
    best = std::min(best, outcome{1e3 * clock.seconds(), iterations});
  }
  cusp::multiply(given.A, x, residual);
  cusp::blas::axpy(given.b, residual, -1);
  require_close(kind, cusp::blas::nrm2(residual) / cusp::blas::nrm2(given.b), 1e-6);
  return best;
}

void run(const options& o, const std::vector<std::string>& kinds) {
  const bool prints = cusp::detail::mpi_ranks(MPI_COMM_WORLD).rank() == 0;
  table both{"Host AMG, set-up and solve", "BoomerAMG"};
  for (const std::string& kind : kinds) {
    const own_problem given(host_problem(kind, o));
    const outcome ours = checked(kind, given, [&](vector& x) { return given.solve(x); });
    hypre_problem problem(given);
    outcome theirs;
    // Its manual advises the first in two dimensions, and the second in three.
    for (const double strength : {0.25, 0.5}) {
      theirs =
          std::min(theirs, checked(kind, given, [&](vector& x) {
                     return problem.solve(strength, kind.rfind("elasticity", 0) == 0 ? 3 : 1, x);
                   }));
    }
    both.rows.push_back({kind, timing{theirs.milliseconds, ours.milliseconds}, 0});
    if (prints) {
      std::cout << kind << ": " << given.A.num_rows << " rows, " << ours.iterations
                << " iterations, and BoomerAMG " << theirs.iterations << std::endl;
    }
  }
  if (prints) results().add(both);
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
    std::vector<std::string> kinds(argv + std::min(argc, 2), argv + argc);
    if (kinds.empty())
      kinds.assign(std::begin(bench::problem_kinds), std::end(bench::problem_kinds));
    bench::run(o, kinds);
  } catch (const std::exception& error) {
    std::cerr << "hypre-bench: " << error.what() << "\n";
    status = 1;
  }
  HYPRE_Finalize();
  MPI_Finalize();
  return status;
}
