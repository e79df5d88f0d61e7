"""Times many right-hand sides, batches of systems, and gradients through a solve.

`./run bench many` builds what this needs. A time is the least of several runs, with the arrays on
the device already.

columns    One kept solver with multigrid takes 32 random right-hand sides together, and in turn.
batch      Batches, beside a loop of SciPy's spsolve on the CPU, and on the GPU beside PyTorch's
           dense solve and cuDSS's uniform batch. Only the first of two times has the analysis.
gradients  A solve with its backward pass, over the solve alone, in each framework that is there.
"""

import argparse
import ctypes
import importlib.util
import os
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from exported import benchmark_matrix

import cusp

COLUMN_KINDS = ("varcoef27", "block3", "elasticity", "poisson7", "mesh", "reservoir", "convection")


class Side:
    def __init__(self, name: str) -> None:
        self.is_gpu = name == "gpu"
        self.arrays: Any = importlib.import_module("cupy") if self.is_gpu else np

    def seconds(self, work: Callable[[], Any], most: float = 1.5) -> float:
        times: list[float] = []
        while len(times) < 2 or (len(times) < 10 and sum(times) < most):
            start = time.perf_counter()
            work()
            if self.is_gpu:
                self.arrays.cuda.Device().synchronize()
            times.append(time.perf_counter() - start)
        return min(times)


def columns(side: Side, given: argparse.Namespace) -> None:
    print(f"{'columns':12} {'in turn':>10} {'together':>10} {'share':>6}  iterations")
    for kind in given.kinds or COLUMN_KINDS:
        A = benchmark_matrix(given.module, kind, given.size)
        solver = cusp.Solver(A, preconditioner="amg", device=given.side)
        B = side.arrays.random.default_rng(1).random((given.columns, A.shape[0])).T
        reports: dict[int, cusp.Report] = {}

        def solve(*parts: Any, solver: Any = solver, reports: Any = reports) -> None:
            for part in parts:
                reports[part.ndim] = solver.solve(part)[1]

        alone = side.seconds(partial(solve, *B.T), 0.5)
        together = side.seconds(partial(solve, B), 0.5)
        times = f"{1e3 * alone:7.1f} ms {1e3 * together:7.1f} ms {together / alone:6.2f}"
        print(f"{kind:12} {times}  {reports[1].iterations}, {reports[2].iterations}", flush=True)


