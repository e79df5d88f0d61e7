"""The solver, multigrid and the eigensolver."""

import operator
import threading
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import Call, Dense, NumPyKind
from ._matrices import Sparse, has_types
from ._options import Options
from ._report import Report, read_report, report_from


def gpu_name(number: int = 0) -> str | None:
    """The name of the GPU with that number, or None if cusp cannot use one."""
    try:
        return _core.gpu_name(number)
    except RuntimeError:
        return None


def _starting_columns(
    kind: NumPyKind, guess: Dense | None, shape: tuple[int, int], dtype: Any
) -> Any:
    """A new array of `kind` for the library to overwrite, with one row for each column."""
    if guess is None:
        return kind.zeros(shape, dtype)
    guess.require_rows(shape[1])
    columns = guess.columns(dtype, copy=True)
    if columns.shape[0] != shape[0]:
        raise ValueError(f"{guess.name} must have {shape[0]} columns, not {columns.shape[0]}")
    if type(guess.kind) is type(kind) and guess.kind.device == kind.device:
        return columns
    return kind.from_numpy(guess.kind.to_numpy(columns))


class _Operands:
    """An input and its output as the library takes them.

    A real matrix takes the two parts of a complex input as columns of their own.
    """

    def __init__(
        self, shape: tuple[int, int], dtype: np.dtype[Any], given: Dense, guess: Dense | None = None
    ) -> None:
        given.require_rows(shape[0])
        given.require_in_range(dtype)
        self._given = given
        self._dtype = dtype
        self._is_split = given.dtype.kind == "c" and dtype.kind != "c"
        whole = np.result_type(dtype, np.complex64) if self._is_split else dtype
        columns = given.columns(whole)
        self._count = columns.shape[0]
        start = _starting_columns(given.kind, guess, (self._count, shape[1]), whole)
        self._input = self._split(columns)
        self._output = self._split(start)

    def _split(self, columns: Any) -> Any:
        if not self._is_split:
            return columns
        parts = self._given.kind.zeros((2 * self._count, columns.shape[1]), self._dtype)
        parts[: self._count] = columns.real
        parts[self._count :] = columns.imag
        return parts

    def export(self, call: Call) -> tuple[Any, Any]:
        kind = self._given.kind
        return call.export(kind, self._input), call.export(kind, self._output)

    def result(self) -> Any:
        output = self._output
        if self._is_split:
            output = output[: self._count] + 1j * output[self._count :]
        return self._given.shaped_like(output)


def _optional(name: str, array: Any) -> Dense | None:
    return None if array is None else Dense(name, array)


def solve(A: Any, b: Any, x0: Any = None, **options: Any) -> tuple[Any, Report]:
    """Solves A x = b with a method that suits A, and returns x and a report.

    Args:
        A: A sparse matrix of SciPy, CuPy or PyTorch. If it is not square, x is the least-squares
            solution.
        b: A vector, or an array with a right-hand side in each column. x is of its kind, on its
            device, and has as many dimensions.
        x0: The first guess, by default zero.
        **options: Those of cusp::solver, such as `tolerance=1e-10`, `method="gmres"`,
            `preconditioner="ilut"`, `max_iterations=100` or `amg={"sweeps": 2}`; the arrays
            `coordinates`, `near_null_space` and `null_space`; and `device`, which is "auto",
            "cpu", "gpu" for the current GPU, a GPU's number, or a device of PyTorch or CuPy.

    Raises:
        ValueError: A shape, an index or an option is wrong.
        TypeError: An argument is of the wrong kind.

    Warns:
        ConvergenceWarning: The true residual or the estimated error does not meet its tolerance.
    """
    matrix = Sparse("A", A)
    right = Dense("b", b)
    wanted = Options(options)
    types = matrix.types_with(right.dtype)
    operands = _Operands(matrix.shape, types[0], right, _optional("x0", x0))
    call = wanted.start(right, matrix.values)
    core = _core.Matrix(matrix.export(call, types), call.device, call.stream)
    hints = wanted.hints(call, types[0])
    described = core.solve(wanted.text, hints, *operands.export(call), call.stream)
    return operands.result(), report_from(described, matrix.shape[0] == matrix.shape[1])


class _SetUp:
    """What is made from a matrix once, and does not refer to it afterwards."""

    shape: tuple[int, int]
    """The shape of the matrix."""
    dtype: np.dtype[Any]
    """The type in which it computes."""

    def _set_up(self, make: Any, A: Any, options: dict[str, Any]) -> Any:
        matrix = Sparse("A", A)
        wanted = Options(options)
        self.shape = matrix.shape
        self._types = matrix.types_with()
        self.dtype = self._types[0]
        call = wanted.start(matrix.values)
        core = _core.Matrix(matrix.export(call, self._types), call.device, call.stream)
        self._device = core.device()
        return make(core, wanted.text, wanted.hints(call, self.dtype), call.stream)


