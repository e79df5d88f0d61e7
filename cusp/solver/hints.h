/// \file
/// What a program may tell cusp::solver beside the matrix.
#pragma once

#include <cusp/any_operator.h>
#include <cusp/array2d.h>
#include <cusp/complex.h>
#include <cusp/csr_matrix.h>

CUSP_NAMESPACE_BEGIN

/// What the matrix does not show. Each may stay empty, and takes an array or an operator of any
/// kind by assignment.
/// \snippet recipes.cpp elasticity
template <class ValueType, class MemorySpace>
struct solver_hints {
  /// A row for each node. If a node has an unknown for each of its 2 or 3 coordinates, and those
  /// are adjacent, multigrid keeps the rigid-body modes. With one unknown a node they are not
  /// needed. Beside `gradient` they are those of the vertices.
  array2d<typename norm_type<ValueType>::type, MemorySpace> coordinates;
  /// Columns that the matrix nearly takes to zero, for multigrid, in place of `coordinates`.
  array2d<ValueType, MemorySpace> near_null_space;
  /// Columns that the matrix takes to zero. They need not be orthogonal or independent. The
  /// solution gets no part along them, and the part of b that cannot be met is left out.
  array2d<ValueType, MemorySpace> null_space;
  /// A label for each unknown, such as 0 for a velocity and 1 for a pressure. Labels that take
  /// turns give multigrid its block size, and any others give a field split its fields. Over MPI
  /// all ranks use the same labels.
  array1d<int, host_memory> fields = {};
  /// Your own approximate inverse, which the solver then uses in every attempt. Over MPI it acts on
  /// this rank's rows.
  any_operator<ValueType, MemorySpace> preconditioner = {};
  /// Its conjugate transpose, for BiCG and LSQR, and for a transposed solve unless it is Hermitian.
  any_operator<ValueType, MemorySpace> preconditioner_adjoint = {};
  /// For Maxwell's equations on edge elements: the edges by the vertices, with -1 where an edge
  /// starts and 1 where it ends. It needs `coordinates`; see precond::auxiliary_space.
  csr_matrix<int, ValueType, MemorySpace> gradient = {};
};

CUSP_NAMESPACE_END
