import inspect
import os
import re
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import cusp

pytestmark = pytest.mark.filterwarnings("error::cusp.ConvergenceWarning")


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize("family", ["matrix", "array"])
def test_every_format(layout, family, rng):
    dense = rng.random((30, 30)) * (rng.random((30, 30)) < 0.2) + 5 * np.eye(30)
    b = rng.random(30)
    x, report = cusp.solve(getattr(sp, f"{layout}_{family}")(dense), b, tolerance=1e-12)
    assert report.converged and type(x) is np.ndarray
    np.testing.assert_allclose(x, np.linalg.solve(dense, b), atol=1e-11)


def test_blocks_and_dense_matrices(small, rng):
    b = rng.random(64)
    for A in small.tobsr((4, 4)), small.tobsr((2, 4)), small.toarray(), small.todense():
        assert residual(small, cusp.solve(A, b)[0], b) < 1e-8


def test_unsorted_and_duplicate_entries_stay_as_they_are():
    given = np.array([1.0, 2, 2, 3, 1]), np.array([1, 0, 0, 1, 0]), np.array([0, 3, 5])
    A = sp.csr_matrix(tuple(part.copy() for part in given))
    b, guess = np.array([6.0, 7]), np.ones(2)
    np.testing.assert_allclose(cusp.solve(A, b, guess)[0], [1, 2])
    for now, before in zip((A.data, A.indices, A.indptr), given, strict=True):
        assert np.array_equal(now, before)
    assert list(b) == [6, 7] and list(guess) == [1, 1]


@pytest.mark.parametrize(
    ("of_A", "of_b", "of_x"),
    [
        ("int8", "int64", "float64"),
        ("float32", "float64", "float64"),
        ("int64", "float32", "float64"),
        ("float64", ">f8", "float64"),
        ("float64", "complex64", "complex128"),
        ("complex128", "bool", "complex128"),
    ],
)
def test_mixed_types(small, of_A, of_b, of_x):
    A, b = small.astype(of_A), np.arange(64).astype(of_b)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    x, _ = cusp.solve(A, b)
    assert x.dtype == of_x and residual(small, x, b) < 1e-8


def test_floats(small):
    if not cusp._core.has_types(1, 0):
        pytest.skip("cusp was built without float")
    x, report = cusp.solve(small.astype("float32"), np.ones(64, "float32"))
    assert x.dtype == "float32" and report.tolerance == 1e-5
    assert residual(small, x, np.ones(64)) < 1e-5


def test_vectors_as_users_hold_them(small, rng):
    wide = rng.random((64, 3))
    wide.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + wide[:, 0].tobytes(), offset=1)
    for b in wide[:, 1], wide[::-1, 0], wide[:, :1], wide, wide.tolist(), unaligned:
        x, _ = cusp.solve(small, b)
        assert x.shape == np.shape(b) and residual(small, x, b) < 1e-8


def test_a_solver_keeps_its_set_up_and_not_the_matrix(poisson, rng):
    A, b = poisson.copy(), rng.random(4096)
    solver = cusp.Solver(A, preconditioner="amg", amg={"sweeps": 2}, max_iterations=1e2)
    A.data *= 2
    x, report = solver.solve(b)
    assert residual(poisson, x, b) < 1e-8 and report.iterations < 25 and "AMG" in str(report)
    assert solver.solve(b, x)[1].iterations == 0
    solver.update_values(A)
    b = b + 1j * rng.random(4096)
    assert residual(A, solver.solve(b)[0], b) < 1e-8
    wider = A + sp.eye(4096) + 0.1 * (sp.eye(4096, k=2) + sp.eye(4096, k=-2))
    solver.update_values(wider)
    x, report = solver.solve(b)
    assert report.rebuilt and residual(wider, x, b) < 1e-8
    with pytest.raises(ValueError, match="shape"):
        solver.update_values(A[:10, :10])


