"""The eigensolver."""

import operator
from typing import Any, Literal

import numpy as np

from . import _core
from ._matrices import Sparse, has_types
from ._operands import optional, starting_columns
from ._options import Options
from ._report import read_report, report_from


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    *,
    which: Literal["LA", "SA"] = "LA",
    v0: Any = None,
    **options: Any,
) -> tuple[Any, Any]:
    """Finds the outer eigenpairs of A x = w M x by LOBPCG.

    Args:
        A: A Hermitian sparse matrix of SciPy, CuPy or PyTorch.
        k: The number of pairs.
        M: A positive definite matrix, such as the mass. By default it is the identity.
        which: "LA" for the largest eigenvalues, or "SA" for the smallest, which takes multigrid if
            A has a full diagonal.
        v0: A guess in each of k columns.
        **options: `tolerance`, for the residuals over |w|; `max_iterations`; and `preconditioner`,
            its options, `coordinates`, `near_null_space` and `device` as for `solve`. The vectors
            stay orthogonal to the array `null_space`.

    Returns:
        The eigenvalues, rising, and an array with a vector in each column, both of A's kind. If
        float32 cannot give them, they are computed in float64 and then rounded.

    Raises:
        ValueError: A is not Hermitian, M is indefinite, or a shape or an option is wrong.

    Warns:
        ConvergenceWarning: A residual does not meet the tolerance.
    """
    matrix = Sparse("A", A)
    mass = None if M is None else Sparse("M", M)
    wanted = Options(options)
    if which not in ("LA", "SA"):
        raise ValueError(f"which must be 'LA' (largest) or 'SA' (smallest), not {which!r}")
    if not 1 <= operator.index(k) <= matrix.shape[0]:
        raise ValueError(f"k must be from 1 to {matrix.shape[0]}, not {k}")
    parts = [matrix.values] if mass is None else [matrix.values, mass.values]
    types = matrix.types_with(*(part.dtype for part in parts))
    kind = matrix.values.kind
    vectors = starting_columns(kind, optional("v0", v0), (k, matrix.shape[0]), types[0])
    values = np.zeros(k)
    call = wanted.start(*(part.kind for part in parts))

    def find(types: tuple[np.dtype[Any], np.dtype[Any]], vectors: Any) -> tuple[str, str, int]:
        def on_device(one: Sparse) -> _core.Matrix:
            return _core.Matrix(one.export(call, types), call.device, call.stream)

        return on_device(matrix).eigenpairs(
            None if mass is None else on_device(mass),
            which == "LA",
            wanted.text,
            wanted.hints(call, types[0]),
            values,
            call.export(kind, vectors),
            call.stream,
        )

    described = find(types, vectors)
    wide = (np.dtype(np.float64), types[1])
    if types[0] == np.float32 and not read_report(described).converged and has_types(*wide):
        wide_vectors = kind.contiguous(vectors, wide[0])
        described = find(wide, wide_vectors)
        vectors = kind.contiguous(wide_vectors, types[0])
    report_from(described)
    return kind.from_numpy(values.astype(np.finfo(types[0]).dtype)), vectors.T
