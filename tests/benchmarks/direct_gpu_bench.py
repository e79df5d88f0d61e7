"""Times cusp::direct_solver on the GPU, beside cuDSS.

`./run bench direct gpu` builds what this needs. Each time is the least of at least two runs.
cuDSS gets the matrix's type, and the fewest steps of refinement, up to two, that give a backward
error of 1e-14. Where that fails it also tries matching, and then LU, and keeps the first setting
that reaches 1e-10, or else the most accurate.
"""

import argparse
import ctypes
import json
import multiprocessing
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from direct_bench import matrices, symmetry_of
from systems import SYSTEMS

STEPS = ("all", "refactor", "solve", "32 solves")
PRECISIONS = ["automatic", "single", "full"]


class Problem(ctypes.Structure):
    """gpu_problem in direct_gpu.cu."""

    _fields_ = [
        *((name, ctypes.c_int) for name in ("order", "is_complex", "symmetry", "setting")),
        *((name, ctypes.c_void_p) for name in ("offsets", "columns", "values", "b", "x")),
        ("seconds", ctypes.c_double * 4),
        *((name, ctypes.c_double) for name in ("backward", "operations", "predicted", "used")),
        ("is_single", ctypes.c_int),
    ]


class Run:
    """One solver's figures. Those of a solver that has failed are infinite."""

    def __init__(self, solver: Callable, A: sp.csr_matrix, symmetry: int, setting: int) -> None:
        self.again = partial(Run, solver, A, symmetry, setting)
        expected = np.random.default_rng(1).normal(size=A.shape[0])
        b = A @ expected
        x = np.empty_like(b)
        pointers = (array.ctypes.data for array in (A.indptr, A.indices, A.data, b, x))
        self.problem = Problem(A.shape[0], np.iscomplexobj(b), symmetry, setting, *pointers)
        solver.restype = ctypes.c_bool
        self.ms, self.backward, self.error = np.full(4, np.inf), np.inf, np.inf
        if solver(ctypes.byref(self.problem)):
            first, second, one, many = self.problem.seconds
            self.ms = 1e3 * np.array([first + one, second + one, one, many])
            self.backward = self.problem.backward
            self.error = float(np.linalg.norm(x - expected) / np.linalg.norm(expected))

    def repeated(self) -> "Run":
        self.ms = np.minimum(self.ms, self.again().ms)
        return self


def by_cudss(solver: Callable, A: sp.csr_matrix) -> Run:
    symmetry = symmetry_of(A)
    runs: list[Run] = []
    for kind, matches in dict.fromkeys([(symmetry, 0), (2 if symmetry else 0, 1), (0, 1)]):
        runs.append(Run(solver, A, kind, matches))
        if runs[-1].backward <= 1e-10:
            break
    return min(runs, key=lambda run: run.backward).repeated()


def load(size: int, name: str) -> list[tuple[str, sp.csr_matrix]]:
    return list(matrices([name], size))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench direct gpu", description=__doc__)
    parser.add_argument("module", help=argparse.SUPPRESS)
    parser.add_argument("matrices", nargs="*", help="kinds in systems.py, or Matrix Market files")
    parser.add_argument("--size", type=int, default=400_000, help="the unknowns of each kind")
    parser.add_argument("--precision", choices=PRECISIONS, default="automatic")
    parser.add_argument("--no-cudss", action="store_true")
    parser.add_argument("--json", type=Path, help="a file for the times, which chart.awk draws")
    options = parser.parse_intermixed_args()
    with multiprocessing.Pool() as pool:
        loaded = pool.map(partial(load, options.size), options.matrices or SYSTEMS, 1)
    module = ctypes.CDLL(options.module)
    has_cudss = hasattr(module, "by_cudss") and not options.no_cudss

    titles = (*STEPS, "backward", "error", "Tflop", "GB planned", "GB used", "single")
    titles += (*STEPS, "backward", "error") if has_cudss else ()
    print(f"{'':24}{'cusp, ms':110}" + ("cuDSS's time over that" if has_cudss else ""))
    print(f"{'':24}" + "".join(f"{title:>11}" for title in titles))
    rows, records = [], []
    for name, A in (pair for pairs in loaded for pair in pairs):
        ours = Run(module.by_cusp, A, 0, PRECISIONS.index(options.precision)).repeated()
        sizes = ours.problem
        row = [*ours.ms, ours.backward, ours.error, sizes.operations / 1e12]
        row += [sizes.predicted / 1e9, sizes.used / 1e9, sizes.is_single]
        if has_cudss:
            theirs = by_cudss(module.by_cudss, A)
            row += [*(theirs.ms / ours.ms), theirs.backward, theirs.error]
            for step, their_ms, our_ms in zip(STEPS, theirs.ms, ours.ms, strict=True):
                case = {"table": f"Direct solver, {step}", "case": name, "baseline": "cuDSS"}
                records.append(json.dumps({**case, "baseline_ms": their_ms, "cusp_ms": our_ms}))
        rows.append(row)
        print(f"{name:24}" + "".join(f"{figure:11.3g}" for figure in row), flush=True)
    if options.json:
        options.json.write_text("[\n" + ",\n".join(records) + "\n]\n")
    table = np.ma.masked_invalid(rows)
    for title, summary in (
        ("geometric mean", np.exp(np.ma.log(table).mean(0))),
        ("least", table.min(0)),
    ):
        print(f"{title:24}" + "".join(f"{figure:11.3g}" for figure in summary.filled(np.nan)))


if __name__ == "__main__":
    main()
