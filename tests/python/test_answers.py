"""Cases in which a small residual once went with a wrong answer."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from conftest import grid

import cusp

pytestmark = pytest.mark.filterwarnings("error::cusp.ConvergenceWarning")


def error_of(x, right):
    return np.linalg.norm(x - right) / np.linalg.norm(right)


def with_floats():
    if not cusp._core.has_types(1, 0):
        pytest.skip("cusp was built without float")


@pytest.mark.parametrize("phase", [1, 1 + 0.1j])
def test_stiff_ties(poisson, rng, phase):
    ties = sp.hstack([sp.eye(4096), -sp.eye(4096)])
    A = (phase * sp.block_diag([poisson, poisson]) + 1e9 * ties.T @ ties).tocsr()
    right = phase * rng.random(8192)
    x, report = cusp.solve(A, A @ right)
    assert error_of(x, right) < 1e-4 and report.error_estimate <= report.error_tolerance == 1e-4


@pytest.mark.parametrize("options", [{}, {"iterate_first": True}])
def test_complex_least_squares(rng, options):
    A = (rng.random((40, 6)) + 1j * rng.random((40, 6))) * 10.0 ** np.arange(6)
    A = np.c_[A, 1j * A[:, 2]]
    b = rng.random(40) + 1j * rng.random(40)
    for matrix, right in (A, b), (A.conj().T, b[:7]):
        known = np.linalg.lstsq(matrix, right, rcond=1e-12)[0]
        assert error_of(cusp.solve(matrix, right, **options)[0], known) < 1e-4


def test_polynomial_fit(rng):
    t = np.linspace(0, 100, 300)
    A, b = np.vander(t, 9), np.sin(t / 20) + 0.01 * rng.random(300)
    scales = np.linalg.norm(A, axis=0)
    known = np.linalg.lstsq(A / scales, b, rcond=None)[0]
    assert error_of(cusp.solve(A, b)[0] * scales, known) < 1e-6


@pytest.mark.parametrize("size", [1e-50, 1e50])
def test_a_float_solver_refuses_a_b_out_of_its_range(small, size):
    with_floats()
    with pytest.raises(ValueError, match="range of the matrix's float32"):
        cusp.Solver(small.astype("float32")).solve(np.c_[np.ones(64), np.full(64, size)])


@pytest.mark.parametrize("phase", [1, 1 + 0.5j])
def test_multigrid_has_an_adjoint(poisson, rng, phase):
    A = (poisson + phase * sp.diags([-2.0, 2.0], [-1, 0], poisson.shape)).tocsr()
    M, u, v = cusp.amg(A), phase * rng.random(4096), rng.random(4096) / phase
    assert np.vdot(u, M.matvec(v)) == pytest.approx(np.vdot(M.rmatvec(u), v), rel=1e-5)
    steps = []
    x, info = spla.bicg(A, u, M=M, callback=steps.append)
    assert info == 0 and len(steps) < 30 and error_of(A @ x, u) < 1e-4


@pytest.mark.parametrize("preconditioner", [None, "jacobi"])
@pytest.mark.parametrize("kind", ["lone row", "deep well", "wide well"])
def test_the_smallest_eigenvalues_of_an_indefinite_matrix(kind, preconditioner):
    A = grid(36).tolil()
    if kind == "lone row":
        A[0, :] = A[:, 0] = 0
        A[0, 0] = -100
    depth = np.zeros((36, 36))
    depth[9, 9] = 50 * (kind == "deep well")
    depth[15:30, 15:30] = 0.5 * (kind == "wide well")
    A = (A - sp.diags(depth.ravel())).tocsr()
    values, _ = cusp.eigsh(A, 2, which="SA", preconditioner=preconditioner)
    np.testing.assert_allclose(values, scipy.linalg.eigvalsh(A.toarray(), subset_by_index=(0, 1)))


@pytest.mark.parametrize("coupling", [0, 3])
def test_an_indefinite_mass_is_refused(poisson, rng, coupling):
    mass = sp.diags(10.0 ** rng.uniform(-3, 0, 4096)).tolil()
    mass[210, 210] = mass[211, 211] = 1e-3 if coupling else -1e-3
    mass[210, 211] = mass[211, 210] = 1e-3 * coupling
    with pytest.raises(ValueError, match="not positive definite"):
        cusp.eigsh(poisson, 2, mass.tocsr(), which="SA")


def test_eigenvalues_below_the_rounding_of_float():
    with_floats()
    n = 10000
    A = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n), format="csr", dtype="float32")
    values, vectors = cusp.eigsh(A, 3, which="SA")
    assert values.dtype == vectors.dtype == "float32"
    known = 4 * np.sin(np.arange(1, 4) * np.pi / (2 * n + 2)) ** 2
    np.testing.assert_allclose(values, known, rtol=1e-4)
