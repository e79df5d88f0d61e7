"""Sparse solvers for SciPy, CuPy and PyTorch, on the GPU if there is one.

>>> x, report = cusp.solve(A, b, tolerance=1e-10)
"""

from . import _core
from ._eigen import eigs, eigsh, lobpcg, svds
from ._preconditioners import Multigrid, amg
from ._report import ConvergenceWarning, Report
from ._solvers import Solver, gpu_name, solve
from ._spectrum import EigenReport

__all__ = [
    "ConvergenceWarning",
    "EigenReport",
    "Multigrid",
    "Report",
    "Solver",
    "amg",
    "eigs",
    "eigsh",
    "gpu_name",
    "lobpcg",
    "solve",
    "svds",
]
__version__: str = _core.version()
