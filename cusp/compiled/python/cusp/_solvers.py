"""The solver."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import AUTOMATIC, CPU, Call, Dense, NumPyKind
from ._matrices import VALUE_TYPES, Sparse, built_types, is_matrix, value_types_for
from ._operands import Operands, optional
from ._operators import Operator, Watcher
from ._options import Options, settings, transpose_setting
from ._report import Report, read_report, warned_of


def gpu_name(number: int = 0) -> str | None:
    """The name of the GPU with that number, or None if cusp cannot use one."""
    try:
        return _core.gpu_name(number)
    except RuntimeError:
        return None


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    M: Any = None,
    callback: Callable[[Any], Any] | None = None,
    trans: Literal["N", "T", "H"] = "N",
    precondition_from: Any = None,
    fields: Any = None,
    **options: Any,
) -> tuple[Any, Report]:
    """Solves A x = b with a method that suits A, and returns x and a report.

    Args:
        A: A sparse matrix of SciPy, CuPy or PyTorch, or a LinearOperator of SciPy or CuPy. If it is
            not square, x is the least-squares solution.
        b: A vector, or an array with a right-hand side in each column. x is of its kind, on its
            device, and has as many dimensions.
        x0: The first guess, by default zero.
        M: Your own preconditioner, which approximates the inverse of A: a LinearOperator, a matrix
            or a function.
        callback: It is called as `callback(xk)` after each iteration. If it returns True or raises
            StopIteration, the solve ends with the status "stopped".
        trans: "T" solves with the transpose of A, and "H" with its conjugate transpose.
        precondition_from: A matrix that is close to the operator A, from which the solver chooses
            and makes its preconditioner.
        fields: A label for each unknown, such as 0 for a velocity and 1 for a pressure.
        **options: Those of cusp::solver, such as `tolerance=1e-10`, `method="gmres"`,
            `preconditioner="ilut"`, `max_iterations=100` or `amg={"sweeps": 2}`; the arrays
            `coordinates`, `near_null_space` and `null_space`; the sparse matrix `gradient`, of the
            edges by the vertices; and `device`, which is "auto", "cpu", "gpu" for the current GPU,
            a GPU's number, or a device of PyTorch or CuPy.

    Raises:
        ValueError: A shape, an index or an option is wrong.
        TypeError: An argument is of the wrong kind.

    Warns:
        ConvergenceWarning: The true residual or the estimated error does not meet its tolerance.
    """
    extras = (M, callback, precondition_from, fields)
    if not is_matrix(A) or trans != "N" or any(extra is not None for extra in extras):
        solver = Solver._for_vectors_like(
            Dense("b", b), A, M, precondition_from=precondition_from, fields=fields, **options
        )
        x, report = solver._solve(b, x0, callback, trans)
    else:
        x, report = solve_quietly(A, b, x0, **options)
    return x, warned_of(report, A.shape[0] == A.shape[1])


def solve_quietly(A: Any, b: Any, x0: Any = None, **options: Any) -> tuple[Any, Report]:
    """`solve` for a matrix alone, with no warning. It makes no copy of the matrix."""
    right = Dense("b", b)
    matrix = Sparse("A", A)
    wanted = Options(options)
    types = matrix.types_with(right.dtype)
    operands = Operands(matrix.shape, types[0], right, optional("x0", x0))
    call = wanted.start(right.kind, matrix.values.kind)
    core = _core.Matrix(matrix.export(call, types), call.device, call.stream)
    hints = wanted.hints(call, types[0])
    described = core.solve(wanted.text, hints, *operands.export(call), call.stream)
    return operands.result(), read_report(described)


def _labels(fields: Any, unknowns: int) -> Any:
    if fields is None:
        return None
    if not isinstance(fields, list | tuple | np.ndarray):
        given = Dense("fields", fields)
        fields = given.kind.to_numpy(given.array)
    if np.shape(fields) != (unknowns,):
        raise ValueError(f"fields must have the shape ({unknowns},), not {np.shape(fields)}")
    return np.unique(fields, return_inverse=True)[1].astype(np.int32)


class Solver:
    """Keeps its set-up for many solves. It takes `solve`'s arguments, and computes in A's type.

    Threads that share one take turns.
    """

    shape: tuple[int, int]
    """The shape of the matrix."""
    dtype: np.dtype[Any]
    """The type in which it computes."""

    def __init__(
        self,
        A: Any,
        *,
        M: Any = None,
        callback: Callable[[Any], Any] | None = None,
        precondition_from: Any = None,
        fields: Any = None,
        **options: Any,
    ) -> None:
        self._set_up(A, M, precondition_from, fields, options)
        self._callback = callback

    def solve(
        self,
        b: Any,
        x0: Any = None,
        *,
        trans: Literal["N", "T", "H"] = "N",
        callback: Callable[[Any], Any] | None = None,
        **changes: Any,
    ) -> tuple[Any, Report]:
        """Solves A x = b, and returns x and a report; see `cusp.solve`.

        Args:
            trans: "T" or "H" solves with the transpose or the adjoint, from the same set-up.
            **changes: `tolerance`, `absolute_tolerance`, `error_tolerance` or `max_iterations`, for
                this solve alone.
        """
        x, report = self._solve(b, x0, callback or self._callback, trans, **changes)
        return x, warned_of(report, self.shape[0] == self.shape[1])

    def update_values(self, A: Any, *, M: Any = None, precondition_from: Any = None) -> None:
        """Takes a matrix or operator with new values, and keeps what it can of the set-up.

        With a new pattern it sets up anew, and the next report's `rebuilt` says so. `M` and
        `precondition_from` stay as they were unless they are given.

        Raises:
            ValueError: The shape differs. The solver is then as it was.
        """
        if self._A is None and precondition_from is not None:
            raise ValueError("precondition_from needs a solver that was made from an operator")
        if self._M is None and M is not None:
            raise ValueError("M needs a solver that was made with one")
        entries = A if self._A is None else precondition_from
        matrix = None if entries is None else Sparse("A", entries)
        if matrix is not None and matrix.shape != self.shape:
            raise ValueError(f"A had the shape {self.shape}, but now has {matrix.shape}")
        kinds = [] if matrix is None else [matrix.values.kind]
        call = Call(self._device, *self._operator_kinds(), *kinds)
        arrays = None if matrix is None else matrix.export(call, self._types)
        with self._turn():
            for own, given in ((self._A, A), (self._M, M)):
                if own is not None and given is not None:
                    own.become(given)
            self._core.update_values(arrays, call.stream)

    @classmethod
    def _for_vectors_like(
        cls,
        b: Dense,
        A: Any,
        M: Any = None,
        precondition_from: Any = None,
        fields: Any = None,
        **options: Any,
    ) -> "Solver":
        """Its type, its device and the arrays that its operators get suit b too."""
        solver = cls.__new__(cls)
        solver._set_up(A, M, precondition_from, fields, options, b)
        return solver

    def _set_up(
        self, A: Any, M: Any, entries: Any, fields: Any, options: Any, b: Dense | None = None
    ) -> None:
        if is_matrix(A) and entries is not None:
            raise ValueError("precondition_from goes with an operator, but A is a matrix")
        matrix = Sparse("A", A) if is_matrix(A) else None
        if entries is not None:
            matrix = Sparse("precondition_from", entries)
        arrays = [one for one in (b, matrix.values if matrix else None) if one is not None]
        usual = arrays[0].kind if arrays else NumPyKind()
        self._A = None if is_matrix(A) else Operator("A", A, usual)
        self.shape = (int(A.shape[0]), int(A.shape[1]))
        if matrix is not None and matrix.shape != self.shape:
            raise ValueError(f"A has the shape {self.shape}, but precondition_from {matrix.shape}")
        self._M = None if M is None else Operator("M", M, usual, (self.shape[1], self.shape[1]))
        self._choose_types(matrix, [one.dtype for one in arrays])

        wanted = Options(options)
        call = wanted.start(*self._operator_kinds(), *(one.kind for one in arrays))
        core = None
        self._device = CPU if call.device == AUTOMATIC else call.device
        if matrix is not None:
            core = _core.Matrix(matrix.export(call, self._types), call.device, call.stream)
            self._device = core.device()
        self._lock = threading.RLock()
        self._is_busy = False
        self._core = _core.Solver(
            core,
            self._A,
            self._M,
            self.shape,
            VALUE_TYPES.index(self.dtype),
            _labels(fields, self.shape[1]),
            wanted.text,
            wanted.hints(call, self.dtype),
            self._device,
            call.stream,
        )

    def _choose_types(self, matrix: Sparse | None, others: list[np.dtype[Any]]) -> None:
        operators = [one for one in (self._A, self._M) if one is not None]
        if self._M and self._M.own_dtype is not None and self._M.own_dtype.kind == "c":
            others = [*others, self._M.own_dtype]
        own = self._A.own_dtype if self._A and self._A.own_dtype is not None else np.dtype(float)
        if matrix is None:
            self._types = built_types(value_types_for(own, *others), [0, 1])
        else:
            self._types = matrix.types_with(*others, *([own] if self._A else []))
        self.dtype = self._types[0]
        for one in operators:
            one.dtype = self.dtype

    def _operator_kinds(self) -> list[NumPyKind]:
        return [one.kind for one in (self._A, self._M) if one is not None]

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._is_busy:
                raise RuntimeError("a solver cannot be used from its own operator or callback")
            self._is_busy = True
            try:
                yield
            finally:
                self._is_busy = False

    def _solve(
        self, given: Any, x0: Any = None, callback: Any = None, trans: str = "N", **changes: Any
    ) -> tuple[Any, Report]:
        """It gives no warning."""
        b = Dense("b", given)
        text = " ".join([transpose_setting(trans, changes), *settings(changes)])
        shape = self.shape if trans.upper() == "N" else (self.shape[1], self.shape[0])
        operands = Operands(shape, self.dtype, b, optional("x0", x0))
        call = Call(self._device, *self._operator_kinds(), b.kind)
        watcher = callback
        if not isinstance(callback, Watcher | None):
            watcher = Watcher(callback, b.kind, shape[1], self.dtype)
        with self._turn():
            described = self._core.solve(text, watcher, *operands.export(call), call.stream)
        return operands.result(), read_report(described)
