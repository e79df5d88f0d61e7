"""Least squares by LSQR."""

from typing import Any

import numpy as np
import scipy.sparse.linalg

from .._arrays import Dense, NumPyKind
from .._solvers import Solver
from ._krylov import PLAIN
from ._operands import (
    Product,
    adjoint_times,
    in_double,
    matrix_from,
    norm,
    result_type,
    sparse_module,
    times,
    vector_from,
)


def _damped(A: Any, damp: float, kind: NumPyKind) -> Any:
    """A above damp times the identity."""
    rows, columns = A.shape
    if module := sparse_module(A):
        return module.vstack([A, damp * module.identity(columns)], "csr")
    return Product(
        (rows + columns, columns),
        in_double(result_type(A)),
        lambda x: kind.module.concatenate([times(A, x), damp * x]),
        lambda y: adjoint_times(A, y[:rows]) + damp * y[rows:],
    )


def _frobenius_norm(A: Any, kind: NumPyKind) -> float:
    """For an operator it is estimated from products with random signs."""
    if sparse_module(A):
        return norm(A.tocsr().data)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (4, A.shape[1]))
    return norm(np.array([norm(times(A, kind.from_numpy(one))) for one in signs])) / 2


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float | None = 1e-6,
    btol: float | None = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Any, ...]:
    """Finds the x with the least |b - A x|^2 + damp^2 |x - x0|^2, by LSQR.

    Args:
        atol: The relative accuracy of A's entries.
        btol: That of b's.
        conlim: It is not used, since LSQR here keeps no estimate of the condition number.
        iter_lim: The most iterations, by default twice the columns.
        show: Whether to print the report.
        calc_var: Whether to estimate the diagonal of the normal equations' inverse. SciPy's own
            `lsqr` then does all the work.

    Returns:
        x; 1 if it solves the system, 2 if it fits best, 7 if the iterations ran out, or 0 if x0
        was exact; the iterations; the residual's norm without and with the damping; the damped
        A's Frobenius norm; NaN for the condition number; the norm of the normal equations'
        residual; x's norm; and zeros for the variances.
    """
    if calc_var:
        given = (A, b, damp, atol, btol, conlim, iter_lim, show, calc_var, x0)
        return tuple(scipy.sparse.linalg.lsqr(*given))
    A = matrix_from(A)
    rows, columns = A.shape
    atol, btol = (1e-6 if one is None else one for one in (atol, btol))
    right = vector_from("b", b, rows)
    kind, dtype = right.kind, in_double(result_type(A, right))
    guess = kind.zeros((columns,), dtype) if x0 is None else vector_from("x0", x0, columns).array
    target = right.converted(dtype, right.array) - times(A, guess)
    if damp:
        A = _damped(A, damp, kind)
        target = kind.module.concatenate([target, kind.zeros((columns,), dtype)])
    solver = Solver._for_vectors_like(
        Dense("b", target), A, None, method="lsqr", preconditioner="none", **PLAIN
    )
    change, report = solver._solve(
        target,
        tolerance=0,
        absolute_tolerance=btol * norm(right.array),
        max_iterations=2 * columns if iter_lim is None else iter_lim,
    )
    if show:
        print(report)

    x, residual = guess + change, target - times(A, change)
    size, left, normal = _frobenius_norm(A, kind), norm(residual), norm(adjoint_times(A, residual))
    least = 10 * float(np.finfo(dtype).eps)
    if report.iterations == 0 and normal == 0:
        stop = 0
    elif left <= max(btol, least) * norm(right.array) + max(atol, least) * size * norm(x):
        stop = 1
    else:
        stop = 2 if normal <= atol * size * left or report.status == "least squares" else 7
    norms = (norm(residual[:rows]), left, size, np.nan, normal, norm(x))
    return x, stop, report.iterations, *norms, kind.zeros((columns,), np.dtype(float))
