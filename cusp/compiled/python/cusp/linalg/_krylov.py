"""The Krylov methods. Each runs the method that it names, with no preconditioner but `M`."""

import math
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._arrays import Dense
from .._operators import Watcher
from .._report import ConvergenceWarning, Report
from .._solvers import Solver
from ._operands import (
    Product,
    matrix_from,
    norm,
    order_of,
    result_type,
    shifted,
    times,
    vector_from,
)

# These leave the residual's norm as the only test, as SciPy has it.
PLAIN = {"error_tolerance": np.inf, "scale_rows": "false", "null_space": "none"}
BREAKDOWN = -10

Callback = Callable[[Any], Any] | None
Result = tuple[Any, int]


class _Observer(Watcher):
    """SciPy ignores what a callback returns."""

    def __init__(self, show: Callable[[Callable[[], Any], float], Any], b: Dense) -> None:
        super().__init__(show, b.kind, b.shape[0], b.dtype)

    def call_at(self, x: int, residual: float) -> bool:
        self._function(lambda: self._iterate_at(x), residual)
        return False


class _System:
    """A x = b for one method, whose x each run takes further.

    It solves for the change to x0, since the library would drop a guess that is worse than zero.
    """

    def __init__(
        self, A: Any, b: Any, x0: Any, M: Any, rtol: float, atol: Any, **options: Any
    ) -> None:
        if not isinstance(atol, Real) or not float(atol) >= 0:
            raise ValueError(f"atol must be a number that is not negative, not {atol!r}")
        A = matrix_from(A)
        self.order = order_of(A)
        if M is None and hasattr(A, "psolve"):
            M = _own_preconditioner(A)
        M = None if M is None else matrix_from(M)
        right = vector_from("b", b, self.order)
        self._dtype = result_type(A, right)
        if isinstance(x0, str) and x0 == "Mb":
            x0 = right.array if M is None else times(M, right.array)
        self._guess = None if x0 is None else vector_from("x0", x0, self.order).array
        self._change: Any = None
        self._b_norm = norm(right.array)
        if self._b_norm == 0:
            self._guess = None
        if self._guess is not None:
            right = Dense("b", right.array - times(A, self._guess))
        self._solver = Solver._for_vectors_like(
            Dense("b", right.converted(self._dtype, right.array)),
            A,
            M,
            preconditioner="none" if M is None else "user",
            tolerance=0,
            absolute_tolerance=max(float(atol), rtol * self._b_norm),
            **PLAIN,
            **options,
        )
        self._b = Dense("b", right.converted(self._solver.dtype, right.array))

    def run(self, iterations: int, callback: Callback, shows_residual: bool = False) -> Report:
        share = np.float64(norm(self._b.array) / (self._b_norm or 1))

        def show(change: Callable[[], Any], residual: float) -> None:
            if callback:
                callback(share * residual if shows_residual else self._moved_by(change()))

        observer = callback and _Observer(show, self._b)
        self._change, report = self._solver._solve(
            self._b.array, self._change, observer, max_iterations=iterations
        )
        return report

    @property
    def x(self) -> Any:
        return self._moved_by(self._change)

    def _moved_by(self, change: Any) -> Any:
        return (change if self._guess is None else self._guess + change).astype(self._dtype)

    def by_recurrence(self, iterations: int, callback: Callback) -> Result:
        """SciPy trusts the recurrence's residual here, which falls below any rounding errors."""
        report = self.run(iterations, callback)
        if report.status == "precision limit" and report.relative_residual < 0.01:
            message = f"rounding keeps the relative residual at {report.relative_residual:.2g}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
            return self.x, 0
        if report.converged:
            return self.x, 0
        has_broken_down = report.status in ("breakdown", "not finite")
        return self.x, BREAKDOWN if has_broken_down else max(1, report.iterations)

    def limit(self, maxiter: int | None, per_row: int = 10) -> int:
        return per_row * self.order if maxiter is None else maxiter


