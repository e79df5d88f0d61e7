"""What a solve did."""

import json
import math
import warnings
from dataclasses import dataclass, field, fields
from typing import Any


class ConvergenceWarning(RuntimeWarning):
    """A result does not meet its tolerance."""


@dataclass(frozen=True)
class Report:
    """How a solve ended. Of several right-hand sides it gives the worst. `str` shows all of it."""

    converged: bool
    """Whether the true residual and the error meet their tolerances."""
    status: str
    """Such as "converged", "iteration limit" or "least squares"."""
    iterations: int
    relative_residual: float
    """The norm of b - A x, computed afresh, over that of b."""
    scaled_residual: float
    """The same with the rows scaled, or NaN if that was not needed."""
    error_estimate: float
    """The norm of the error in x over that of x, as estimated, or NaN if there is no estimate."""
    tolerance: float
    error_tolerance: float
    method: str
    preconditioner: str
    block_size: int
    """The unknowns of a node, as multigrid or block Jacobi took them, and otherwise 0."""
    reason: str
    """Why the method and the preconditioner were chosen."""
    setup_seconds: float
    solve_seconds: float
    null_space_dimension: int
    """The vectors that were projected out of x."""
    removed_from_b: float
    """The share of b's norm that lies outside the matrix's range."""
    rebuilt: bool
    """Whether a stale set-up or a new pattern made it set up anew."""
    device: str
    """Either "cpu" or "gpu"."""
    attempts: list[dict[str, Any]] = field(repr=False)
    """Each method that was tried."""
    columns: list[dict[str, Any]] = field(repr=False)
    """The result for each right-hand side."""
    text: str = field(repr=False)

    @property
    def is_singular(self) -> bool:
        """Whether the solve has shown a square matrix to be singular."""
        return any(column["found_singular"] for column in self.columns)

    def __str__(self) -> str:
        return self.text.rstrip()


def members_of(described: tuple[str, str, int]) -> dict[str, Any]:
    """Of the library's JSON, text and device."""
    as_json, text, device = described
    return {**json.loads(as_json), "text": text, "device": "cpu" if device < 0 else "gpu"}


def read_report(described: tuple[str, str, int]) -> Report:
    given = members_of(described)
    values: dict[str, Any] = {
        one.name: math.nan if given[one.name] is None else given[one.name] for one in fields(Report)
    }
    return Report(**values)


def warned_of(report: Report, expects_solution: bool) -> Report:
    """Warns the caller of a public function if it must."""
    expected = ("converged", "stopped") + (() if expects_solution else ("least squares",))
    if report.status not in expected:
        error = report.error_estimate
        warnings.warn(
            f"not converged: {report.status} after {report.iterations} iterations, "
            f"with a relative residual of {report.relative_residual:.3g}"
            + ("" if math.isnan(error) else f" and an error of about {error:.1g}"),
            ConvergenceWarning,
            stacklevel=3,
        )
    return report
