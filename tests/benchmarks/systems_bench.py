"""Times cusp::solve with no options, beside each explicit choice and the best other solvers.

`./run bench systems` builds what this needs. Only Maxwell's equations get hints: their gradient and
vertices. A time includes the choice and the set-up, and is the least of several runs. An explicit
choice is stopped at 1.5 times the best time so far. With --solves, one solver takes that many
right-hand sides; an explicit choice then makes three solves, and its quicker later one counts for
the rest.
"""

import argparse
import ctypes
import json
import multiprocessing
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp
from direct_bench import by_splu, matrices
from direct_gpu_bench import by_cudss
from systems import SYSTEMS

# Set-up and solve in ms at 400,000 unknowns, by hypre 3.1.0 on an H200 with a caching allocator:
# the better of two settings of BoomerAMG, or AMS. Debian's build has no GPU code.
HYPRE = {
    "poisson_p2_tet": 51,
    "poisson_p4_tri": 84,
    "elasticity": 127,
    "elasticity_by_component": 538,
    "elasticity_beam": 454,
    "elasticity_nu499": 1177,
    "morley_plate": 2135,
    "dg_p1": 66,
    "dg_p2": 70,
    "maxwell": 112,
    "maxwell_eddy": 147,
}
PRECONDITIONERS = ("jacobi", "amg", "field_split", "cpr", "auxiliary_space", "shifted_multigrid")
CHOICES = ("method=direct", *(f"preconditioner={name}" for name in PRECONDITIONERS))


class Matrix(ctypes.Structure):
    """given_matrix in systems.cpp."""

    _fields_ = [
        *((name, ctypes.c_int) for name in ("rows", "columns")),
        *((name, ctypes.c_void_p) for name in ("offsets", "indices", "values")),
    ]


class Problem(ctypes.Structure):
    """system_problem in systems.cpp."""

    _fields_ = [
        ("is_complex", ctypes.c_int),
        *((name, Matrix) for name in ("A", "gradient")),
        *((name, ctypes.c_void_p) for name in ("vertices", "b")),
        ("options", ctypes.c_char_p),
        ("solves", ctypes.c_int),
        ("time_limit", ctypes.c_double),
        *((name, ctypes.c_void_p) for name in ("x", "seconds", "report")),
        ("report_size", ctypes.c_int),
    ]


@dataclass
class Run:
    """Its seconds are infinite if it was refused or stopped."""

    seconds: np.ndarray
    residual: float
    report: dict[str, Any]

    def total(self, solves: int) -> float:
        rest = (solves - len(self.seconds)) * self.seconds[1:].min() if solves > 3 else 0
        return float(self.seconds.sum() + rest) if np.isfinite(self.seconds).all() else np.inf

    def method(self) -> str:
        steps = self.report.get("attempts", [])
        names = (a["method" if a["preconditioner"] == "none" else "preconditioner"] for a in steps)
        return ", ".join(f"{name} {a['iterations']}" for name, a in zip(names, steps, strict=True))


def described(A: sp.csr_matrix | None) -> Matrix:
    if A is None:
        return Matrix()
    return Matrix(*A.shape, *(array.ctypes.data for array in (A.indptr, A.indices, A.data)))


def run_once(solver: Callable, system: Any, options: str, solves: int, limit: float) -> Run:
    G = getattr(system, "G", None)
    x, seconds = np.zeros_like(system.b), np.full(solves, np.inf)
    report = ctypes.create_string_buffer(1 << 24)
    problem = Problem(
        np.iscomplexobj(x),
        described(system.A),
        described(G),
        None if G is None else system.coordinates.ctypes.data,
        system.b.ctypes.data,
        options.encode(),
        solves,
        limit,
        x.ctypes.data,
        seconds.ctypes.data,
        ctypes.addressof(report),
        len(report),
    )
    if not solver(ctypes.byref(problem)):
        return Run(np.full(solves, np.inf), np.inf, {})
    residual = np.linalg.norm(system.b - system.A @ x) / np.linalg.norm(system.b)
    return Run(seconds, float(residual), json.loads(report.value))


def best_run(run: Callable[[], Run], seconds: float) -> Run:
    """Repeats it up to four times within so many seconds. A first run may load kernels."""
    best = run()
    first = best.seconds.sum()
    for _ in range(int(np.clip(seconds / (first + 1e-9), first < 0.2, 4))):
        best = min(best, run(), key=lambda one: one.seconds.sum())
    return best


