"""The solves behind cusp.torch and cusp.jax.

Their operators take a *stack* of COO matrices: `values` has the shape (systems, nnz), `rows` and
`columns` have one row or as many, and b and x have the shape (right-hand sides, systems, order).
Each level of `vmap` is folded into one of the first two. The work is in double precision.
"""

import itertools
import threading
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._batch import OUTCOME, BatchReports
from ._buffers import Buffer, Place
from ._matrices import COO
from ._options import settings
from ._report import read_report

MOST_BATCH_ROWS = 4096
BATCH_KEYS = {"tolerance", "absolute_tolerance", "error_tolerance"}
NO_HINTS = [None] * 4


def options_text(options: Mapping[str, Any], is_single: bool) -> str:
    """A gradient check needs more than the usual tolerance leaves, so the default is stricter."""
    if "transpose" in options:
        raise TypeError("transpose is no option here; pass the transposed matrix")
    defaults = {} if is_single else {"tolerance": 0}
    return " ".join(settings({**defaults, **options}))


def _in_double(place: Place, buffer: Buffer) -> Buffer:
    dtype = np.result_type(buffer.dtype, np.float64)
    if dtype == buffer.dtype:
        return buffer
    wide = place.empty(buffer.shape, dtype)
    place.convert(wide, buffer)
    return wide


class Stack:
    """One call's matrices."""

    def __init__(
        self, place: Place, order: int, rows: Buffer, columns: Buffer, values: Buffer
    ) -> None:
        self.place, self.order = place, order
        self.rows, self.columns, self.given_values = rows, columns, values
        self.count = values.shape[0]
        self._values: Buffer | None = None

    def values(self) -> Buffer:
        self._values = self._values or _in_double(self.place, self.given_values)
        return self._values

    def arrays(self, system: int) -> _core.Arrays:
        own = min(system, self.rows.shape[0] - 1)
        parts = (self.rows[own], self.columns[own], self.values()[system])
        return _core.Arrays(self.order, self.order, COO, 1, *(part.view() for part in parts))

    def solver(self, system: int, options: str) -> _core.Solver:
        device, stream = self.place.device, self.place.stream
        A = _core.Matrix(self.arrays(system), device, stream)
        return _core.Solver(A, None, None, (0, 0), 0, None, options, NO_HINTS, device, stream)

    def is_batch(self, options: str) -> bool:
        keys = {setting.split("=")[0] for setting in options.split()}
        if self.count < 2 or self.order > MOST_BATCH_ROWS or not keys <= BATCH_KEYS:
            return False
        if self.rows.shape[0] == 1:
            return True
        indices = (self.place.fetch(self.rows), self.place.fetch(self.columns))
        return all((array == array[0]).all() for array in indices)


class SetUp:
    """What a forward pass leaves for the backward one. A number names it while someone keeps it."""

    _known: "weakref.WeakValueDictionary[int, SetUp]" = weakref.WeakValueDictionary()
    _numbers = itertools.count(1)

    def __init__(self, stack: Stack, options: str) -> None:
        place = stack.place
        self._options = options
        self._shape = stack.given_values.shape
        self._solver = stack.solver(0, options) if stack.count == 1 else None
        self._batch = None
        if stack.is_batch(options):
            self._batch = _core.Batch(stack.arrays(0), place.device, place.stream)
        self._lock = threading.Lock()
        self.number = next(self._numbers)
        self._known[self.number] = self

    @classmethod
    def numbered(cls, number: int, stack: Stack, options: str) -> "SetUp":
        """A new one if that is gone."""
        known = cls._known.get(number)
        fits = known is not None and known._shape == stack.given_values.shape
        return known if known is not None and fits else cls(stack, options)

    def solve(self, stack: Stack, transpose: str, b: Buffer, x: Buffer) -> Any:
        """Returns for each right-hand side and system why it has failed, or None."""
        place = stack.place
        causes = np.full(b.shape[:2], None, object)
        if b.nbytes == 0:
            return causes
        right = _in_double(place, b)
        left = x if right is b else place.empty(x.shape, right.dtype)
        place.clear(left)
        change = f"transpose={transpose}"
        with self._lock:
            if self._solver is not None:
                causes[:, 0] = self._causes(self._solver, place, change, right, left)
            for system in self._left_by_batch(stack, change, right, left):
                solver = stack.solver(system, self._options)
                for k in range(b.shape[0]):
                    place.clear(left[k][system])
                    (causes[k, system],) = self._causes(
                        solver, place, change, right[k][system], left[k][system]
                    )
        if left is not x:
            place.convert(x, left)
        return causes

    def _left_by_batch(self, stack: Stack, change: str, b: Buffer, x: Buffer) -> list[int]:
        """The general solver passes singular systems, so those that it took are solved again."""
        if self._batch is None:
            return [] if self._solver is not None else list(range(stack.count))
        is_left = np.zeros(stack.count, bool)
        outcomes = np.empty(stack.count, OUTCOME)
        for k in range(b.shape[0]):
            self._batch.solve(
                f"{self._options} {change}",
                stack.values().view(),
                b[k].view(),
                x[k].view(),
                outcomes.view(np.uint8),
                stack.place.stream,
            )
            reports = BatchReports(outcomes)
            is_left |= ~reports.converged | reports.has_method("general")
        return [int(system) for system in np.flatnonzero(is_left)]

    @staticmethod
    def _causes(
        solver: _core.Solver, place: Place, change: str, b: Buffer, x: Buffer
    ) -> list[str | None]:
        report = read_report(
            solver.solve(change, None, b.as_rows().view(), x.as_rows().view(), place.stream)
        )

        def cause(column: dict[str, Any]) -> str | None:
            if report.is_singular:
                return "the matrix is singular"
            return None if column["converged"] else f"it ended with the status {column['status']!r}"

        return [cause(column) for column in report.columns]
