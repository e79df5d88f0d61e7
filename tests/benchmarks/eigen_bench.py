"""Times the eigensolvers through Python, beside SciPy's on the CPU or CuPy's on the GPU.

`./run bench eigen` builds what this needs. Both sides get the same matrices and the same call, with
its default tolerance, and their values must agree. A time is the least of several runs, unless the
first is long. A peer that passes --limit is stopped, and the limit then counts as its time.

modes    The 10 lowest modes of each definite kind in systems.py, by eigsh(K, 10, M, sigma=0).
cavity   The 10 modes of a Maxwell cavity nearest a shift, without its gradients.
body     The 20 lowest modes of a 3-D elastic body, given its coordinates. It has no peer.
outer    The 10 largest eigenvalues and singular values of the kinds in matrices.h.
"""

import argparse
import signal
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
import systems
from exported import benchmark_matrix

import cusp

DEFINITE = ("poisson", "elasticity", "morley", "dg", "maxwell")
SYMMETRIC = ("poisson7", "varcoef27", "block3", "mesh")
OTHERS = ("rmat", "circuit", "uniform", "wide")


class Side:
    """Where the matrices are, and the library that they are compared with."""

    def __init__(self, name: str, limit: int) -> None:
        self.name, self.limit = name, limit
        self.peer: Any = sla
        self.matrix: Callable[[Any], Any] = sp.csr_matrix
        self.to_host: Callable[[Any], Any] = np.asarray
        if name == "gpu":
            import cupy
            import cupyx.scipy.sparse.linalg

            self.peer = cupyx.scipy.sparse.linalg
            self.matrix = cupyx.scipy.sparse.csr_matrix
            self.to_host = cupy.asnumpy

    def timed(self, work: Callable[[], Any]) -> tuple[float, Any]:
        """The work returns the values, whose copy waits for the GPU."""
        times: list[float] = []
        while len(times) < 5 and (sum(times) < 3 or (self.name == "gpu" and len(times) < 2)):
            start = time.perf_counter()
            values = np.sort(self.to_host(work()))
            times.append(time.perf_counter() - start)
        return min(times), values

    def ours(self, call: Callable[..., Any], place: int = 0) -> tuple[float, Any, Any]:
        reports = []

        def work() -> Any:
            *results, report = call(device=self.name, return_report=True)
            reports.append(report)
            return results[place]

        return *self.timed(work), reports[-1]

    def compare(self, label: str, name: str, *arguments: Any, **keywords: Any) -> float:
        place = 1 if name == "svds" else 0
        call = partial(getattr(cusp, name), *arguments, **keywords)
        seconds, values, report = self.ours(call, place)

        def stop(*_: Any) -> None:
            raise TimeoutError

        def by_peer() -> Any:
            signal.alarm(self.limit)  # For each run, so that the limit is never more than its time.
            return getattr(self.peer, name)(*arguments, **keywords)[place]

        signal.signal(signal.SIGALRM, stop)
        note = ""
        try:
            theirs, known = self.timed(by_peer)
            if not np.allclose(values, known, rtol=1e-6, atol=0):
                note = explained(values, known)
        except TimeoutError:
            theirs, note = self.limit, "the peer was stopped"
        signal.alarm(0)
        times = f"{theirs:8.3f} s {seconds:8.3f} s {theirs / seconds:7.1f}"
        print(f"{label:32} {times}  {summary(report)}  {note}", flush=True)
        return theirs / seconds


def explained(values: Any, known: Any) -> str:
    """A peer that misses copies of a value goes on to values beyond the wanted ones."""
    is_shared = np.isclose(known[:, None], values, rtol=1e-6, atol=0).any(axis=1)
    if np.any(~is_shared & (known > values[0]) & (known < values[-1])) or not is_shared.any():
        sys.exit(f"the values differ:\n{values}\n{known}")
    return f"the peer missed {np.sum(~is_shared)} copies"