def batch_of(side: Side, kind: str, order: int, count: int) -> tuple[sp.csr_matrix, Any]:
    """Unsymmetric systems with random couplings.

    diffusion  A grid of 5 points, whose rows are a hundredth above balance.
    waves      The same with a shift that makes it indefinite.
    network    Five random neighbours a row within 50 places, and rows a tenth above balance.
    """
    if kind == "network":
        rows = np.repeat(np.arange(order), 5)
        ends = (rows + np.random.default_rng(1).integers(-50, 51, rows.size)) % order
        A = sp.csr_matrix((np.ones(rows.size), (rows, ends)), (order, order)) + sp.eye(order)
    else:
        width = max(w for w in range(1, int(order**0.5) + 1) if order % w == 0)
        A = sp.kronsum(*(sp.diags([1.0] * 3, [-1, 0, 1], (m, m)) for m in (width, order // width)))
    A = sp.csr_matrix(A)
    A.eliminate_zeros()
    A.sort_indices()
    xp = side.arrays
    rows = A.tocoo().row
    diagonal = xp.asarray(np.flatnonzero(rows == A.indices))
    values = -0.5 - xp.random.default_rng(1).random((count, A.nnz))
    values[:, diagonal] = 0
    sums = xp.diff(xp.cumsum(values, 1)[:, xp.asarray(A.indptr[1:] - 1)], axis=1, prepend=0)
    values[:, diagonal] = -sums * {"diffusion": 1.01, "waves": 0.9, "network": 1.1}[kind] + 1e-3
    return A, values


def by_spsolve(A: sp.csr_matrix, values: Any, b: Any) -> None:
    A = A.copy()
    for row, right in zip(values, b, strict=True):
        A.data = row
        sla.spsolve(A, right)


def dense_seconds(side: Side, A: sp.csr_matrix, values: Any, b: Any) -> float:
    """NaN where the matrices and their factors would not fit."""
    import torch

    if 8 * b.size * A.shape[0] > 2e10:
        return np.nan
    entries = A.tocoo()
    dense = torch.zeros(len(b), *A.shape, dtype=torch.float64, device="cuda")
    dense[:, entries.row.tolist(), entries.col.tolist()] = torch.from_dlpack(values)
    return side.seconds(partial(torch.linalg.solve_ex, dense, torch.from_dlpack(b)))


def cudss_seconds(module: str, A: sp.csr_matrix, values: Any, b: Any) -> tuple[Any, Any]:
    import cupy

    x = cupy.zeros_like(b)
    arrays = (cupy.asarray(A.indptr), cupy.asarray(A.indices), values, b, x)
    pointers = [ctypes.c_void_p(array.data.ptr) for array in arrays]
    solve = ctypes.CDLL(str(Path(module).with_name("libdirect-gpu.so"))).batch_by_cudss
    solve.restype = ctypes.c_bool
    seconds = (ctypes.c_double * 2)()
    cupy.cuda.Device().synchronize()
    has_worked = solve(A.shape[0], A.nnz, len(b), *pointers, seconds)
    return np.array(seconds) if has_worked else np.full(2, np.nan), x


def batch(side: Side, given: argparse.Namespace) -> None:
    shapes = ((100_000, 50), (10_000, 1000)) if side.is_gpu else ((10_000, 50), (1000, 1000))
    xp = side.arrays
    for count, order in shapes:
        for kind in ("diffusion", "waves", "network"):
            A, values = batch_of(side, kind, order, count)
            b = xp.random.default_rng(2).random((count, order)) - 0.3
            options = {"device": given.side, "method": given.method}
            x, reports = cusp.solve_batch(A, values, b, **options)
            whole = side.seconds(partial(cusp.solve_batch, A, values, b, **options))
            again = side.seconds(partial(cusp.BatchSolver(A, **options).solve, values, b))
            line = f"{count} x {order} {kind:10} {1e3 * whole:8.2f} ms {1e3 * again:8.2f} ms"
            if side.is_gpu:
                theirs, y = cudss_seconds(given.module, A, values, b)
                apart = float((xp.linalg.norm(x - y, axis=1) / xp.linalg.norm(x, axis=1)).max())
                line += f"  dense {dense_seconds(side, A, values, b) / whole:5.1f}"
                line += (
                    f"  cuDSS {theirs[0] / whole:5.1f} {theirs[1] / again:5.1f}, {apart:.0e} apart"
                )
            else:
                line += f"  spsolve {side.seconds(partial(by_spsolve, A, values, b)) / whole:5.1f}"
            methods = zip(*np.unique(reports.method, return_counts=True), strict=True)
            print(line, *(f" {name} {number}" for name, number in methods), flush=True)


def torch_passes(side: Side, A: sp.coo_matrix, values: Any, b: Any) -> tuple[Any, Any]:
    import torch

    place = "cuda" if side.is_gpu else "cpu"
    indices = torch.tensor(np.array([A.row, A.col]), device=place).long()
    inputs = [torch.tensor(one, device=place, requires_grad=True) for one in (values, b)]

    def solve(values: Any, b: Any) -> Any:
        return cusp.torch.solve((indices, values), b)

    forward = partial(solve if values.ndim == 1 else torch.vmap(solve), *inputs)
    return forward, lambda: torch.autograd.grad(forward().square().sum(), inputs)


def jax_passes(_: Side, A: sp.coo_matrix, values: Any, b: Any) -> tuple[Any, Any]:
    import jax
    from jax.experimental import sparse

    jax.config.update("jax_enable_x64", True)
    inputs = [jax.numpy.asarray(one) for one in (values, b, np.array([A.row, A.col]).T)]

    def solve(values: Any, b: Any, indices: Any) -> Any:
        return cusp.jax.solve(sparse.BCOO((values, indices), shape=A.shape), b)

    solve_all = solve if values.ndim == 1 else jax.vmap(solve, (0, 0, None))
    gradient = jax.grad(lambda *given: (solve_all(*given) ** 2).sum(), (0, 1))
    forward, both = (
        partial(lambda own: jax.block_until_ready(own(*inputs)), jax.jit(one))
        for one in (solve_all, gradient)
    )
    return forward, both


def gradients(side: Side, given: argparse.Namespace) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    cases = {}
    for kind in ("unstructured", "convection"):
        A = benchmark_matrix(given.module, kind, given.size).tocoo()
        cases[f"{kind} of {A.shape[0]}"] = (A, A.data)
    for count, order in ((1, 2500), (10_000, 50)):
        A, values = batch_of(Side("cpu"), "diffusion", order, count)
        cases[f"{count} x {order} diffusion"] = (A.tocoo(), values.squeeze())
    for name, passes in (("torch", torch_passes), ("jax", jax_passes)):
        for case, (A, values) in cases.items() if importlib.util.find_spec(name) else ():
            b = np.random.default_rng(1).random((*values.shape[:-1], A.shape[0]))
            forward, both = (side.seconds(one) for one in passes(side, A, values, b))
            print(f"{name:6} {case:26} {1e3 * forward:8.1f} ms {both / forward:5.2f}", flush=True)


def main() -> None:
    sections = {one.__name__: one for one in (columns, batch, gradients)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("module", help=argparse.SUPPRESS)
    parser.add_argument("side", choices=("cpu", "gpu"))
    parser.add_argument("sections", nargs="*", help="by default all")
    parser.add_argument("--kinds", nargs="+", help="of columns: those of problems.h")
    parser.add_argument("--columns", type=int, default=32)
    parser.add_argument("--method", help="the first for a batch to try")
    parser.add_argument("--size", type=float, help="a share of the matrices' full size")
    given = parser.parse_args()
    given.size = given.size or (1 if given.side == "gpu" else 0.03)
    warnings.simplefilter("default", cusp.ConvergenceWarning)
    for name in given.sections or sections:
        sections[name](Side(given.side), given)


if __name__ == "__main__":
    main()
