"""Sparse solvers for SciPy, CuPy and PyTorch, on the GPU if there is one.

>>> x, report = cusp.solve(A, b, tolerance=1e-10)
"""

import importlib
from types import ModuleType

from . import _core
from ._batch import BatchReports, BatchSolver, SystemReport, solve_batch
from ._eigen import eigs, eigsh, lobpcg, svds
from ._preconditioners import Multigrid, amg
from ._report import ConvergenceWarning, Report
from ._solvers import Solver, gpu_name, solve
from ._spectrum import EigenReport

__all__ = [
    "BatchReports",
    "BatchSolver",
    "ConvergenceWarning",
    "EigenReport",
    "Multigrid",
    "Report",
    "Solver",
    "SystemReport",
    "amg",
    "eigs",
    "eigsh",
    "gpu_name",
    "lobpcg",
    "solve",
    "solve_batch",
    "svds",
]
__version__: str = _core.version()


def __getattr__(name: str) -> ModuleType:
    """cusp.torch and cusp.jax import their frameworks, so they wait until they are used."""
    if name not in ("torch", "jax"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f".{name}", __name__)
