// A solver or a preconditioner of libcusp's that follows a PETSc matrix as it changes.
#pragma once

#include <cusp/compiled/petsc/detail/settings.h>

#include <tuple>
#include <utility>

namespace cusp::petsc {

// What a set-up is made from.
struct request {
  Mat A;  // The system's operator.
  Mat P;  // The matrix to precondition from, where A has no entries.
  const settings& wanted;
  const points& coordinates;
  bool is_transposed = false;
};

// It solves, or else only preconditions.
class kept_inverse {
 public:
  explicit kept_inverse(bool solves) : solves_(solves) {}
  kept_inverse(const kept_inverse&) = delete;

  cusp_error refusal = CUSP_OK;  // Of the last set-up, whose message is then the thread's last.

  cusp_solver* solver() const { return solver_.get(); }
  cusp_preconditioner* preconditioner() const { return preconditioner_.get(); }
  bool has_null_space() const { return std::get<0>(made_for_) != 0; }

  void reset() {
    solver_.reset();
    preconditioner_.reset();
  }

  // New values keep what libcusp can keep of the set-up.
  PetscErrorCode follow(const request& now) {
    const MPI_Comm ranks = PetscObjectComm(as_object(now.A));
    bool is_assembled = false, has_approximation = false;
    PetscCall(has_entries(now.A, is_assembled));
    PetscCall(has_entries(now.P, has_approximation));
    Mat entries = is_assembled ? now.A : has_approximation ? now.P : nullptr;
    operator_ = is_assembled ? nullptr : now.A;

    hint_sources hints;
    PetscCall(hints.take(now));
    int is_new = solver_ || preconditioner_ ? 0 : 1;
    const identity wanted{id_of(hints.null_space),
                          id_of(hints.near_null_space),
                          id_of(operator_),
                          entries != nullptr,
                          hints.rows,
                          hints.block_size,
                          now.wanted.options,
                          now.wanted.device,
                          now.coordinates.given};
    if (wanted != made_for_) is_new = 1;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_new, 1, MPI_INT, MPI_MAX, ranks));
    // An operator can change without PETSc's knowledge, as a finite difference does.
    const auto state =
        std::pair(id_of(entries), entries != nullptr ? as_object(entries)->state : 0);
    if (is_new == 0 && state == state_ && operator_ == nullptr) return ok;

    owned_matrix transposed;
    if (now.is_transposed && entries != nullptr) {
      PetscCall(MatTranspose(entries, MAT_INITIAL_MATRIX, &transposed.handle));
      entries = transposed.handle;
    }
    own_rows rows;
    if (entries != nullptr) PetscCall(rows.take(entries));
    const cusp_arrays* const arrays = entries != nullptr ? &rows.arrays : nullptr;
    if (is_new != 0) {
      reset();
      PetscCall(create(now, hints, arrays));
    } else {
      refusal = solves_ ? cusp_solver_update_values(solver(), arrays)
                        : cusp_preconditioner_update_values(preconditioner(), arrays);
    }
    if (refusal != CUSP_OK) reset();
    made_for_ = wanted;
    state_ = state;
    return ok;
  }

 private:
  struct hint_sources {
    MatNullSpace null_space = nullptr, near_null_space = nullptr;
    PetscInt rows = 0, block_size = 1;

    PetscErrorCode take(const request& now) {
      PetscInt columns = 0;
      PetscCall(MatGetLocalSize(now.A, &rows, &columns));
      PetscCheck(rows == columns, PETSC_COMM_SELF, PETSC_ERR_SUP, "cusp needs a square matrix");
      PetscCall(MatGetBlockSize(now.P, &block_size));
      PetscCall(
          (now.is_transposed ? MatGetTransposeNullSpace : MatGetNullSpace)(now.A, &null_space));
      PetscCall(MatGetNearNullSpace(now.P, &near_null_space));
      if (near_null_space == nullptr) PetscCall(MatGetNearNullSpace(now.A, &near_null_space));
      return ok;
    }
  };

  // What new values cannot change.
  using identity = std::tuple<PetscObjectId, PetscObjectId, PetscObjectId, bool, PetscInt, PetscInt,
                              std::string, PetscInt, std::vector<PetscReal>>;

  template <class Handle>
  static PetscObjectId id_of(Handle handle) {
    return handle == nullptr ? 0 : as_object(handle)->id;
  }

  PetscErrorCode create(const request& now, const hint_sources& from, const cusp_arrays* arrays) {
    null_vectors null_space, near_null_space;
    PetscCall(null_space.take(from.null_space, from.rows));
    PetscCall(near_null_space.take(from.near_null_space, from.rows));
    const auto nodes = now.coordinates.of_nodes(from.rows, from.block_size);
    const PetscInt axes = nodes.empty() ? 0 : now.coordinates.dimension;
    const cusp_hints hints{{axes == 0 ? 0 : from.rows / axes, axes, nodes.data()},
                           near_null_space.dense(),
                           null_space.dense(),
                           {}};
    // The user's options come last, and therefore win.
    const std::string options =
        (from.block_size > 1 ? "block_size=" + std::to_string(from.block_size) + " " : "") +
        now.wanted.options;
    const MPI_Comm ranks = PetscObjectComm(as_object(now.A));
    int count = 0;
    PetscCallMPI(MPI_Comm_size(ranks, &count));
    PetscCheck(operator_ == nullptr || (count == 1 && solves_), ranks, PETSC_ERR_SUP,
               "cusp needs an assembled matrix, unless it is the KSP of one rank");
    PetscCall(now.wanted.choose_device());
    cusp_solver* solver = nullptr;
    cusp_preconditioner* M = nullptr;
    if (count > 1) {
      const int handle = MPI_Comm_c2f(ranks);
      const char* const text = options.c_str();
      refusal = solves_ ? cusp_solver_create_distributed(&solver, handle, arrays, text, &hints)
                        : cusp_preconditioner_create_distributed(&M, handle, arrays, text, &hints);
    } else {
      cusp_matrix* matrix = nullptr;
      refusal = arrays != nullptr ? cusp_matrix_create(&matrix, arrays) : CUSP_OK;
      const cusp_system system{matrix, matrix_free(), from.rows, from.rows, value_type,
                               {},     hints,         nullptr};
      if (refusal == CUSP_OK) {
        refusal = solves_ ? cusp_solver_create_for_system(&solver, &system, options.c_str())
                          : cusp_preconditioner_create(&M, matrix, options.c_str(), &hints);
      }
      cusp_matrix_destroy(matrix);
    }
    solver_.reset(solver);
    preconditioner_.reset(M);
    return ok;
  }

  cusp_operator matrix_free() const {
    if (operator_ == nullptr) return {};
    PetscBool has_transpose = PETSC_FALSE;
    static_cast<void>(MatHasOperation(operator_, MATOP_MULT_TRANSPOSE, &has_transpose));
    return {multiply<MatMult>,
            has_transpose == PETSC_TRUE ? multiply<MatMultHermitianTranspose> : nullptr, operator_,
            0};
  }

  template <PetscErrorCode (*product)(Mat, Vec, Vec)>
  static int multiply(void* data, const void* x, void* y) {
    const auto run = [&](Mat A) {
      owned_vector from, to;
      PetscCall(MatCreateVecs(A, &from.handle, &to.handle));
      PetscCall(VecPlaceArray(from.handle, static_cast<const PetscScalar*>(x)));
      PetscCall(VecPlaceArray(to.handle, static_cast<PetscScalar*>(y)));
      PetscCall(product(A, from.handle, to.handle));
      PetscCall(VecResetArray(from.handle));
      return VecResetArray(to.handle);
    };
    return run(static_cast<Mat>(data)) == ok ? 0 : 1;
  }

  bool solves_;
  Mat operator_ = nullptr;  // It is null unless the system has no entries.
  identity made_for_;
  std::pair<PetscObjectId, PetscObjectState> state_;
  std::unique_ptr<cusp_solver, void (*)(cusp_solver*)> solver_{nullptr, cusp_solver_destroy};
  std::unique_ptr<cusp_preconditioner, void (*)(cusp_preconditioner*)> preconditioner_{
      nullptr, cusp_preconditioner_destroy};
};

