"""The user's operators and callback, as the library calls them: with addresses."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import CPU, CuPyKind, Dense, NumPyKind, is_instance
from ._matrices import Sparse, is_matrix


def _kind_taken_by(name: str, given: Any, otherwise: NumPyKind) -> NumPyKind:
    if is_matrix(given):
        return Sparse(name, given).values.kind
    if is_instance(given, "cupyx.scipy.sparse.linalg", "LinearOperator"):
        return CuPyKind(sys.modules["cupy"].empty(0))
    is_scipy = is_instance(given, "scipy.sparse.linalg", "LinearOperator")
    return NumPyKind() if is_scipy else otherwise


class Operator:
    """A matrix, anything with `matvec`, or a function.

    It is given arrays of its own library's kind, and if it has none, of the `usual` one.
    """

    def __init__(self, name: str, given: Any, usual: NumPyKind, shape: Any = None) -> None:
        if not (is_matrix(given) or hasattr(given, "matvec") or (shape and callable(given))):
            raise TypeError(
                f"{name} must be a matrix or a LinearOperator of SciPy, CuPy or PyTorch, "
                f"not {type(given).__name__}"
            )
        own_shape = tuple(int(size) for size in getattr(given, "shape", shape or ()))
        if len(own_shape) != 2 or own_shape != (shape or own_shape):
            raise ValueError(f"{name} has the shape {own_shape}, not {shape or 'of a matrix'}")
        self.name = name
        self.given = given
        self.shape = (own_shape[0], own_shape[1])
        self.kind = _kind_taken_by(name, given, usual)
        self.is_on_gpu = self.kind.device != CPU
        dtype = (
            Sparse(name, given).values.dtype if is_matrix(given) else getattr(given, "dtype", None)
        )
        self.own_dtype = None if dtype is None else np.dtype(dtype)
        self.dtype: np.dtype[Any] = np.dtype(np.float64)
        """The solver's type."""

    @property
    def has_adjoint(self) -> bool:
        if not hasattr(self.given, "rmatvec"):
            return is_matrix(self.given)
        if not any(base.__name__ == "LinearOperator" for base in type(self.given).__mro__):
            return True
        # A LinearOperator has the method even if it was given no function for it.
        try:
            self.given.rmatvec(self.kind.zeros(self.shape[:1], self.dtype))
        except NotImplementedError:
            return False
        return True

    def become(self, given: Any) -> None:
        """Stands for another operator from now on, since the library refers to this object."""
        fresh = Operator(self.name, given, self.kind, self.shape)
        if fresh.kind.device != self.kind.device:
            raise ValueError(f"{self.name} is on another device than before")
        self.given, self.kind = given, fresh.kind

    def apply_at(self, x: int, y: int) -> None:
        A = self.given
        product = A.__matmul__ if is_matrix(A) else getattr(A, "matvec", A)
        self._apply(product, x, y, self.shape)

    def apply_adjoint_at(self, x: int, y: int) -> None:
        A = self.given
        product = (lambda v: (A.T @ v.conj()).conj()) if is_matrix(A) else A.rmatvec
        self._apply(product, x, y, self.shape[::-1])

    def _apply(self, product: Callable[[Any], Any], x: int, y: int, shape: tuple[int, ...]) -> None:
        # The user's function may keep its argument, or change it.
        argument = self.kind.contiguous(self.kind.at(x, shape[1], self.dtype), self.dtype, True)
        result = Dense(f"the product with {self.name}", product(argument))
        if result.shape not in ((shape[0],), (shape[0], 1), (1, shape[0])):
            raise ValueError(f"{result.name} must have the shape ({shape[0]},), not {result.shape}")
        if result.dtype.kind == "c" and self.dtype.kind != "c":
            raise TypeError(f"{result.name} is complex, but its dtype is real")
        values = result.array.reshape(-1)
        if type(result.kind) is not type(self.kind) or result.kind.device != self.kind.device:
            values = self.kind.from_numpy(result.kind.to_numpy(values))
        self.kind.at(y, shape[0], self.dtype)[:] = values


class Watcher:
    """The user's callback."""

    def __init__(
        self, function: Callable[..., Any], kind: NumPyKind, size: int, dtype: Any
    ) -> None:
        if not callable(function):
            raise TypeError(f"callback must be a function, not {type(function).__name__}")
        self._function, self._kind, self._size, self._dtype = function, kind, size, dtype

    def _iterate_at(self, x: int) -> Any:
        return self._kind.contiguous(self._kind.at(x, self._size, self._dtype), self._dtype, True)

    def call_at(self, x: int, residual: float) -> bool:
        """Whether to stop. Only True does that, so a callback that returns a norm goes on."""
        try:
            result = self._function(self._iterate_at(x))
        except StopIteration:
            return True
        is_truth = isinstance(result, bool) or str(getattr(result, "dtype", "")).endswith("bool")
        return is_truth and bool(result)
