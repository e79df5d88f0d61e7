"""Brings a matrix of SciPy, CuPy or PyTorch into a form that the library takes."""

import sys
from typing import Any

import numpy as np

from . import _core
from ._arrays import CPU, Call, Dense, detached, is_instance

# In the order of the C interface's enumerations.
CSR, COO, BSR = range(3)
VALUE_TYPES = [np.dtype(name) for name in ("float64", "float32", "complex128")]
INDEX_TYPES = [np.dtype(name) for name in ("int32", "int64")]


def has_types(value_type: np.dtype[Any], index_type: np.dtype[Any]) -> bool:
    return _core.has_types(VALUE_TYPES.index(value_type), INDEX_TYPES.index(index_type))


def is_sparse(A: Any) -> bool:
    return any(
        name in sys.modules and sys.modules[name].issparse(A)
        for name in ("scipy.sparse", "cupyx.scipy.sparse")
    )


def is_matrix(A: Any) -> bool:
    """Whether it has entries, as opposed to an operator."""
    is_array = isinstance(A, np.ndarray) or is_instance(A, "cupy", "ndarray")
    return is_array or is_instance(A, "torch", "Tensor") or is_sparse(A)


def value_types_for(own: np.dtype[Any], *others: np.dtype[Any]) -> list[int]:
    """The types that suit a matrix beside arrays of the `others`, the best first."""
    inexact = [dtype for dtype in (own, *others) if dtype.kind in "fc"]
    if any(dtype.kind == "c" for dtype in inexact):
        return [2]
    return [1, 0] if own.kind == "f" and all(dtype.itemsize <= 4 for dtype in inexact) else [0]


def built_types(values: list[int], indices: list[int]) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The first pair that the library was built for."""
    for value in values:
        for index in indices:
            if _core.has_types(value, index):
                return VALUE_TYPES[value], INDEX_TYPES[index]
    raise TypeError(
        f"cusp was built without {VALUE_TYPES[values[0]]} values "
        f"and {INDEX_TYPES[indices[0]]} indices"
    )


def _parts_of_sparse(A: Any) -> tuple[int, Any, Any, Any]:
    if A.format == "coo":
        return COO, A.row, A.col, A.data
    if A.format == "bsr" and A.blocksize[0] == A.blocksize[1]:
        return BSR, A.indptr, A.indices, A.data
    if A.format != "csr":
        # CuPy's conversion sorts its input.
        A = (A if isinstance(getattr(A, "data", None), np.ndarray | None) else A.copy()).tocsr()
    return CSR, A.indptr, A.indices, A.data


def _parts_of_tensor(A: Any) -> tuple[int, Any, Any, Any]:
    torch = sys.modules["torch"]
    A = detached(A)
    if A.layout == torch.sparse_csr:
        return CSR, A.crow_indices(), A.col_indices(), A.values()
    if A.layout == torch.sparse_bsr and A.values().shape[1] == A.values().shape[2]:
        return BSR, A.crow_indices(), A.col_indices(), A.values()
    A = A if A.layout == torch.sparse_coo else A.to_sparse_coo()
    if A.sparse_dim() != 2:
        raise TypeError("both dimensions of a sparse tensor must be sparse")
    # These also serve a tensor that is not coalesced.
    return COO, A._indices()[0], A._indices()[1], A._values()


def _parts_of(name: str, A: Any) -> tuple[tuple[int, ...], tuple[int, Any, Any, Any]]:
    is_tensor = is_instance(A, "torch", "Tensor")
    if not is_matrix(A):
        raise TypeError(
            f"{name} must be a matrix of SciPy, CuPy or PyTorch, not {type(A).__name__}"
        )
    if not is_tensor and not is_sparse(A):
        A = Dense(name, A).array
    if len(A.shape) != 2:
        raise ValueError(f"{name} must have two dimensions, not the shape {tuple(A.shape)}")
    if is_tensor:
        return tuple(A.shape), _parts_of_tensor(A)
    if is_sparse(A):
        return A.shape, _parts_of_sparse(A)
    rows, columns = A.nonzero()
    return A.shape, (COO, rows, columns, A[rows, columns])


class Sparse:
    """The three arrays of a matrix, which stay as they are."""

    def __init__(self, name: str, A: Any) -> None:
        shape, (self.layout, *parts) = _parts_of(name, A)
        self.shape = (int(shape[0]), int(shape[1]))
        self.first, self.second, self.values = (Dense(name, part) for part in parts)
        self.block = self.values.shape[1] if self.layout == BSR else 1
        self.entries = self.second.shape[0]
        offsets = self.entries if self.layout == COO else self.shape[0] // self.block + 1
        if (
            self.first.shape != (offsets,)
            or self.values.shape[0] != self.entries
            or len(self.values.shape) != (3 if self.layout == BSR else 1)
        ):
            raise ValueError(f"the lengths of {name}'s arrays do not fit its shape {self.shape}")
        # SciPy lets its arrays have room to spare.
        if self.layout != COO and self.first.kind.device == CPU:
            self.entries = min(self.entries, max(int(self.first.array[-1]), 0))

    def types_with(self, *others: np.dtype[Any]) -> tuple[np.dtype[Any], np.dtype[Any]]:
        """The value and index types for this matrix, beside arrays of the `others`."""
        # Narrow indices are faster, and worth a copy where one is made anyway.
        is_narrow = self.second.dtype.itemsize <= 4 or self.second.kind.device == CPU
        indices = [0, 1] if is_narrow else [1, 0]
        if max(*self.shape, self.entries * self.block**2) >= 2**31:
            indices = [1]
        return built_types(value_types_for(self.values.dtype, *others), indices)

    def export(
        self, call: Call, types: tuple[np.dtype[Any], np.dtype[Any]], has_values: bool = True
    ) -> _core.Arrays:
        value_type, index_type = types

        def indices(part: Dense, array: Any) -> Any:
            # A bad index must not wrap around to a good one.
            if part.dtype.itemsize > index_type.itemsize and array.shape[0] != 0:
                if int(array.min()) < 0 or int(array.max()) >= 2**31:
                    raise ValueError(f"{part.name} has an index that is out of range")
            return call.export(part.kind, part.converted(index_type, array))

        values = np.empty(0, value_type)
        if has_values:
            converted = self.values.converted(value_type, self.values.array[: self.entries])
            values = call.export(self.values.kind, converted)
        return _core.Arrays(
            *self.shape,
            self.layout,
            self.block,
            indices(self.first, self.first.array),
            indices(self.second, self.second.array[: self.entries]),
            values,
        )