// Calls use(b's elements, x's elements), which returns libcusp's code.
template <class Use>
PetscErrorCode with_arrays(Vec b, Vec x, Use use) {
  const PetscScalar* right = nullptr;
  PetscScalar* left = nullptr;
  PetscCall(VecGetArrayRead(b, &right));
  PetscCall(VecGetArray(x, &left));
  const cusp_error code = use(right, left);
  PetscCall(VecRestoreArray(x, &left));
  PetscCall(VecRestoreArrayRead(b, &right));
  return checked(PetscObjectComm(as_object(b)), code);
}

// Solves with a matrix or its transpose. Over MPI libcusp has no transposed solve, so that gets a
// solver of its own.
class kept_solver {
 public:
  cusp_report report{};
  std::string description;  // Of the last solve.
  bool has_null_space = false;

  void reset() {
    forward_.reset();
    transposed_.reset();
  }

  PetscErrorCode prepare(request now) {
    const MPI_Comm ranks = PetscObjectComm(as_object(now.A));
    int count = 0;
    PetscCallMPI(MPI_Comm_size(ranks, &count));
    transposes_ = count == 1 && std::exchange(now.is_transposed, false);
    current_ = now.is_transposed ? &transposed_ : &forward_;
    PetscCall(current_->follow(now));
    has_null_space = current_->has_null_space();
    return checked(ranks, current_->refusal);
  }

  PetscErrorCode solve(Vec b, Vec x, std::string changes, cusp_callback callback, void* data) {
    if (transposes_) changes += " transpose=transpose";
    PetscCall(with_arrays(b, x, [&](const PetscScalar* right, PetscScalar* left) {
      return cusp_solver_solve_with(current_->solver(), changes.c_str(), callback, data, 1, right,
                                    left, &report);
    }));
    description = cusp_last_report_text();
    return ok;
  }

  // PETSc users attach a null space to say that b's part outside the range may be left out.
  bool is_solved() const {
    return report.converged != 0 || (report.status == CUSP_LEAST_SQUARES && has_null_space);
  }

  // Whether x is right although the tolerance is below what the arithmetic can reach.
  bool is_at_rounding() const {
    return report.status == CUSP_PRECISION_LIMIT && report.error_estimate <= report.error_tolerance;
  }

 private:
  kept_inverse forward_{true}, transposed_{true};
  kept_inverse* current_ = &forward_;
  bool transposes_ = false;
};

}  // namespace cusp::petsc
