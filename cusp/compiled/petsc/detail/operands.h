// PETSc's matrices, null spaces and coordinates, as libcusp takes them.
#pragma once

#include <cusp/c_api.h>

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include <memory>
#include <string>
#include <vector>

namespace cusp::petsc {

constexpr const char* type_name = "cusp";
constexpr PetscErrorCode ok{};

#if defined(PETSC_USE_COMPLEX) && defined(PETSC_USE_REAL_DOUBLE)
constexpr cusp_value_type value_type = CUSP_COMPLEX_DOUBLE;
#elif defined(PETSC_USE_REAL_DOUBLE)
constexpr cusp_value_type value_type = CUSP_DOUBLE;
#elif defined(PETSC_USE_REAL_SINGLE) && !defined(PETSC_USE_COMPLEX)
constexpr cusp_value_type value_type = CUSP_FLOAT;
#else
#  error "libcusp has float, double and complex double, but this PETSc has other scalars"
#endif

template <class Handle>
PetscObject as_object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

// Over MPI, libcusp returns an error on all ranks.
inline PetscErrorCode checked(MPI_Comm ranks, cusp_error code) {
  if (code == CUSP_OK) return ok;
  SETERRQ(ranks,
          code == CUSP_INVALID_INPUT   ? PETSC_ERR_ARG_WRONG
          : code == CUSP_NOT_AVAILABLE ? PETSC_ERR_SUP
                                       : PETSC_ERR_LIB,
          "%s", cusp_last_error());
}

template <class Handle, PetscErrorCode (*destroy)(Handle*)>
struct owned {
  Handle handle = nullptr;

  owned() = default;
  owned(const owned&) = delete;
  ~owned() { static_cast<void>(destroy(&handle)); }
};

using owned_matrix = owned<Mat, MatDestroy>;
using owned_vector = owned<Vec, VecDestroy>;

// Converting any other matrix would take a product for each column.
inline PetscErrorCode has_entries(Mat A, bool& has) {
  PetscBool has_rows = PETSC_FALSE, has_parts = PETSC_FALSE;
  PetscCall(MatHasOperation(A, MATOP_GET_ROW, &has_rows));
  PetscCall(PetscObjectTypeCompareAny(as_object(A), &has_parts, MATNEST, MATIS, ""));
  has = has_rows == PETSC_TRUE || has_parts == PETSC_TRUE;
  return ok;
}

// This rank's rows of a matrix of any type, with global column numbers.
class own_rows {
 public:
  cusp_arrays arrays{};

  own_rows() = default;
  own_rows(const own_rows&) = delete;
  ~own_rows() {
    if (values_ != nullptr) static_cast<void>(MatSeqAIJRestoreArrayRead(local_.handle, &values_));
    if (offsets_ != nullptr) static_cast<void>(pattern_by(MatRestoreRowIJ));
  }

  PetscErrorCode take(Mat A) {
    PetscBool is_aij = PETSC_FALSE, is_sequential = PETSC_FALSE;
    PetscCall(PetscObjectBaseTypeCompareAny(as_object(A), &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
    owned_matrix converted;
    if (is_aij == PETSC_FALSE) {
      PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &converted.handle));
      A = converted.handle;
    }
    PetscCall(PetscObjectBaseTypeCompare(as_object(A), MATSEQAIJ, &is_sequential));
    if (is_sequential == PETSC_TRUE) {
      PetscCall(PetscObjectReference(as_object(A)));
      local_.handle = A;
    } else {
      PetscCall(MatMPIAIJGetLocalMat(A, MAT_INITIAL_MATRIX, &local_.handle));
    }
    PetscInt columns = 0;
    PetscCall(MatGetSize(A, nullptr, &columns));
    PetscCall(pattern_by(MatGetRowIJ));
    PetscCall(MatSeqAIJGetArrayRead(local_.handle, &values_));
    const cusp_index_type index_type = sizeof(PetscInt) == 4 ? CUSP_INT32 : CUSP_INT64;
    arrays = {rows_,    columns,    offsets_[rows_], offsets_, columns_, values_,
              CUSP_CSR, value_type, index_type,      0,        0};
    return ok;
  }

 private:
  template <class Access>
  PetscErrorCode pattern_by(Access access) {
    PetscBool is_done = PETSC_FALSE;
    return access(local_.handle, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &columns_,
                  &is_done);
  }

  owned_matrix local_;
  PetscInt rows_ = 0;
  const PetscInt *offsets_ = nullptr, *columns_ = nullptr;
  const PetscScalar* values_ = nullptr;
};

// This rank's rows of a null space's vectors, one vector after another.
struct null_vectors {
  std::vector<PetscScalar> values;
  PetscInt rows = 0, count = 0;

  PetscErrorCode take(MatNullSpace space, PetscInt own) {
    if (space == nullptr) return ok;
    PetscBool has_constant = PETSC_FALSE;
    const Vec* vectors = nullptr;
    rows = own;
    PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    for (PetscInt j = 0; j < count; ++j) {
      const PetscScalar* elements = nullptr;
      PetscCall(VecGetArrayRead(vectors[j], &elements));
      values.insert(values.end(), elements, elements + rows);
      PetscCall(VecRestoreArrayRead(vectors[j], &elements));
    }
    if (has_constant == PETSC_FALSE) return ok;
    values.insert(values.end(), rows, PetscScalar(1));
    ++count;
    return ok;
  }

  cusp_dense dense() const { return {rows, count, values.data()}; }
};

// What PCSetCoordinates was given: a point for each node, or for each unknown.
struct points {
  std::vector<PetscReal> given;
  PetscInt dimension = 0;

  // One axis after another. It is empty unless a node has an unknown for each axis.
  std::vector<PetscReal> of_nodes(PetscInt rows, PetscInt block_size) const {
    if (dimension < 2) return {};
    const auto count = static_cast<PetscInt>(given.size()) / dimension;
    const PetscInt step = count == rows && block_size == dimension ? dimension : 1;
    if (count * dimension != rows * step) return {};
    std::vector<PetscReal> by_axis;
    for (PetscInt axis = 0; axis < dimension; ++axis) {
      for (PetscInt point = 0; point < count; point += step)
        by_axis.push_back(given[static_cast<std::size_t>(point) * dimension + axis]);
    }
    return by_axis;
  }
};

}  // namespace cusp::petsc
