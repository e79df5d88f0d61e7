"""Times cusp::direct_solver beside SciPy's splu and MUMPS, and its ordering beside METIS's.

`./run bench direct cpu` builds what this needs. A time is that of the analysis, the factorisation
and one solve, and is the least of several runs.
"""

import argparse
import ctypes
import lzma
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import splu
from systems import SYSTEMS

Run = tuple[float, np.ndarray | None]  # The seconds, and x unless the solver has failed.


class Problem(ctypes.Structure):
    """direct_problem in direct.cpp."""

    _fields_ = [
        *((name, ctypes.c_int) for name in ("order", "is_complex", "symmetry")),
        *((name, ctypes.c_void_p) for name in ("offsets", "columns", "values", "x", "permutation")),
        ("seconds", ctypes.c_double * 2),
        ("operations", ctypes.c_double),
    ]


def call(
    solver: Callable,
    A: sp.csr_matrix,
    b: np.ndarray,
    symmetry: int = 0,
    order: np.ndarray | None = None,
) -> tuple[Problem, np.ndarray | None]:
    x = b.copy()
    arrays = (A.indptr, A.indices, A.data, x, order)
    pointers = (None if array is None else array.ctypes.data for array in arrays)
    problem = Problem(A.shape[0], np.iscomplexobj(b), symmetry, *pointers)
    solver.restype = ctypes.c_bool
    return problem, x if solver(ctypes.byref(problem)) else None


def best_of(run: Callable[[], Run]) -> Run:
    best, x = run()
    for _ in range(min(20, int(4 / (best + 1e-3))) if x is not None else 0):
        best = min(best, run()[0])
    return best, x


def compiled(solver: Callable, A: sp.csr_matrix, b: np.ndarray, symmetry: int = 0) -> Run:
    def run() -> Run:
        problem, x = call(solver, A, b, symmetry)
        return sum(problem.seconds), x

    return best_of(run)


def by_splu(A: sp.csr_matrix, b: np.ndarray) -> Run:
    columns = A.tocsc()

    def run() -> Run:
        start = time.perf_counter()
        x = splu(columns).solve(b)
        return time.perf_counter() - start, x

    return best_of(run)


def symmetry_of(A: sp.csr_matrix) -> int:
    """0 for none, 1 for what may be positive definite, and 2 for any other."""
    if abs(A - A.T).max() > 1e-14 * abs(A).max():
        return 0
    return 1 if not np.iscomplexobj(A) and A.diagonal().min() > 0 else 2


def metis_order(metis: ctypes.CDLL, A: sp.csr_matrix) -> np.ndarray:
    G = sp.csr_matrix((np.ones(A.nnz), A.indices, A.indptr))
    G = (sp.triu(G + G.T, 1) + sp.tril(G + G.T, -1)).tocsr()
    size, order, places = np.int32([A.shape[0]]), *np.empty((2, A.shape[0]), np.int32)
    arrays = (size, G.indptr, G.indices, None, None, order, places)
    metis.METIS_NodeND(*(a if a is None else ctypes.c_void_p(a.ctypes.data) for a in arrays))
    return order


def matrices(names: list[str], size: int) -> Iterator[tuple[str, sp.csr_matrix]]:
    for name in names or SYSTEMS:
        if name in SYSTEMS:
            system = SYSTEMS[name](size)
            # The peers need an enclosed flow's last pressure pinned.
            A = system.A[:-1, :-1] if hasattr(system, "null_space") else system.A
        else:
            with (lzma.open if name.endswith(".xz") else open)(name, "rb") as file:
                A = sp.csr_matrix(scipy.io.mmread(file))
        if A.shape[0] == A.shape[1]:
            yield Path(name).name.split(".")[0], A.astype(np.result_type(A.dtype, float))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench direct cpu", description=__doc__)
    parser.add_argument("module", help=argparse.SUPPRESS)
    parser.add_argument("matrices", nargs="*", help="kinds in systems.py, or Matrix Market files")
    parser.add_argument("--size", type=int, default=60_000, help="the unknowns of each kind")
    parser.add_argument("--no-splu", action="store_true", help="it takes minutes for each 3-D kind")
    parser.add_argument("--no-mumps", action="store_true", help="leave out MUMPS and METIS")
    options = parser.parse_intermixed_args()
    module = ctypes.CDLL(options.module)
    has_mumps = hasattr(module, "by_mumps") and not options.no_mumps

    titles = ("ms", "backward", "error", "splu's error", "over splu", "over MUMPS", "work / METIS")
    print(f"{'':24}" + "".join(f"{title:>13}" for title in titles))
    rows = []
    for name, A in matrices(options.matrices, options.size):
        expected = np.random.default_rng(1).normal(size=A.shape[0])
        b = A @ expected
        seconds, x = compiled(module.by_cusp, A, b)
        if x is None:
            print(f"{name:24}{'refused':>13}", flush=True)
            continue
        row = np.full(len(titles), np.nan)
        row[:2] = 1e3 * seconds, np.max(abs(b - A @ x) / (abs(A) @ abs(x) + abs(b)))
        row[2] = np.linalg.norm(x - expected) / np.linalg.norm(expected)
        if not options.no_splu:
            theirs, x = by_splu(A, b)
            row[3:5] = np.linalg.norm(x - expected) / np.linalg.norm(expected), theirs / seconds
        if has_mumps:
            theirs, x = compiled(module.by_mumps, A, b, symmetry_of(A))
            row[5] = np.nan if x is None else theirs / seconds
            metis = call(module.by_cusp, A, b, order=metis_order(module, A))[0]
            row[6] = call(module.by_cusp, A, b)[0].operations / metis.operations
        rows.append(row)
        print(f"{name:24}" + "".join(f"{figure:13.3g}" for figure in row), flush=True)
    means = np.exp(np.ma.masked_invalid(np.log(np.array(rows) + 1e-300)).mean(0)).filled(np.nan)
    print(f"{'geometric mean':24}" + "".join(f"{figure:13.3g}" for figure in means))


if __name__ == "__main__":
    main()