def load(size: int, name: str) -> list[tuple[str, Any]]:
    if name in SYSTEMS:
        return [(name, SYSTEMS[name](size))]
    random = np.random.default_rng(1)
    return [
        (short, SimpleNamespace(A=A, b=A @ random.normal(size=A.shape[0])))
        for short, A in matrices([name], size)
    ]


def explicit_runs(
    solver: Callable, system: Any, default: Run, options: argparse.Namespace
) -> Iterator[tuple[str, Run]]:
    best = default.seconds.sum()
    threads = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))
    peak = 3e13 if "gpu" in Path(options.module).name else 6e10 * threads
    for choice in CHOICES:
        whole = 1.5 * best + 0.02
        # No clock stops a factorisation, so its operations are limited.
        text = f"{choice} direct.operation_limit={peak * whole:.3e}"
        limit = whole * min(1, 4 / options.solves)
        once = partial(run_once, solver, system, text, min(options.solves, 3), limit)
        run = best_run(once, options.repeat_seconds)
        if run.residual <= max(1.01e-8, 10 * default.residual):
            best = min(best, run.total(options.solves))
            yield choice.split("=")[1], run


def peer_seconds(name: str, system: Any, options: argparse.Namespace) -> dict[str, float]:
    peers = {}
    if options.splu:
        try:
            peers["splu"] = by_splu(system.A, system.b)[0]
        except RuntimeError:
            peers["splu"] = np.nan
    if options.cudss:
        cudss = ctypes.CDLL(str(Path(options.module).with_name("libdirect-gpu.so"))).by_cudss
        A = system.A[:-1, :-1] if hasattr(system, "null_space") else system.A
        peers["cuDSS"] = by_cudss(cudss, A).ms[0] / 1e3
        peers["hypre"] = HYPRE.get(name, np.nan) / 1e3 if options.size == 400_000 else np.nan
        peers["better"] = np.fmin(peers["cuDSS"], peers["hypre"])
    return peers


def report_on(systems: list[tuple[str, Any]], options: argparse.Namespace) -> None:
    solver = ctypes.CDLL(options.module).by_solver
    solver.restype = ctypes.c_bool
    rows: list[dict[str, float]] = []
    for name, system in systems:
        once = partial(run_once, solver, system, options.options, options.solves, np.inf)
        default = best_run(once, options.repeat_seconds)
        seconds = default.seconds.sum()
        runs = {} if options.only_default else dict(explicit_runs(solver, system, default, options))
        totals = {choice: run.total(options.solves) for choice, run in runs.items()}
        row = {"ms": 1e3 * seconds, "residual": default.residual}
        row["over best"] = seconds / min(totals.values(), default=np.nan)
        for peer, theirs in peer_seconds(name, system, options).items():
            row[f"{peer} / ours"] = theirs / seconds
        if not rows:
            print(f"{'':24}" + "".join(f"{title:>14}" for title in row))
        rows.append(row)
        others = "; ".join(f"{runs[c].method()}: {1e3 * totals[c]:.4g} ms" for c in runs)
        figures = "".join(f"{figure:14.4g}" for figure in row.values())
        print(f"{name:24}{figures}  {default.method()} | {others}", flush=True)
    table = np.ma.masked_invalid([list(row.values()) for row in rows])
    means = np.exp(np.ma.log(table).mean(0))
    for title, line in (("geometric mean", means), ("least", table.min(0)), ("most", table.max(0))):
        print(f"{title:24}" + "".join(f"{figure:14.4g}" for figure in line.filled(np.nan)))


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog="./run bench systems cpu|gpu", description=__doc__)
    made.add_argument("module", help=argparse.SUPPRESS)
    made.add_argument("matrices", nargs="*", help="kinds in systems.py, or Matrix Market files")
    made.add_argument("--size", type=int, default=400_000, help="the unknowns of each kind")
    made.add_argument("--solves", type=int, default=1, help="right-hand sides for one solver")
    made.add_argument("--repeat-seconds", type=float, default=2, help="for each time's repeats")
    made.add_argument("--options", default="", help="what to time in place of the default")
    made.add_argument("--only-default", action="store_true", help="try no explicit choice")
    made.add_argument("--cudss", action="store_true", help="compare with cuDSS and hypre's times")
    made.add_argument("--splu", action="store_true", help="compare with SciPy's splu")
    return made


def main() -> None:
    options = parser().parse_intermixed_args()
    with multiprocessing.Pool() as pool:
        loaded = pool.map(partial(load, options.size), options.matrices or SYSTEMS, 1)
    report_on([pair for pairs in loaded for pair in pairs], options)


if __name__ == "__main__":
    main()
