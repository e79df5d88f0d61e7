"""Arrays of other libraries, which DLPack or the CUDA array interface describes."""

import importlib
import importlib.util
from typing import Any

import numpy as np

from . import _core

DLPACK_CPU = 1


def is_foreign(array: Any) -> bool:
    """Of an array that is not CuPy's or PyTorch's."""
    has_protocol = hasattr(array, "__dlpack__") or hasattr(array, "__cuda_array_interface__")
    return has_protocol and not isinstance(array, np.ndarray)


def _copied_to_host(layout: dict[str, Any]) -> Any:
    shape, dtype = layout["shape"], np.dtype(layout["typestr"])
    host = np.empty(shape, dtype)
    if host.size == 0:
        return host
    strides = layout.get("strides") or host.strides
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    span = np.empty(sum(map(abs, reaches)) + dtype.itemsize, np.uint8)
    address = layout["data"][0]
    device = _core.gpu_holding(address)
    _core.gpu_copy(span.ctypes.data, address - before, span.size, device, layout.get("stream") or 0)
    return np.ndarray(shape, dtype, span, before, strides)


def adopted(array: Any) -> Any:
    """The array as NumPy's or CuPy's. GPU memory is copied to the host only if CuPy is absent."""
    has_dlpack = hasattr(array, "__dlpack__")
    if has_dlpack and array.__dlpack_device__()[0] == DLPACK_CPU:
        return np.from_dlpack(array)
    if importlib.util.find_spec("cupy") is not None:
        cupy = importlib.import_module("cupy")
        return cupy.from_dlpack(array) if has_dlpack else cupy.asarray(array)
    if hasattr(array, "__cuda_array_interface__"):
        return _copied_to_host(array.__cuda_array_interface__)
    return np.from_dlpack(array, device="cpu")


def like(given: Any, result: Any) -> Any:
    """The result in the library of the given array, if that follows the array API standard."""
    if not hasattr(given, "__array_namespace__"):
        return result
    library = given.__array_namespace__()
    if isinstance(result, np.ndarray):
        return library.asarray(result, device=given.device)
    return library.from_dlpack(result)
