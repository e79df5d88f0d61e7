"""Sparse solvers for SciPy, CuPy and PyTorch, on the GPU if there is one.

>>> x, report = cusp.solve(A, b, tolerance=1e-10)
"""

from . import _core
from ._eigen import eigsh
from ._multigrid import Multigrid, amg
from ._report import ConvergenceWarning, Report
from ._solvers import Solver, gpu_name, solve

__all__ = [
    "ConvergenceWarning",
    "Multigrid",
    "Report",
    "Solver",
    "amg",
    "eigsh",
    "gpu_name",
    "solve",
]
__version__: str = _core.version()
