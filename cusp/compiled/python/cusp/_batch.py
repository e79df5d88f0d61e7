"""Many small systems that share a pattern."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np

from . import _core
from ._arrays import Call, Dense, is_instance
from ._matrices import Sparse, built_types, is_sparse, value_types_for
from ._operands import starting_columns
from ._options import Options, settings, transpose_setting
from ._report import ConvergenceWarning

# As the C interface has them.
OUTCOME = np.dtype(
    [
        ("iterations", "i4"),
        ("status", "u1"),
        ("method", "u1"),
        ("attempts", "u2"),
        ("relative_residual", "f4"),
        ("error_estimate", "f4"),
    ],
    align=True,
)
STATUSES = (
    "running",
    "converged",
    "iteration limit",
    "breakdown",
    "not finite",
    "precision limit",
    "least squares",
    "stagnation",
)
METHODS = ("automatic", "bicgstab", "sparse_lu", "band_lu", "general")


@dataclass(frozen=True)
class SystemReport:
    """How one system of a batch has ended. The members mean what those of `Report` do."""

    converged: bool
    status: str
    method: str
    """One of "bicgstab", "sparse_lu", "band_lu" and "general"."""
    attempts: int
    """The methods that were tried."""
    iterations: int
    relative_residual: float
    error_estimate: float


class BatchReports(Sequence[SystemReport]):
    """A SystemReport for each system. Its attributes are NumPy arrays of their members."""

    def __init__(self, _outcomes: Any) -> None:
        self._outcomes = outcomes = _outcomes
        self.converged = outcomes["status"] == STATUSES.index("converged")
        self.attempts = outcomes["attempts"]
        self.iterations = outcomes["iterations"]
        self.relative_residual = outcomes["relative_residual"]
        self.error_estimate = outcomes["error_estimate"]

    @property
    def status(self) -> Any:
        return np.array(STATUSES)[self._outcomes["status"]]

    @property
    def method(self) -> Any:
        return np.array(METHODS)[self._outcomes["method"]]

    def has_method(self, name: str) -> Any:
        """Whether each x came from that method."""
        return self._outcomes["method"] == METHODS.index(name)

    def __len__(self) -> int:
        return len(self._outcomes)

    @overload
    def __getitem__(self, index: int) -> SystemReport: ...
    @overload
    def __getitem__(self, index: slice) -> "BatchReports": ...
    def __getitem__(self, index: int | slice) -> "SystemReport | BatchReports":
        if isinstance(index, slice):
            return BatchReports(self._outcomes[index])
        iterations, code, method, attempts, residual, error = self._outcomes[index].item()
        status = STATUSES[code]
        return SystemReport(
            status == "converged", status, METHODS[method], attempts, iterations, residual, error
        )

    def __repr__(self) -> str:
        return f"<{np.count_nonzero(self.converged)} of {len(self)} systems converged>"


def _in_stored_order(A: Any) -> Sparse:
    """A pattern whose entries are in the order of A's own values."""
    if is_instance(A, "torch", "Tensor"):
        A = A.detach()
        layout = str(A.layout).removeprefix("torch.sparse_")
    else:
        layout = A.format if is_sparse(A) else type(A).__name__
    if layout not in ("csr", "coo") and not (layout == "csc" and is_sparse(A)):
        raise TypeError(f"A must be a sparse matrix in CSR or COO, or SciPy's CSC, not {layout}")
    return Sparse("A", A.tocoo() if layout == "csc" else A)


class BatchSolver:
    """Keeps the analysis of a pattern for many batches; see `solve_batch`.

    Threads that share one take turns.
    """

    def __init__(self, A: Any, **options: Any) -> None:
        self._pattern = _in_stored_order(A)
        self._options = Options(options)
        self._cores: dict[tuple[Any, int], _core.Batch] = {}
        self._lock = threading.Lock()

    def solve(
        self,
        values: Any,
        b: Any,
        x0: Any = None,
        *,
        trans: Literal["N", "T", "H"] = "N",
        **changes: Any,
    ) -> tuple[Any, BatchReports]:
        """Solves the systems, and returns x and their reports. `changes` hold for this call."""
        x, reports = self._solve(values, b, x0, trans, changes)
        return x, _warned_of(reports)

    def _solve(
        self, given: Any, right: Any, x0: Any, trans: str, changes: dict[str, Any]
    ) -> tuple[Any, BatchReports]:
        values, b = Dense("values", given), Dense("b", right)
        guess = None if x0 is None else Dense("x0", x0)
        order, entries = self._pattern.shape[0], self._pattern.entries
        count = values.shape[0] if values.shape else 0
        for array, length in ((values, entries), (b, order), (guess, order)):
            if array is not None and array.shape != (count, length):
                raise ValueError(
                    f"{array.name} must have a row of {length} for each system, "
                    f"but has the shape {array.shape}"
                )
        types = built_types(value_types_for(values.dtype, b.dtype), [0, 1])
        dtype = types[0]
        call = self._options.start(values.kind, b.kind)
        x = starting_columns(b.kind, guess and Dense("x0", guess.array.T), (count, order), dtype)
        outcomes = np.empty(count, OUTCOME)
        text = " ".join([transpose_setting(trans, changes), self._options.text, *settings(changes)])
        inputs = [call.export(one.kind, one.converted(dtype, one.array)) for one in (values, b)]
        with self._lock:
            core = self._core_for(call, types)
            core.solve(
                text,
                inputs[0],
                inputs[1],
                call.export(b.kind, x),
                outcomes.view(np.uint8),
                call.stream,
            )
        return b.returned(x), BatchReports(outcomes)

    def _core_for(self, call: Call, types: tuple[Any, Any]) -> _core.Batch:
        key = (types[0], call.device)
        if key not in self._cores:
            arrays = self._pattern.export(call, types, has_values=False)
            self._cores[key] = _core.Batch(arrays, call.device, call.stream)
        return self._cores[key]


def _warned_of(reports: BatchReports) -> BatchReports:
    failed = np.flatnonzero(~reports.converged)
    if failed.size != 0:
        warnings.warn(
            f"{failed.size} of {len(reports)} systems have not converged; "
            f"the first is number {failed[0]}, with the status {reports[failed[0]].status!r}",
            ConvergenceWarning,
            stacklevel=3,
        )
    return reports


def solve_batch(
    A: Any,
    values: Any,
    b: Any,
    x0: Any = None,
    *,
    trans: Literal["N", "T", "H"] = "N",
    **options: Any,
) -> tuple[Any, BatchReports]:
    """Solves many small systems that share a pattern, and returns x and a report for each.

    Args:
        A: A square sparse matrix of SciPy, CuPy or PyTorch. Only its pattern counts.
        values: A row for each system, in the order of A's own values, such as `A.data`.
        b: A row for each system. x is of its kind, on its device, and has its shape.
        x0: The first guesses, by default zero.
        trans: "T" solves with the transposes, and "H" with the conjugate transposes.
        **options: `tolerance`, `absolute_tolerance`, `error_tolerance` and `device`, as for
            `solve`, and `method`, the first of `SystemReport.method` to try.

    Warns:
        ConvergenceWarning: Some system has not converged. The others are not affected.
    """
    x, reports = BatchSolver(A, **options)._solve(values, b, x0, trans, {})
    return x, _warned_of(reports)
