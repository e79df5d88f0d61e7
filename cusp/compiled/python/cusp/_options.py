"""Turns keyword arguments into the library's options, hints and device."""

import re
import warnings
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from . import _core
from ._arrays import AUTOMATIC, CPU, CURRENT_GPU, Call, Dense, NumPyKind, is_instance
from ._matrices import Sparse

HINTS = ("coordinates", "near_null_space", "null_space")
TRANSPOSES = {"N": "none", "T": "transpose", "H": "adjoint", "C": "adjoint"}


def settings(options: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in options.items():
        name = f"{prefix}{key}"
        if value is None:
            continue
        if isinstance(value, Mapping):
            yield from settings(value, name + ".")
            continue
        if not isinstance(value, str | Real | np.bool_):
            raise TypeError(f"the option {name} must be a number or a word, not {value!r}")
        word = str(value).removesuffix(".0")
        # One option must not spell another.
        if not re.fullmatch(r"[\w.-]+=[\w.+-]+", f"{name}={word}", re.ASCII):
            raise ValueError(f"{name}={value!r} is no option")
        yield f"{name}={word}"


def transpose_setting(trans: str, others: Mapping[str, Any]) -> str:
    if "transpose" in others:
        raise TypeError("for a transposed solve, pass trans='T' or trans='H'")
    if str(trans).upper() not in TRANSPOSES:
        raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
    return f"transpose={TRANSPOSES[trans.upper()]}"


def _device_name(device: Any) -> Any:
    """A word or a number for any way to name a device, PyTorch's and CuPy's too."""
    if is_instance(device, "cupy.cuda", "Device"):
        return device.id
    if is_instance(device, "torch", "device"):
        device = str(device)
    if not isinstance(device, str):
        return "auto" if device is None else device
    name = device.lower().replace("cuda", "gpu")
    return int(name[4:]) if re.fullmatch(r"gpu:[0-9]+", name) else name


class Options:
    def __init__(self, given: Mapping[str, Any]) -> None:
        rest = dict(given)
        self._device = _device_name(rest.pop("device", None))
        self._hints = [
            Dense(name, rest.pop(name))
            if rest.get(name) is not None and not isinstance(rest[name], str)
            else None
            for name in HINTS
        ]
        gradient = rest.pop("gradient", None)
        self._gradient = None if gradient is None else Sparse("gradient", gradient)
        self.text = " ".join(settings(rest))

    def start(self, *kinds: NumPyKind) -> Call:
        """Chooses the device, which by default is that of the arrays if they are on a GPU."""
        arrays = (*kinds, *(hint.kind for hint in self._hints if hint is not None))
        if self._gradient is not None:
            arrays = (*arrays, self._gradient.values.kind)
        holder = next((kind.device for kind in arrays if kind.device != CPU), None)
        choices = {
            "auto": AUTOMATIC if holder is None else holder,
            "cpu": CPU,
            "gpu": CURRENT_GPU if holder is None else holder,
        }
        wanted = self._device
        if isinstance(wanted, Integral) and int(wanted) >= 0:
            return Call(int(wanted), *arrays)
        if not isinstance(wanted, str) or wanted not in choices:
            raise ValueError(f"device must be 'auto', 'cpu', 'gpu' or a number, not {wanted!r}")
        if choices[wanted] == AUTOMATIC and (cause := _core.why_gpu_is_unused()):
            warnings.warn(
                f"cusp works on the CPU, not the GPU: {cause}", RuntimeWarning, stacklevel=1
            )
        return Call(choices[wanted], *arrays)

    def hints(self, call: Call, dtype: np.dtype[Any]) -> list[Any]:
        def export(hint: Dense) -> Any:
            if len(hint.shape) not in (1, 2):
                raise ValueError(f"{hint.name} cannot have the shape {hint.shape}")
            wanted = np.finfo(dtype).dtype if hint.name == "coordinates" else dtype
            return call.export(hint.kind, hint.columns(wanted))

        types = (dtype, np.dtype(np.int32))
        gradient = None if self._gradient is None else self._gradient.export(call, types)
        return [*(None if hint is None else export(hint) for hint in self._hints), gradient]
