"""The dense arrays of NumPy, CuPy and PyTorch, behind one interface.

CuPy and PyTorch are never imported here: whoever holds their arrays has done that. _foreign.py
turns any other library's array into one of these.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _foreign

CPU, AUTOMATIC, CURRENT_GPU = -1, -2, -3


class NumPyKind:
    """Arrays in host memory, and whatever NumPy can make one of."""

    module: Any = np
    device = CPU

    def take(self, array: Any) -> Any:
        if np.ma.is_masked(array):
            raise ValueError("an array with masked elements has no definite values")
        return np.asarray(array)

    def dtype(self, array: Any) -> np.dtype[Any]:
        dtype: np.dtype[Any] = array.dtype
        return dtype

    def contiguous(self, array: Any, dtype: np.dtype[Any], copy: bool = False) -> Any:
        array = array.astype(dtype, order="C", copy=copy)
        return array if array.flags.aligned else array.copy()

    def zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.zeros(shape, dtype)

    def from_numpy(self, array: Any) -> Any:
        return self.module.asarray(array)

    def to_numpy(self, array: Any) -> Any:
        return array

    def at(self, address: int, size: int, dtype: np.dtype[Any]) -> Any:
        """A vector over the library's memory, which is on this kind's device."""
        layout = {"shape": (size,), "typestr": dtype.str, "data": (address, False), "version": 3}
        if self.device == CPU:
            return self.module.asarray(np.asarray(SimpleNamespace(__array_interface__=layout)))
        with self.current():
            return self.module.asarray(SimpleNamespace(__cuda_array_interface__=layout))

    def stream(self) -> int:
        return 0

    def current(self) -> AbstractContextManager[Any]:
        """While it is entered, new arrays are on this kind's device."""
        return nullcontext()

    def export(self, array: Any, stream: int) -> Any:
        """What the library takes, ready for work on `stream`."""
        if self.device == CPU:
            return array
        # DLPack calls the default stream 1, and PyTorch exports only from the current GPU.
        with self.current():
            return array.__dlpack__(stream=-1 if stream == self.stream() else stream or 1)


class CuPyKind(NumPyKind):
    def __init__(self, array: Any) -> None:
        self.module = sys.modules["cupy"]
        self.device = array.device.id

    def take(self, array: Any) -> Any:
        return array

    def contiguous(self, array: Any, dtype: np.dtype[Any], copy: bool = False) -> Any:
        with self.current():
            return array.astype(dtype, order="C", copy=copy)

    def zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        with self.current():
            return super().zeros(shape, dtype)

    def from_numpy(self, array: Any) -> Any:
        with self.current():
            return super().from_numpy(array)

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def stream(self) -> int:
        with self.current():
            return int(self.module.cuda.get_current_stream().ptr)

    def current(self) -> Any:
        return self.module.cuda.Device(self.device)


class TorchKind(NumPyKind):
    def __init__(self, array: Any) -> None:
        if array.device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor must be on the CPU or a CUDA device, not on {array.device}")
        self.module = sys.modules["torch"]
        self.place = array.device
        self.device = array.device.index if array.is_cuda else CPU

    def take(self, array: Any) -> Any:
        if array.layout != self.module.strided:
            raise TypeError("a dense tensor was expected, not a sparse one")
        return detached(array).resolve_conj().resolve_neg()

    def dtype(self, array: Any) -> np.dtype[Any]:
        name = str(array.dtype).removeprefix("torch.")
        return np.dtype({"bfloat16": "float32", "complex32": "complex64"}.get(name, name))

    def contiguous(self, array: Any, dtype: np.dtype[Any], copy: bool = False) -> Any:
        return array.to(getattr(self.module, dtype.name), copy=copy).contiguous()

    def zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.zeros(shape, dtype=getattr(self.module, dtype.name), device=self.place)

    def from_numpy(self, array: Any) -> Any:
        return self.module.tensor(array, device=self.place)

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def stream(self) -> int:
        if self.device == CPU:
            return 0
        return int(self.module.cuda.current_stream(self.place).cuda_stream)

    def current(self) -> Any:
        return self.module.cuda.device(self.place)


