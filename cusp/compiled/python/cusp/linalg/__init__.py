"""Stands in for `scipy.sparse.linalg` and `cupyx.scipy.sparse.linalg`.

>>> from cusp.linalg import spsolve

The functions have SciPy's arguments, defaults and results; docs/from-scipy.md lists what differs.
Any other name, such as `LinearOperator`, is SciPy's own.
"""

from typing import Any

import scipy.sparse.linalg

from ._direct import SuperLU, factorized, spilu, splu, spsolve, spsolve_triangular
from ._eigen import eigs, eigsh, lobpcg, svds
from ._krylov import bicg, bicgstab, cg, gmres, minres
from ._least_squares import lsqr

__all__ = [
    "SuperLU",
    "bicg",
    "bicgstab",
    "cg",
    "eigs",
    "eigsh",
    "factorized",
    "gmres",
    "lobpcg",
    "lsqr",
    "minres",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "svds",
]
__all__ += [
    name
    for name in scipy.sparse.linalg.__all__
    if name not in __all__ and callable(vars(scipy.sparse.linalg).get(name))
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(scipy.sparse.linalg, name)
