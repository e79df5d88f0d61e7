"""Preconditioners for other libraries' solvers."""

import threading
from typing import Any

import numpy as np

from . import _core
from ._arrays import Call, Dense
from ._matrices import Sparse
from ._operands import Operands
from ._options import Options


class Preconditioner:
    """An operator that approximates A's inverse. The options are those of `solve`."""

    shape: tuple[int, int]
    """The shape of the matrix."""
    dtype: np.dtype[Any]
    """The type in which it computes."""

    def __init__(self, A: Any, **options: Any) -> None:
        matrix = Sparse("A", A)
        wanted = Options(options)
        self.shape = matrix.shape
        self._types = matrix.types_with()
        self.dtype = self._types[0]
        call = wanted.start(matrix.values.kind)
        core = _core.Matrix(matrix.export(call, self._types), call.device, call.stream)
        self._device = core.device()
        self._core = _core.Preconditioner(
            core, wanted.text, wanted.hints(call, self.dtype), call.stream
        )
        self._adjoint: _core.Preconditioner | None = None
        self._lock = threading.Lock()

    def matvec(self, x: Any) -> Any:
        """Applies it to a vector, or to each column of an array. The result is of x's kind."""
        return self._apply(x, is_adjoint=False)

    def rmatvec(self, x: Any) -> Any:
        """Applies its conjugate transpose, which the first call makes."""
        return self._apply(x, is_adjoint=True)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec

    def update_values(self, A: Any) -> None:
        """Takes a matrix with new values. It keeps what it can if the pattern is the same.

        Raises:
            ValueError: The shape differs, or the diagonal has a zero.
        """
        matrix = Sparse("A", A)
        call = Call(self._device, matrix.values.kind)
        with self._lock:
            self._adjoint = None
            self._core.update_values(matrix.export(call, self._types), call.stream)

    def _apply(self, x: Any, is_adjoint: bool) -> Any:
        given = Dense("x", x)
        operands = Operands(self.shape, self.dtype, given)
        call = Call(self._device, given.kind)
        with self._lock:
            core = self._core
            if is_adjoint:
                core = self._adjoint = self._adjoint or _core.Preconditioner(core, call.stream)
            core.apply(*operands.export(call), call.stream)
        return operands.result()


class Multigrid(Preconditioner):
    """One cycle of algebraic multigrid; see `amg`. `print` shows what it chose, and its levels."""

    def print(self) -> None:
        """Shows what it chose and why, and the sizes of its levels."""
        print(self)

    def __str__(self) -> str:
        with self._lock:
            return self._core.text().rstrip()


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