def detached(tensor: Any) -> Any:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError(
            "a tensor needs a gradient, which this function would drop; "
            "use cusp.torch.solve, or pass tensor.detach()"
        )
    return tensor.detach()


def is_instance(value: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


class Dense:
    """An array of numbers, with its kind."""

    def __init__(self, name: str, array: Any) -> None:
        self.name = name
        self.kind = NumPyKind()
        self._foreign = None
        if is_instance(array, "jax.core", "Tracer"):
            raise TypeError(f"{name} is being traced by JAX; use cusp.jax.solve")
        is_known = is_instance(array, "cupy", "ndarray") or is_instance(array, "torch", "Tensor")
        if not is_known and _foreign.is_foreign(array):
            self._foreign, array = array, _foreign.adopted(array)
        if is_instance(array, "cupy", "ndarray"):
            self.kind = CuPyKind(array)
        elif is_instance(array, "torch", "Tensor"):
            self.kind = TorchKind(array)
        self.array = self.kind.take(array)
        self.dtype = self.kind.dtype(self.array)
        self.shape: tuple[int, ...] = tuple(self.array.shape)
        if self.dtype.kind not in "biufc":
            raise TypeError(f"{name} must be a dense array of numbers, not {type(array).__name__}")

    def require_rows(self, rows: int) -> None:
        if len(self.shape) not in (1, 2) or self.shape[0] != rows:
            raise ValueError(
                f"{self.name} must have the shape ({rows},) or ({rows}, k), not {self.shape}"
            )

    def converted(self, dtype: np.dtype[Any], array: Any, copy: bool = False) -> Any:
        if self.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"{self.name} is complex, but the matrix is real")
        return self.kind.contiguous(array, dtype, copy)

    def require_in_range(self, dtype: np.dtype[Any]) -> None:
        """Refuses a column that a narrower type would round to zero or to infinity."""
        limits = np.finfo(dtype)
        if (
            self.dtype.kind not in "fc"
            or np.finfo(self.dtype).bits <= limits.bits
            or 0 in self.shape
        ):
            return
        for size in np.atleast_1d(self.kind.to_numpy(self.kind.module.amax(abs(self.array), 0))):
            if 0 < size < float(limits.tiny) or float(limits.max) < size < np.inf:
                raise ValueError(
                    f"{self.name} is of size {size:.3g}, outside the range of the matrix's {dtype}"
                )

    def columns(self, dtype: np.dtype[Any], copy: bool = False) -> Any:
        """One row for each column, which is how the library stores them."""
        return self.converted(
            dtype, self.array[None, :] if len(self.shape) == 1 else self.array.T, copy
        )

    def shaped_like(self, columns: Any) -> Any:
        """The reverse of `columns`, with as many dimensions as this array."""
        return self.returned(columns[0] if len(self.shape) == 1 else columns.T)

    def returned(self, result: Any) -> Any:
        """A result of this array's kind, as the caller gets it."""
        return result if self._foreign is None else _foreign.like(self._foreign, result)


class Call:
    """The device and the stream of one call of the library."""

    def __init__(self, device: int, *kinds: NumPyKind) -> None:
        self.device = device
        on_gpu = [kind for kind in kinds if kind.device != CPU]
        self.stream = on_gpu[0].stream() if on_gpu else 0

    def export(self, kind: NumPyKind, array: Any) -> Any:
        if kind.device != CPU and self.device not in (kind.device, CURRENT_GPU):
            place = "the CPU" if self.device == CPU else f"GPU {self.device}"
            raise ValueError(f"an array is on GPU {kind.device}, but the work is on {place}")
        return kind.export(array, self.stream)
