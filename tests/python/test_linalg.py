"""cusp.linalg against dense solutions. scipy_suite/ runs SciPy's own tests on it."""

import warnings

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import cusp
from cusp import linalg


def relative(x, known):
    return np.linalg.norm(x - known) / np.linalg.norm(known)


def random_system(rng, order, dtype=float):
    A = sp.random_array((order, order), density=0.1, rng=rng, dtype=dtype)
    A = sp.diags_array(10.0 ** rng.uniform(-6, 6, order)) @ (A + 3 * sp.eye_array(order))
    return A.astype(dtype).tocsr(), rng.standard_normal((order, 3)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_direct_solves_of_badly_scaled_rows(rng, dtype):
    for order in (1, 7, 60):
        A, X = random_system(rng, order, dtype)
        close = 300 * np.finfo(dtype).eps
        factors = linalg.splu(A)
        solved = [linalg.spsolve(A, A @ X), factors.solve(A @ X)]
        solved += [linalg.spsolve(A, sp.csc_array(A @ X)).toarray()]
        for lower, part in ((True, sp.tril), (False, sp.triu)):
            solved += [linalg.spsolve_triangular(A, part(A) @ X, lower)]
        solved += [linalg.splu(A.T).solve(A @ X, "T"), linalg.splu(A.T.conj()).solve(A @ X, "H")]
        for x in solved:
            assert x.dtype == dtype and relative(x, X) < close


def test_spsolve_is_as_accurate_as_factors_when_it_iterates(rng):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
    A = sp.kronsum(sp.kronsum(line, line), line).tocsr()
    known = rng.standard_normal(A.shape[0])
    assert cusp.solve(A, A @ known, tolerance=0)[1].method != "direct"
    assert relative(linalg.spsolve(A, A @ known), known) < 1e-14


def test_spsolve_tells_of_a_singular_or_ill_conditioned_matrix():
    ones = sp.csr_array(np.ones((2, 2)))
    with pytest.warns(sla.MatrixRankWarning, match="one of many"):
        np.testing.assert_allclose(linalg.spsolve(ones, [2, 2]), [1, 1])
    with pytest.warns(sla.MatrixRankWarning, match="no solution"):
        assert np.isnan(linalg.spsolve(ones, [2, 3])).all()
    with pytest.raises(RuntimeError, match="singular"):
        linalg.splu(ones)
    hilbert = scipy.linalg.hilbert(11)
    with pytest.warns(scipy.linalg.LinAlgWarning, match="ill-conditioned"):
        np.testing.assert_allclose(linalg.spsolve(hilbert, hilbert.sum(1)), 1, atol=0.05)


@pytest.mark.parametrize("name", ["cg", "bicg", "bicgstab", "gmres", "minres"])
def test_krylov_methods(poisson, rng, name):
    known = rng.standard_normal(4096)
    b, method = poisson @ known, getattr(linalg, name)
    for A in (poisson, sla.aslinearoperator(poisson)):
        x, info = method(A, b, 100 * rng.random(4096), rtol=1e-11, M=cusp.amg(poisson))
        assert info == 0 and relative(x, known) < 1e-7
    ours, theirs = (one(poisson, b, maxiter=2) for one in (method, getattr(sla, name)))
    assert ours[1] == theirs[1] == 2
    assert name == "bicg" or relative(ours[0], theirs[0]) < 1e-8


def test_a_tolerance_below_rounding_ends_as_in_scipy_but_warns(small):
    with pytest.warns(cusp.ConvergenceWarning, match="rounding"):
        assert linalg.cg(small, np.arange(64) / 7, rtol=1e-19)[1] == 0


@pytest.mark.parametrize("shape", [(40, 25), (25, 40)])
@pytest.mark.parametrize("damp", [0, 0.7])
@pytest.mark.parametrize("form", [sp.csr_array, np.asarray, sla.aslinearoperator])
def test_lsqr(rng, shape, damp, form):
    A, b, x0 = rng.standard_normal(shape), rng.random(shape[0]), rng.random(shape[1])
    given = {"damp": damp, "atol": 1e-10, "btol": 1e-10, "iter_lim": 500, "x0": x0}
    ours, theirs = linalg.lsqr(form(A), b, **given), sla.lsqr(A, b, **given)
    assert relative(ours[0], theirs[0]) < 1e-7 and ours[1] == theirs[1]
    np.testing.assert_allclose(ours[3:5], theirs[3:5], atol=1e-7)


def test_an_eigensolver_that_runs_out_raises_as_in_scipy(poisson):
    with pytest.raises(linalg.ArpackNoConvergence) as raised:
        linalg.eigsh(sla.aslinearoperator(poisson), 4, which="SA", maxiter=1)
    assert raised.value.eigenvectors.shape == (4096, len(raised.value.eigenvalues))


def test_a_star_import_gives_scipys_other_names_too():
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        exec("from cusp.linalg import *", names)
    assert names["LinearOperator"] is sla.LinearOperator and names["cg"] is linalg.cg