def summary(report: Any) -> str:
    proof = "proved" if report.is_count_proved else "unproved"
    work = f"{report.products} products, {report.factorizations} factorisations"
    return f"{report.method}, {work}, {proof}"


def conclude(label: str, ratios: list[float]) -> None:
    print(f"{label}: mean {np.exp(np.mean(np.log(ratios))):.1f}, worst {min(ratios):.1f}\n")


def modes(side: Side, given: argparse.Namespace) -> None:
    for size in given.unknowns:
        ratios = []
        for name, make in systems.SYSTEMS.items():
            if not name.startswith(DEFINITE) or (given.kinds and name not in given.kinds):
                continue
            system = make(size)
            K, M = system.A.tocsc(), system.M
            ratios.append(side.compare(f"{name} {size}", "eigsh", K, 10, M, sigma=0))
        conclude(f"modes at {size}", ratios)


def cavity(side: Side, given: argparse.Namespace) -> None:
    """The unit cube has pi^2 (2, 2, 2, 3, 3, 5, 5, 5, 5, 5), and the shift is nearer to zero."""
    system = systems.maxwell(given.unknowns[-1])
    K, M, G = (side.matrix(one) for one in (system.K, system.M, system.G))
    seconds, values, report = side.ours(partial(cusp.eigsh, K, 10, M, sigma=5, gradient=G))
    if not np.allclose(values / np.pi**2, [2] * 3 + [3] * 2 + [5] * 5, rtol=0.1):
        sys.exit(f"those are not the cavity's modes: {values}")
    print(f"cavity of {K.shape[0]}: {seconds:.3f} s, {summary(report)}")
    print("over pi^2:", np.round(values / np.pi**2, 3), "\n")


def body(side: Side, given: argparse.Namespace) -> None:
    system = systems.elasticity(round(1e6 * given.size))
    K, M = side.matrix(system.A), side.matrix(system.M)
    call = partial(cusp.eigsh, K, 20, M, which="SA", tol=1e-8, coordinates=system.coordinates)
    seconds, _, report = side.ours(call)
    print(f"body of {K.shape[0]}, to 1e-8: {seconds:.3f} s, {summary(report)}\n")


def outer(side: Side, given: argparse.Namespace) -> None:
    ratios: dict[str, list[float]] = {"eigsh": [], "svds": []}
    for kind in SYMMETRIC + OTHERS:
        if given.kinds and kind not in given.kinds:
            continue
        A = side.matrix(benchmark_matrix(given.module, kind, given.size))
        for name in ("eigsh", "svds") if kind in SYMMETRIC else ("svds",):
            ratios[name].append(side.compare(f"{name} {kind}", name, A, 10))
    for name, found in ratios.items():
        if found:
            conclude(name, found)


def main() -> None:
    sections = {one.__name__: one for one in (modes, cavity, body, outer)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("module", help=argparse.SUPPRESS)
    parser.add_argument("side", choices=("cpu", "gpu"))
    parser.add_argument(
        "sections", nargs="*", help="by default all; CuPy has no shift, so modes is for the CPU"
    )
    parser.add_argument("--kinds", nargs="+", help="only these")
    parser.add_argument(
        "--unknowns", type=int, nargs="+", default=[10000, 60000], help="of modes and cavity"
    )
    parser.add_argument("--size", type=float, help="a share of the full size, for body and outer")
    parser.add_argument("--limit", type=int, default=120, help="a peer's seconds")
    given = parser.parse_args()
    given.size = given.size or (1 if given.side == "gpu" else 0.02)
    warnings.simplefilter("error", cusp.ConvergenceWarning)
    side = Side(given.side, given.limit)
    print(f"{'':32} {'peer':>10} {'cusp':>10} {'ratio':>7}")
    for name in given.sections or list(sections)[given.side == "gpu" :]:
        sections[name](side, given)


if __name__ == "__main__":
    main()
