"""Hands an eigenproblem to the library, and takes its results back."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import AUTOMATIC, CPU, Dense, NumPyKind
from ._matrices import VALUE_TYPES, Sparse, built_types, is_matrix
from ._operators import Operator
from ._options import Options, settings
from ._report import ConvergenceWarning, members_of

# In the order of the C interface's enumeration.
HERMITIAN, GENERAL, SINGULAR = range(3)


@dataclass(frozen=True)
class EigenReport:
    """How a search for eigenvalues or singular values ended. `str` shows it."""

    converged: bool
    """Whether every true residual meets the tolerance, and no value seems to be missing."""
    status: str
    is_count_proved: bool
    """Whether the inertia of factors has shown that no wanted value was missed."""
    residuals: Any
    """For each pair, the norm of A x - w M x over that of M x, in double precision."""
    tolerance: float
    method: str
    preconditioner: str
    reason: str
    """Why the method was chosen."""
    iterations: int
    products: int
    factorizations: int
    seconds: float
    device: str
    """Either "cpu" or "gpu"."""
    history: Any = field(repr=False)
    """For each iteration of LOBPCG and each pair, its value and its residual."""
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True)
class Pairs:
    """Values in a NumPy array, and for each side a row of an array for each of their vectors."""

    values: Any
    vectors: Sequence[Any]
    report: EigenReport

    def taken(self, order: Any) -> "Pairs":
        places = [int(place) for place in order]
        report = replace(self.report, residuals=self.report.residuals[places])
        return Pairs(self.values[places], [rows[places] for rows in self.vectors], report)

    def joined(self, other: "Pairs", kind: NumPyKind) -> "Pairs":
        first, second = self.report, other.report
        report = replace(
            second if first.converged else first,
            is_count_proved=first.is_count_proved and second.is_count_proved,
            residuals=np.concatenate([first.residuals, second.residuals]),
            **{
                name: getattr(first, name) + getattr(second, name)
                for name in ("iterations", "products", "factorizations", "seconds")
            },
        )
        rows = zip(self.vectors, other.vectors, strict=True)
        vectors = [kind.module.concatenate(both) for both in rows]
        return Pairs(np.concatenate([self.values, other.values]), vectors, report)


class Eigenproblem:
    """A and M on their device, for one search or several. It computes in double precision."""

    dtype: np.dtype[Any]
    """That of the results, unless they are complex for a real matrix."""

    def __init__(
        self,
        spectrum_kind: int,
        A: Any,
        M: Any,
        guess: Dense | None,
        options: Mapping[str, Any],
        *,
        preconditioner: Any = None,
        shifted_inverse: Any = None,
        mass_inverse: Any = None,
        is_complex: bool = False,
    ) -> None:
        self._spectrum_kind = spectrum_kind
        rest = dict(options)
        self._on_failure = rest.pop("on_failure", None)
        self._options = Options(rest)
        matrices = [
            Sparse(name, one) if is_matrix(one) else None for name, one in (("A", A), ("M", M))
        ]
        arrays = [one.values for one in matrices if one] + ([guess] if guess else [])
        usual = arrays[0].kind if arrays else NumPyKind()
        own = None if matrices[0] else Operator("A", A, usual)
        self.shape = (int(A.shape[0]), int(A.shape[1]))
        if 0 in self.shape:
            raise ValueError(f"`A` must not be empty, but has the shape {self.shape}")
        order = min(self.shape)
        if guess and (len(guess.shape) not in (1, 2) or guess.shape[0] != order):
            wanted = f"({order},) or ({order}, k)"
            raise ValueError(f"`{guess.name}` must have shape {wanted}, not {guess.shape}")
        others = {
            "M": None if matrices[1] else M,
            "the preconditioner": preconditioner,
            "OPinv": shifted_inverse,
            "Minv": mass_inverse,
        }
        square = (self.shape[1], self.shape[1])
        self._operators = [own] + [
            None if given is None else Operator(name, given, usual, square)
            for name, given in others.items()
        ]
        operators = [one for one in self._operators if one]
        self.kind = own.kind if own else usual
        """That of the results."""

        given_types: list[Any] = [one.values.dtype for one in matrices if one]
        given_types += [one.own_dtype or np.dtype(float) for one in self._operators[:2] if one]
        inexact = [one if one.kind in "fc" else np.dtype(float) for one in given_types]
        least: Any = np.complex64 if is_complex else np.float32
        self.dtype = np.result_type(least, *inexact)
        value_type = 2 if self.dtype.kind == "c" else 0
        wide = VALUE_TYPES[value_type]
        types = [one.types_with(wide) for one in matrices if one]
        types = types or [built_types([value_type], [0, 1])]
        self._types = max(types, key=lambda pair: pair[1].itemsize)
        for one in operators:
            one.dtype = wide

        call = self._call = self._options.start(
            *(one.kind for one in operators), *(one.kind for one in arrays)
        )
        self._matrices = [
            None
            if one is None
            else _core.Matrix(one.export(call, self._types), call.device, call.stream)
            for one in matrices
        ]
        self._guess = guess

    @property
    def is_single(self) -> bool:
        return np.finfo(self.dtype).bits == 32

    def find(self, *, uses_inverse: Any = True, **wanted: Any) -> Pairs:
        """The caller's own options follow those that are `wanted`, and therefore win."""
        call, wide = self._call, self._types[0]
        guess = self._guess and call.export(self._guess.kind, self._guess.columns(wide))
        operators = list(self._operators)
        if not uses_inverse:
            operators[3] = None
        found = _core.Spectrum(
            self._spectrum_kind,
            self._matrices[0],
            self._matrices[1],
            operators,
            self.shape,
            VALUE_TYPES.index(wide),
            " ".join([*settings(wanted), self._options.text]),
            self._options.hints(call, wide),
            guess,
            CPU if call.device == AUTOMATIC else call.device,
            call.stream,
        )
        described, parts = found.describe()
        given = members_of(described)
        given |= {name: np.array(given[name], float) for name in ("residuals", "history")}
        report = EigenReport(**{one.name: given[one.name] for one in fields(EigenReport)})
        values = np.array([complex(*pair) for pair in parts], complex)
        is_general = self._spectrum_kind == GENERAL
        vectors = []
        for are_left in (False, True) if self._spectrum_kind == SINGULAR else (False,):
            shape = (len(values), self.shape[0 if are_left else 1])
            vectors.append(self.kind.zeros(shape, np.dtype(complex) if is_general else wide))
            found.copy_vectors(call.export(self.kind, vectors[-1]), are_left, call.stream)
        return Pairs(values if is_general else values.real, vectors, report)

    def judge(self, pairs: Pairs) -> None:
        """Warns the caller of a public function of a search that failed, or calls their handler."""
        report = pairs.report
        if report.converged:
            return
        if self._on_failure and report.status != "precision limit":
            allowed = max(report.tolerance, 1e-10) * abs(pairs.values)
            found = pairs.taken(np.flatnonzero(report.residuals <= allowed))
            self._on_failure(*self.results(found)[:2], report)
            return
        warnings.warn(
            f"not converged: {report.status} after {report.iterations} iterations, "
            f"with a largest residual of {np.max(report.residuals, initial=0):.3g}",
            ConvergenceWarning,
            stacklevel=3,
        )

    def results(self, pairs: Pairs) -> list[Any]:
        """The values, and the vectors of each side as columns, in A's precision and kind."""
        is_general = self._spectrum_kind == GENERAL
        dtype = np.result_type(self.dtype, np.complex64) if is_general else self.dtype
        values = pairs.values.astype(dtype if is_general else np.finfo(dtype).dtype)
        columns = [self.kind.contiguous(rows, dtype).T for rows in pairs.vectors]
        return [self.kind.from_numpy(values), *columns]