class Solver(_SetUp):
    """Keeps its set-up for many solves. It takes the options of `solve`, and computes in A's type.

    Threads that share one take turns.
    """

    def __init__(self, A: Any, **options: Any) -> None:
        self._core: _core.Solver = self._set_up(_core.Solver, A, options)
        self._lock = threading.Lock()

    def solve(self, b: Any, x0: Any = None) -> tuple[Any, Report]:
        """Solves A x = b, and returns x and a report; see `cusp.solve`."""
        right = Dense("b", b)
        operands = _Operands(self.shape, self.dtype, right, _optional("x0", x0))
        call = Call(self._device, right)
        with self._lock:
            described = self._core.solve(*operands.export(call), call.stream)
        return operands.result(), report_from(described, self.shape[0] == self.shape[1])

    def update_values(self, A: Any) -> None:
        """Takes a matrix with new values in the same pattern, and keeps what it can of the set-up.

        Raises:
            ValueError: The pattern differs. The solver is then as it was.
        """
        matrix = Sparse("A", A)
        if matrix.shape != self.shape:
            raise ValueError(f"A had the shape {self.shape}, but now has {matrix.shape}")
        call = Call(self._device, matrix.values)
        with self._lock:
            self._core.update_values(matrix.export(call, self._types), call.stream)


class Multigrid(_SetUp):
    """One cycle of algebraic multigrid, as an operator that approximates A's inverse; see `amg`."""

    def __init__(self, A: Any, **options: Any) -> None:
        self._core: _core.Preconditioner = self._set_up(_core.Preconditioner, A, options)
        self._adjoint: _core.Preconditioner | None = None

    def matvec(self, x: Any) -> Any:
        """Applies it to a vector, or to each column of an array. The result is of x's kind."""
        return self._apply(x, is_adjoint=False)

    def rmatvec(self, x: Any) -> Any:
        """Applies its conjugate transpose, whose levels the first call makes."""
        return self._apply(x, is_adjoint=True)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec

    def _apply(self, x: Any, is_adjoint: bool) -> Any:
        given = Dense("x", x)
        operands = _Operands(self.shape, self.dtype, given)
        call = Call(self._device, given)
        core = self._core
        if is_adjoint:
            core = self._adjoint = self._adjoint or _core.Preconditioner(core, call.stream)
        core.apply(*operands.export(call), call.stream)
        return operands.result()


def amg(A: Any, **options: Any) -> Multigrid:
    """Sets up multigrid, for the `M` of SciPy's and CuPy's solvers.

    Args:
        A: A square sparse matrix of SciPy, CuPy or PyTorch.
        **options: Those of cusp::precond::amg, such as `sweeps=2`; and `coordinates`,
            `near_null_space` and `device` as for `solve`.

    Raises:
        ValueError: A is not square or lacks a diagonal entry, or an option is wrong.
    """
    shared = ("coordinates", "near_null_space", "device")
    return Multigrid(A, **{key: options.pop(key, None) for key in shared}, amg=options)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    *,
    which: Literal["LA", "SA"] = "LA",
    v0: Any = None,
    **options: Any,
) -> tuple[Any, Any]:
    """Finds the outer eigenpairs of A x = w M x by LOBPCG.

    Args:
        A: A Hermitian sparse matrix of SciPy, CuPy or PyTorch.
        k: The number of pairs.
        M: A positive definite matrix, such as the mass. By default it is the identity.
        which: "LA" for the largest eigenvalues, or "SA" for the smallest, which takes multigrid if
            A has a full diagonal.
        v0: A guess in each of k columns.
        **options: `tolerance`, for the residuals over |w|; `max_iterations`; and `preconditioner`,
            its options, `coordinates`, `near_null_space` and `device` as for `solve`. The vectors
            stay orthogonal to the array `null_space`.

    Returns:
        The eigenvalues, rising, and an array with a vector in each column, both of A's kind. If
        float32 cannot give them, they are computed in float64 and then rounded.

    Raises:
        ValueError: A is not Hermitian, M is indefinite, or a shape or an option is wrong.

    Warns:
        ConvergenceWarning: A residual does not meet the tolerance.
    """
    matrix = Sparse("A", A)
    mass = None if M is None else Sparse("M", M)
    wanted = Options(options)
    if which not in ("LA", "SA"):
        raise ValueError(f"which must be 'LA' (largest) or 'SA' (smallest), not {which!r}")
    if not 1 <= operator.index(k) <= matrix.shape[0]:
        raise ValueError(f"k must be from 1 to {matrix.shape[0]}, not {k}")
    parts = [matrix.values] if mass is None else [matrix.values, mass.values]
    types = matrix.types_with(*(part.dtype for part in parts))
    kind = matrix.values.kind
    vectors = _starting_columns(kind, _optional("v0", v0), (k, matrix.shape[0]), types[0])
    values = np.zeros(k)
    call = wanted.start(*parts)

    def find(types: tuple[np.dtype[Any], np.dtype[Any]], vectors: Any) -> tuple[str, str, int]:
        def on_device(one: Sparse) -> _core.Matrix:
            return _core.Matrix(one.export(call, types), call.device, call.stream)

        return on_device(matrix).eigenpairs(
            None if mass is None else on_device(mass),
            which == "LA",
            wanted.text,
            wanted.hints(call, types[0]),
            values,
            call.export(kind, vectors),
            call.stream,
        )

    described = find(types, vectors)
    wide = (np.dtype(np.float64), types[1])
    if types[0] == np.float32 and not read_report(described).converged and has_types(*wide):
        wide_vectors = kind.contiguous(vectors, wide[0])
        described = find(wide, wide_vectors)
        vectors = kind.contiguous(wide_vectors, types[0])
    report_from(described)
    return kind.from_numpy(values.astype(np.finfo(types[0]).dtype)), vectors.T
