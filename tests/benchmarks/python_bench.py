"""Times the Python package against CuPy's CG on the GPU, or against PyAMG on one CPU core.

python_bench.py cupy|pyamg FILE...

Each file is a symmetric matrix that scipy.sparse.save_npz wrote. Its right-hand side is the array
in the file of that name with .npy, or else is random.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import cusp


def seconds(work: Callable[[], Any], runs: int) -> float:
    """The least of several runs. The work waits for the GPU."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def require_solved(A: Any, x: Any, b: Any) -> None:
    residual = float(((A @ x - b) ** 2).sum() / (b**2).sum()) ** 0.5
    if not residual < 1e-6:
        sys.exit(f"a residual is {residual}")


def against_cupy(matrix: Any, right: Any) -> float:
    """200 iterations of plain CG on each side, and beside them the default solve."""
    import cupy
    import cupyx.scipy.sparse.linalg

    A, b = cupyx.scipy.sparse.csr_matrix(matrix), cupy.asarray(right)
    plain = {"method": "cg", "preconditioner": "none", "tolerance": 0, "max_iterations": 200}

    def theirs() -> Any:
        x = cupyx.scipy.sparse.linalg.cg(A, b, None, maxiter=200, atol=0, rtol=0)[0]
        cupy.cuda.Device().synchronize()
        return x

    with warnings.catch_warnings(action="ignore", category=cusp.ConvergenceWarning):
        x, report = cusp.solve(A, b, **plain)
        if report.iterations != 200 or not cupy.allclose(x, theirs(), rtol=1e-3, atol=1e-6):
            sys.exit(f"the two sides differ:\n{report}")
        ours = seconds(lambda: cusp.solve(A, b, **plain), 5)
    baseline = seconds(theirs, 3)
    x, report = cusp.solve(A, b)
    require_solved(A, x, b)
    default = seconds(lambda: cusp.solve(A, b), 5)
    print(f"CuPy {1e3 * baseline:.1f} ms, cusp {1e3 * ours:.1f} ms; ", end="")
    print(f"the default solve {1e3 * default:.1f} ms, {report.iterations} iterations; ", end="")
    return baseline / ours


def against_pyamg(A: Any, b: Any) -> float:
    """Set-up and CG to 1e-8, against the faster of PyAMG's classical and aggregation methods."""
    import pyamg

    def theirs(method: Any, best: float) -> float:
        start = time.perf_counter()

        def stop_if_slower(_: Any) -> None:
            if time.perf_counter() - start > best:
                raise TimeoutError

        try:
            x = method(A).solve(b, tol=1e-8, accel="cg", maxiter=1000, callback=stop_if_slower)
        except (TimeoutError, ValueError):  # Its set-up can make NaNs.
            return best
        taken = time.perf_counter() - start
        return min(taken, best) if np.linalg.norm(A @ x - b) < 1e-6 * np.linalg.norm(b) else best

    require_solved(A, cusp.solve(A, b, device="cpu")[0], b)
    ours = seconds(lambda: cusp.solve(A, b, device="cpu"), 2)
    baseline = theirs(pyamg.ruge_stuben_solver, theirs(pyamg.smoothed_aggregation_solver, np.inf))
    print(f"PyAMG {baseline:.2f} s, cusp {ours:.2f} s; ", end="")
    return baseline / ours


def main(peer: str, *files: str) -> None:
    compare = {"cupy": against_cupy, "pyamg": against_pyamg}[peer]
    ratios = []
    for path in map(Path, files):
        A = scipy.sparse.load_npz(path).tocsr()
        given = path.with_suffix(".npy")
        b = np.load(given) if given.exists() else np.random.default_rng(1).random(A.shape[0])
        print(f"{path.stem}: ", end="")
        ratios.append(compare(A, b))
        print(f"speed-up {ratios[-1]:.2f}", flush=True)
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
