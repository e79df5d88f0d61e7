"""Solves that are as accurate as a factorisation, and the factorisations themselves."""

import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from .. import _core
from .._arrays import CPU, Dense
from .._matrices import Sparse
from .._operands import Operands
from .._options import Options
from .._preconditioners import Preconditioner
from .._report import ConvergenceWarning, Report
from .._solvers import Solver, solve_quietly
from ._operands import in_double, matrix_from, order_of, result_type, sparse_module

# A sparse b is made dense for so many elements at a time.
ELEMENTS_AT_ONCE = 2**22


def _judged(x: Any, report: Report) -> Any:
    """Warns the caller of spsolve of what a factorisation would have shown, and spoils a bad x."""
    category: type[Warning]
    is_usable = report.converged
    if report.is_singular or report.status == "least squares":
        category = scipy.sparse.linalg.MatrixRankWarning
        is_usable = is_usable or report.relative_residual < 1e-8
        message = "Matrix is exactly singular, or so to working precision: " + (
            "x is one of many solutions" if is_usable else "no solution was found"
        )
    elif report.status == "precision limit" and report.relative_residual < 1:
        category, is_usable = scipy.linalg.LinAlgWarning, True
        message = f"the matrix is ill-conditioned: x may be {report.error_estimate:.1g} off"
    elif not is_usable:
        category, message = ConvergenceWarning, f"no solution was found:\n{report}"
    else:
        return x
    warnings.warn(message, category, stacklevel=3)
    return x if is_usable else x * np.nan


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves A x = b as accurately as a factorisation does, by the method that is quickest.

    Args:
        A: A square matrix of SciPy or CuPy, in any format.
        b: A vector, or a dense or sparse matrix with a right-hand side in each column.
        permc_spec: It is not used, since the ordering is chosen by its fill.
        use_umfpack: It is not used.

    Returns:
        A vector for one right-hand side, and otherwise a matrix that is sparse if b is.

    Warns:
        MatrixRankWarning: A is singular. If no x solves the system, x is NaN.
        LinAlgWarning: A is so ill-conditioned that x may have under four correct digits.
    """
    A = matrix_from(A)
    order = order_of(A)
    module = sparse_module(b)
    if module and (len(b.shape) == 1 or b.shape[1] == 1):
        b, module = b.toarray(), None
    if not module:
        right = Dense("b", b)
        right.require_rows(order)
        dtype = result_type(A, right)
        columns = right.array.reshape(-1) if right.shape[1:] == (1,) else right.array
        wide = right.converted(in_double(dtype), columns)
        return _judged(*solve_quietly(A, wide, tolerance=0)).astype(dtype, copy=False)

    if b.shape[0] != order:
        raise ValueError(f"b must have {order} rows, but has the shape {b.shape}")
    dtype = result_type(A, b)
    solver = Solver(A.astype(in_double(result_type(A))), tolerance=0)
    b = b.tocsc().astype(in_double(dtype))
    width = max(1, ELEMENTS_AT_ONCE // max(1, order))
    parts = [b[:, :0].astype(dtype)]
    for first in range(0, b.shape[1], width):
        x = _judged(*solver._solve(b[:, first : first + width].toarray()))
        parts.append(module.csc_matrix(x.astype(dtype)))
    keeps_class = sparse_module(A) is module and A.format in ("csr", "csc")
    usual = getattr(module, "csc_array", module.csc_matrix)
    return (type(A) if keeps_class else usual)(module.hstack(parts))


class SuperLU:
    """The factors that `splu` or `spilu` has made, on the GPU if there is one.

    They are not stored as two triangles. So the first use of `L`, `U`, `perm_r`, `perm_c` or `nnz`
    has SciPy factor the matrix too, and gives its result.
    """

    shape: tuple[int, int]
    """The shape of the matrix."""

    def __init__(self, A: Any, by_scipy: Callable[[Any], Any], **options: Any) -> None:
        A = matrix_from(A)
        if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
            raise ValueError(f"one can only factor square matrices, not the shape {A.shape}")
        self.shape = (int(A.shape[0]), int(A.shape[1]))
        self._dtype = result_type(A)
        self._A = A.astype(in_double(self._dtype))
        self._by_scipy = by_scipy
        try:
            self._factors = Preconditioner(self._A, **options)
        except ValueError as error:
            if "singular" not in str(error):
                raise
            raise RuntimeError(f"Factor is exactly singular, or nearly so: {error}") from None

    def solve(self, rhs: Any, trans: Literal["N", "T", "H"] = "N") -> Any:
        """Solves for a vector or each column, with A, its transpose or its conjugate transpose."""
        if trans not in ("N", "T", "H"):
            raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
        b = Dense("b", rhs)
        if b.dtype.kind == "c" and self._dtype.kind != "c":
            raise TypeError(f"Cannot cast array data of {b.dtype} for factors of {self._dtype}")
        if b.shape[:1] != self.shape[:1]:
            raise ValueError(f"b is of incompatible size: {b.shape} for a matrix of {self.shape}")
        if trans == "N":
            x = self._factors.matvec(b.array)
        elif trans == "H":
            x = self._factors.rmatvec(b.array)
        else:
            x = self._factors.rmatvec(b.array.conj()).conj()
        return x.astype(result_type(np.empty(0, self._dtype), b), copy=False)

    @cached_property
    def _triangles(self) -> Any:
        on_host = self._A.get() if type(self._A).__module__.startswith("cupy") else self._A
        return self._by_scipy(scipy.sparse.csc_array(on_host).astype(self._dtype))

    def __getattr__(self, name: str) -> Any:
        if name not in ("L", "U", "perm_r", "perm_c", "nnz"):
            raise AttributeError(f"'SuperLU' object has no attribute {name!r}")
        return getattr(self._triangles, name)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> SuperLU:
    """Factors a square matrix with the direct solver. The other arguments concern only `L` and `U`.

    Raises:
        RuntimeError: A is singular to working precision.
    """
    tuning = (permc_spec, diag_pivot_thresh, relax, panel_size, options)
    return SuperLU(A, lambda A: scipy.sparse.linalg.splu(A, *tuning), preconditioner="direct")


def spilu(
    A: Any,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: Any = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> SuperLU:
    """Makes incomplete factors by ILUT. The arguments that are not named here are as for `splu`.

    Args:
        drop_tol: Entries below this, in the scaled matrix, are dropped. The default is 1e-4.
        fill_factor: The largest ratio of the factors' nnz to A's, by default 10.

    Raises:
        RuntimeError: No permutation fills A's diagonal.
    """
    tuning = (drop_tol, fill_factor, drop_rule, permc_spec, diag_pivot_thresh, relax, panel_size)
    return SuperLU(
        A,
        lambda A: scipy.sparse.linalg.spilu(A, *tuning, options),
        preconditioner="ilut",
        ilut={"drop_tolerance": 1e-4 if drop_tol is None else drop_tol, "fill": fill_factor},
    )


def factorized(A: Any) -> Callable[[Any], Any]:
    """Factors A, and returns a function that solves with it."""
    return splu(A).solve


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """Solves with A's lower or upper triangle, for a vector or each column. It overwrites nothing.

    Raises:
        LinAlgError: The diagonal has a zero, and is not taken to be ones.
    """
    A = matrix_from(A)
    order_of(A)
    matrix, right = Sparse("A", A), Dense("b", b)
    dtype = result_type(A, right)
    types = matrix.types_with(np.dtype(np.float64))
    operands = Operands(matrix.shape, types[0], right)
    # One substitution is over sooner than a copy to the GPU.
    kinds = (right.kind, matrix.values.kind)
    is_on_host = all(kind.device == CPU for kind in kinds)
    call = Options({"device": "cpu" if is_on_host else "gpu"}).start(*kinds)
    core = _core.Matrix(matrix.export(call, types), call.device, call.stream)
    part = 2 * bool(unit_diagonal) + (not lower)
    try:
        core.solve_triangle(part, *operands.export(call), call.stream)
    except ValueError as error:
        raise np.linalg.LinAlgError(f"A is singular: {error}") from None
    return operands.result().astype(dtype, copy=False)
