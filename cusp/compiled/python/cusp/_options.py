"""Turns keyword arguments into the library's options, hints and device."""

import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ._arrays import CPU, Call, Dense

AUTOMATIC = -2
HINTS = ("coordinates", "near_null_space", "null_space")


def _settings(options: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in options.items():
        name = f"{prefix}{key}"
        if value is None:
            continue
        if isinstance(value, Mapping):
            yield from _settings(value, name + ".")
            continue
        if not isinstance(value, str | Real | np.bool_):
            raise TypeError(f"the option {name} must be a number or a word, not {value!r}")
        word = str(value).removesuffix(".0")
        # One option must not spell another.
        if not re.fullmatch(r"[\w.-]+=[\w.+-]+", f"{name}={word}", re.ASCII):
            raise ValueError(f"{name}={value!r} is no option")
        yield f"{name}={word}"


class Options:
    def __init__(self, given: Mapping[str, Any]) -> None:
        rest = dict(given)
        self._device = rest.pop("device", None)
        self._hints = [
            Dense(name, rest.pop(name))
            if rest.get(name) is not None and not isinstance(rest[name], str)
            else None
            for name in HINTS
        ]
        self.text = " ".join(_settings(rest))

    def start(self, *arrays: Dense) -> Call:
        """Chooses the device, which by default is that of the arrays if they are on a GPU."""
        arrays = (*arrays, *(hint for hint in self._hints if hint is not None))
        holder = next((a.kind.device for a in arrays if a.kind.device != CPU), None)
        choices = {
            "auto": AUTOMATIC if holder is None else holder,
            "cpu": CPU,
            "gpu": holder or 0,
        }
        wanted = "auto" if self._device is None else self._device
        if isinstance(wanted, int) and wanted >= 0:
            return Call(wanted, *arrays)
        if not isinstance(wanted, str) or wanted.lower() not in choices:
            raise ValueError(f"device must be 'auto', 'cpu', 'gpu' or a number, not {wanted!r}")
        return Call(choices[wanted.lower()], *arrays)

    def hints(self, call: Call, dtype: np.dtype[Any]) -> list[Any]:
        def export(hint: Dense) -> Any:
            if len(hint.shape) not in (1, 2):
                raise ValueError(f"{hint.name} cannot have the shape {hint.shape}")
            wanted = np.finfo(dtype).dtype if hint.name == "coordinates" else dtype
            return call.export(hint.kind, hint.columns(wanted))

        return [None if hint is None else export(hint) for hint in self._hints]
