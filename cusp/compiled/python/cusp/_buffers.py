"""Contiguous arrays that are known by their address alone, as a framework's operator gets them."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core
from ._arrays import CPU


@dataclass(frozen=True)
class Buffer:
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    owner: Any = None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __getitem__(self, index: int) -> "Buffer":
        offset = index * self.nbytes // self.shape[0]
        return Buffer(self.address + offset, self.shape[1:], self.dtype, self.owner)

    def as_rows(self) -> "Buffer":
        return Buffer(
            self.address, (math.prod(self.shape[:-1]), self.shape[-1]), self.dtype, self.owner
        )

    def view(self) -> Any:
        """What the library takes. Over GPU memory nothing else may read it, nor print it."""
        if self.nbytes == 0:
            return np.empty(self.shape, self.dtype)
        layout = {"shape": self.shape, "typestr": self.dtype.str, "data": (self.address, False)}
        return np.asarray(SimpleNamespace(__array_interface__={**layout, "version": 3}))


@dataclass(frozen=True)
class Place:
    """The device that holds the buffers, and its stream."""

    device: int = CPU
    stream: int = 0

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Buffer:
        if self.device == CPU:
            array = np.empty(shape, dtype)
            return Buffer(array.ctypes.data, shape, dtype, array)
        memory = _core.GpuMemory(math.prod(shape) * dtype.itemsize, self.device)
        return Buffer(memory.address(), shape, dtype, memory)

    def clear(self, buffer: Buffer) -> None:
        if self.device == CPU:
            buffer.view()[...] = 0
        else:
            _core.gpu_clear(buffer.address, buffer.nbytes, self.device, self.stream)

    def convert(self, target: Buffer, source: Buffer) -> None:
        """Between single and double precision."""
        if self.device == CPU:
            with np.errstate(over="ignore"):
                target.view()[...] = source.view()
            return
        widens = target.nbytes > source.nbytes
        wide, narrow = (target, source) if widens else (source, target)
        count = narrow.nbytes // 4
        _core.gpu_convert(wide.address, narrow.address, count, widens, self.device, self.stream)

    def fetch(self, buffer: Buffer) -> Any:
        if self.device == CPU:
            return buffer.view()
        array = np.empty(buffer.shape, buffer.dtype)
        _core.gpu_copy(array.ctypes.data, buffer.address, buffer.nbytes, self.device, self.stream)
        return array

    def send(self, buffer: Buffer, values: Any) -> None:
        array = np.ascontiguousarray(values, buffer.dtype).reshape(buffer.shape)
        if self.device == CPU:
            buffer.view()[...] = array
        else:
            _core.gpu_copy(
                buffer.address, array.ctypes.data, buffer.nbytes, self.device, self.stream
            )