def test_singular_and_rectangular_systems(small, rng):
    floating = small - sp.diags(small @ np.ones(64))
    b = rng.random(64)
    with pytest.warns(cusp.ConvergenceWarning, match="least squares"):
        x, report = cusp.solve(floating, b, null_space=np.ones(64))
    assert report.null_space_dimension == 1 and residual(floating, x, b - b.mean()) < 1e-7
    tall = small[:, :40]
    np.testing.assert_allclose(
        cusp.solve(tall, b)[0], np.linalg.lstsq(tall.toarray(), b, rcond=None)[0], atol=1e-5
    )


def test_a_failed_solve_warns_at_the_caller(poisson):
    with pytest.warns(cusp.ConvergenceWarning, match="iteration limit") as caught:
        _, report = cusp.solve(poisson, np.ones(4096), method="cg", max_iterations=2)
    assert not report.converged and caught[0].filename == __file__


def test_bad_input(small):
    b = np.ones(64)
    wrong, wrapping = small.copy(), small.copy()
    wrong.indices[5] = 64
    wrapping.indices = wrapping.indices.astype(np.int64) + 2**32
    for error, cause, arguments, options in [
        (ValueError, "shape", (small, b[1:]), {}),
        (ValueError, "x0", (small, b, np.ones((64, 2))), {}),
        (ValueError, "column_indices", (wrong, b), {}),
        (ValueError, "out of range", (wrapping, b), {}),
        (ValueError, "tolerance", (small, b), {"tol": 1}),
        (ValueError, "no option", (small, b), {"method": "cg tolerance=1"}),
        (ValueError, "device", (small, b), {"device": "abacus"}),
        (ValueError, "coordinates", (small, b), {"coordinates": np.ones((5, 2))}),
        (TypeError, "matrix", ([[1.0]], b), {}),
        (TypeError, "numbers", (small, ["a"] * 64), {}),
        (TypeError, "dense", (small, small), {}),
        (TypeError, "complex", (small, b, 1j * b), {}),
        (TypeError, "tolerance", (small, b), {"tolerance": [1]}),
    ]:
        with pytest.raises(error, match=cause):
            cusp.solve(*arguments, **options)


def test_multigrid_serves_scipy(poisson, rng):
    b, steps = rng.random(4096), []
    x, info = spla.cg(poisson, b, M=cusp.amg(poisson, sweeps=1), callback=steps.append)
    assert info == 0 and len(steps) < 20 and residual(poisson, x, b) < 1e-5


@pytest.mark.parametrize("which", ["SA", "LA"])
@pytest.mark.parametrize("has_mass", [False, True])
def test_eigenpairs(small, which, has_mass, rng):
    M = sp.diags(1 + rng.random(64)) if has_mass else sp.identity(64)
    values, vectors = cusp.eigsh(small, 3, M if has_mass else None, which=which)
    known = scipy.linalg.eigvalsh(small.toarray(), M.toarray())
    np.testing.assert_allclose(values, known[:3] if which == "SA" else known[-3:])
    np.testing.assert_allclose(small @ vectors, M @ vectors * values, atol=1e-6)
    with pytest.raises(ValueError, match="Hermitian|symmetric"):
        cusp.eigsh(sp.triu(small), 2)


def test_another_thread_runs_and_can_interrupt():
    n = 1_000_000
    A = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n), format="csr")
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        cusp.solve(A, np.ones(n), method="cg", preconditioner="none", max_iterations=n)
    assert time.monotonic() - start < 10


def test_the_reference_names_every_public_member_and_argument():
    reference = (Path(__file__).parents[2] / "docs/python-reference.md").read_text()
    names = set(cusp.__all__)
    for public in (getattr(cusp, name) for name in cusp.__all__):
        own = vars(public) if inspect.isclass(public) else {"__init__": public}
        names |= set(own) | set(own.get("__annotations__", ()))
        for name, member in own.items():
            if inspect.isfunction(member) and (name == "__init__" or name[0] != "_"):
                names |= set(inspect.signature(member).parameters)
    words = set(re.findall(r"\w+", reference))
    assert {name for name in names if name[0] != "_"} - words == {"self"}
