"""Takes arguments as loosely as SciPy does."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from .._arrays import Dense, is_instance
from .._matrices import is_matrix


@dataclass(frozen=True)
class Product:
    """An operator that takes the arrays of any library."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    matvec: Callable[[Any], Any]
    rmatvec: Callable[[Any], Any]


def matrix_from(given: Any) -> Any:
    """Nested lists become an array, and a matrix or an operator stays."""
    return given if hasattr(given, "shape") else np.atleast_2d(given)


def sparse_module(A: Any) -> Any:
    """That of CuPy or SciPy if A is one of its matrices, and otherwise None."""
    if is_instance(A, "cupyx.scipy.sparse", "spmatrix"):
        return sys.modules["cupyx.scipy.sparse"]
    return scipy.sparse if scipy.sparse.issparse(A) else None


def order_of(A: Any) -> int:
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"the matrix must be square, but has the shape {tuple(A.shape)}")
    return int(A.shape[0])


def result_type(*operands: Any) -> np.dtype[Any]:
    """Integers count as doubles only where nothing is inexact."""
    types = [np.dtype(getattr(one, "dtype", None)) for one in operands if one is not None]
    dtype = np.result_type(*types)
    return np.result_type(dtype, np.float32 if dtype.kind in "fc" else np.float64)


def in_double(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.result_type(dtype, np.float64)


def vector_from(name: str, given: Any, size: int) -> Dense:
    """A single column counts as a vector."""
    vector = Dense(name, given)
    if vector.shape not in ((size,), (size, 1)) and (size, vector.shape) != (1, ()):
        raise ValueError(f"{name} must have the shape ({size},) or ({size}, 1), not {vector.shape}")
    return Dense(name, vector.array.reshape(-1))


def times(A: Any, x: Any) -> Any:
    return (A @ x if is_matrix(A) else A.matvec(x)).reshape(-1)


def adjoint_times(A: Any, x: Any) -> Any:
    return ((A.T @ x.conj()).conj() if is_matrix(A) else A.rmatvec(x)).reshape(-1)


def norm(vector: Any) -> float:
    """The squares of a vector that is very large or small would leave the range."""
    moduli = abs(vector)
    largest = float(moduli.max()) if vector.shape[0] else 0.0
    if not 0 < largest < np.inf:
        return largest
    return largest * math.sqrt(float(((moduli / largest) ** 2).sum()))


def shifted(A: Any, shift: complex, M: Any = None) -> Any:
    """A - shift M, with the identity for a missing M."""
    if module := sparse_module(A):
        if M is None or sparse_module(M):
            return A - shift * (module.identity(A.shape[0], A.dtype) if M is None else M)
    return Product(
        A.shape,
        result_type(A, M, np.asarray(shift)),
        lambda x: times(A, x) - shift * (x if M is None else times(M, x)),
        lambda x: (
            adjoint_times(A, x) - shift.conjugate() * (x if M is None else adjoint_times(M, x))
        ),
    )