def _own_preconditioner(A: Any) -> Any:
    """SciPy takes an operator's `psolve` for M."""
    return Product(A.shape, result_type(A), A.psolve, getattr(A, "rpsolve", A.psolve))


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> Result:
    """Solves A x = b by conjugate gradients, for a Hermitian positive definite A.

    Args:
        A: A matrix or a LinearOperator of SciPy or CuPy.
        b: A vector or a single column.
        x0: The first guess, by default zero. With "Mb" it is M's product with b.
        rtol: It stops once the norm of b - A x is at most rtol times b's,
        atol: or at most this.
        maxiter: The most iterations, by default ten times the order.
        M: An approximate inverse of A, such as `cusp.amg(A)`.
        callback: It is called as `callback(xk)` after each iteration.

    Returns:
        x, and 0 if it has converged, or else the iterations, or a negative number for a breakdown.

    Warns:
        ConvergenceWarning: x is as good as rounding allows, but misses the tolerance.
    """
    system = _System(A, b, x0, M, rtol, atol, method="cg")
    return system.by_recurrence(system.limit(maxiter), callback)


def bicg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> Result:
    """Solves by biconjugate gradients, for which operators need `rmatvec`; see `cg`."""
    system = _System(A, b, x0, M, rtol, atol, method="bicg")
    return system.by_recurrence(system.limit(maxiter), callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> Result:
    """Solves by BiCGStab, for any regular A; see `cg`."""
    system = _System(A, b, x0, M, rtol, atol, method="bicgstab")
    return system.by_recurrence(system.limit(maxiter), callback)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> Result:
    """Solves (A - shift I) x = b by MINRES, for a Hermitian A; see `cg`.

    Args:
        maxiter: By default five times the order.
        show: Whether to print how it ended.
        check: Whether to test A and M for symmetry first.

    Raises:
        ValueError: That test has failed.
    """
    A = matrix_from(A)
    system = _System(shifted(A, shift) if shift else A, b, x0, M, rtol, 0, method="minres")
    for name, operator in (("A", A), ("M", M)) if check else ():
        if operator is not None and not _is_hermitian(matrix_from(operator), Dense("b", b)):
            raise ValueError(f"{name} is not symmetric")
    x, info = system.by_recurrence(system.limit(maxiter, 5), callback)
    if show:
        print(f"minres: info is {info}, and the norm of x is {norm(x):.6g}")
    return x, info


def _is_hermitian(A: Any, like: Dense) -> bool:
    u, v = like.kind.from_numpy(np.random.default_rng(0).standard_normal((2, A.shape[0])))
    Au, Av = times(A, u), times(A, v)
    difference = abs(complex((v * Au).sum() - (Av.conj() * u).sum()))
    return difference <= math.sqrt(np.finfo(result_type(A)).eps) * (norm(Au) + norm(Av))


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
) -> Result:
    """Solves by restarted GMRES, preconditioned from the right; see `cg`.

    Args:
        restart: The iterations of a cycle, by default 20.
        maxiter: The most cycles.
        callback_type: With "x" the callback gets x after each cycle, and with "pr_norm" the
            relative residual after each iteration. "legacy" is like that, and has `maxiter` count
            iterations.

    Returns:
        x, and 0 if it has converged, or else `maxiter`.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if callback is not None and callback_type is None:
        message = "gmres was called without specifying `callback_type`, which is then 'legacy'"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    cycle = max(1, min(20 if restart is None else restart, order_of(matrix_from(A))))
    system = _System(A, b, x0, M, rtol, atol, method="gmres", restart=cycle)
    limit = system.limit(maxiter)
    if callback is not None and callback_type == "x":
        for _ in range(limit):
            report = system.run(cycle, None)
            if report.iterations != 0:
                callback(system.x)
            if report.status != "iteration limit":
                break
    else:
        counts_cycles = callback is None or callback_type == "pr_norm"
        report = system.run(limit * cycle if counts_cycles else limit, callback, True)
    return system.x, 0 if report.converged else max(1, limit)
