"""The vectors of one call, as the library takes them."""

from typing import Any

import numpy as np

from ._arrays import Call, Dense, NumPyKind


def starting_columns(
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


class Operands:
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
        start = starting_columns(given.kind, guess, (self._count, shape[1]), whole)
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


def optional(name: str, array: Any) -> Dense | None:
    return None if array is None else Dense(name, array)
