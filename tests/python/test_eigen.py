"""The eigensolvers beside SciPy's, and beside dense answers."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import cusp


@pytest.fixture
def pencil(rng):
    """A definite pencil with simple values."""
    n = 60
    beside = rng.uniform(-1, -0.5, n - 1)
    K = sp.diags([beside, rng.uniform(2, 6, n), beside], [-1, 0, 1], format="csr")
    M = sp.diags([0.1, rng.uniform(1, 2, n), 0.1], [-1, 0, 1], (n, n), format="csr")
    return K, M


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("has_mass", [False, True])
@pytest.mark.parametrize(
    ("sigma", "mode"),
    [(None, "normal"), (1.1, "normal"), (4.9, "normal"), (1.1, "buckling"), (1.1, "cayley")],
)
def test_eigsh_means_what_scipy_does(pencil, which, has_mass, sigma, mode):
    K, M = pencil
    M = M if has_mass else None
    if mode == "normal":
        K = K - 2 * sp.identity(60)
    theirs = sla.eigsh(K, 5, M, sigma, which, np.cos(np.arange(60)), 40, mode=mode)[0]
    values, X = cusp.eigsh(K, 5, M, sigma, which, mode=mode)
    np.testing.assert_allclose(values, np.sort(theirs), rtol=1e-10)
    np.testing.assert_allclose(K @ X, (M @ X if has_mass else X) * values, atol=1e-11)


def test_the_defaults_and_the_order_of_values_alone():
    A = sp.diags(np.arange(30) - 19.3).tocsr()
    np.testing.assert_allclose(cusp.eigsh(A)[0], np.arange(6) - 19.3)
    for which in ("SM", "SA", "LA", "BE"):
        alone = cusp.eigsh(A, 4, which=which, return_eigenvectors=False)
        theirs = sla.eigsh(A, 4, which=which, return_eigenvectors=False)
        np.testing.assert_allclose(alone, theirs)
    values = cusp.eigsh(sp.diags(np.arange(30.0)), 4, sigma=5, which="BE")[0]
    assert len(np.unique(values.round(9))) == 4
    with pytest.raises(ValueError, match="`which` must be in"):
        cusp.eigsh(A, which="LR")
    with pytest.raises(ValueError, match="1 <= k <= 30"):
        cusp.eigsh(A, 31)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_types_operators_and_reports(pencil, dtype):
    K, M = (one.astype(dtype) for one in pencil)
    known = scipy.linalg.eigvalsh(K.toarray().astype(complex), M.toarray().astype(complex))
    values, X, report = cusp.eigsh(K, M=M, lower=1, upper=2, return_report=True)
    assert X.dtype == dtype and values.dtype == X.real.dtype
    assert report.converged and report.is_count_proved and "inertia proves" in str(report)
    assert report.residuals.shape == values.shape
    np.testing.assert_allclose(values, known[(known >= 1) & (known <= 2)], rtol=1e-6)
    inverse = sla.LinearOperator(
        K.shape, sla.splu(pencil[0].astype(np.result_type(dtype, float)).tocsc()).solve
    )
    A, B = sla.aslinearoperator(K), sla.aslinearoperator(M)
    own = {"OPinv": inverse} if np.finfo(dtype).bits == 64 else {}
    np.testing.assert_allclose(cusp.eigsh(A, 3, B, 0, **own)[0], known[:3], rtol=1e-6)
    np.testing.assert_allclose(cusp.eigsh(A, 3, B)[0], known[-3:], rtol=1e-6)


@pytest.mark.parametrize("which", ["LM", "SM", "LR", "SR", "LI"])
@pytest.mark.parametrize("sigma", [None, 0.3])
@pytest.mark.parametrize("is_complex", [False, True])
def test_eigs(rng, which, sigma, is_complex):
    A = rng.normal(size=(50, 50)) + (1j * rng.normal(size=(50, 50)) if is_complex else 0)

    def keys(w):
        z = w if sigma is None else 1 / (w - sigma)
        size = {"M": abs(z), "R": z.real, "I": z.imag if is_complex else abs(z.imag)}[which[1]]
        return np.sort(-size if which[0] == "L" else size)

    values, X = cusp.eigs(sp.csr_matrix(A), 4, sigma=sigma, which=which)
    np.testing.assert_allclose(keys(values), keys(np.linalg.eigvals(A))[:4])
    np.testing.assert_allclose(A @ X, X * values, atol=1e-10)
    np.testing.assert_allclose(np.linalg.norm(X, axis=0), 1)


def test_a_real_matrix_takes_a_complex_shift(rng):
    A = rng.normal(size=(40, 40))
    known = np.linalg.eigvals(A)
    for given in (A, sla.aslinearoperator(A)):
        values = cusp.eigs(given, 3, sigma=1 + 2j, return_eigenvectors=False)
        np.testing.assert_allclose(values, known[np.argsort(abs(known - 1 - 2j))[:3]])


@pytest.mark.parametrize("shape", [(90, 40), (40, 90)])
@pytest.mark.parametrize("which", ["LM", "SM"])
@pytest.mark.parametrize("is_operator", [False, True])
def test_svds(rng, shape, which, is_operator):
    A = sp.random(*shape, 0.2, random_state=rng) * (1 + 0.5j) + sp.eye(*shape)
    given = sla.aslinearoperator(A) if is_operator else A
    u, s, vh = cusp.svds(given, 4, which=which)
    known = scipy.linalg.svdvals(A.toarray())[::-1]
    np.testing.assert_allclose(s, known[-4:] if which == "LM" else known[:4])
    np.testing.assert_allclose(A @ vh.conj().T, u * s, atol=1e-11)
    for wanted in ("u", "vh"):
        ours, theirs = (one.svds(A, 2, return_singular_vectors=wanted) for one in (cusp, sla))
        assert [part is None for part in ours] == [part is None for part in theirs]


def test_lobpcg(poisson, rng):
    X = rng.random((4096, 3))
    line = 2 - 2 * np.cos(np.arange(1, 65) * np.pi / 65)
    known = np.sort(np.add.outer(line, line), None)
    values, lowest, steps, residuals = cusp.lobpcg(
        poisson, X, tol=1e-7, largest=False, retLambdaHistory=True, retResidualNormsHistory=True
    )
    np.testing.assert_allclose(values, known[:3])
    assert np.allclose(steps[-1], values) and residuals[-1].max() < 1e-7 < residuals[0].min()
    T = sla.aslinearoperator(cusp.amg(poisson))
    rest = cusp.lobpcg(lambda x: poisson @ x, X[:, :1], M=T, Y=lowest, largest=False, maxiter=99)
    np.testing.assert_allclose(rest[0], known[3], rtol=1e-4)
    with pytest.warns(cusp.ConvergenceWarning, match="after 20 iterations"):
        highest = cusp.lobpcg(poisson, X)[0]
    assert np.all(np.diff(highest) <= 0) and highest[2] > 7.5


@pytest.mark.parametrize("guess", [1, np.ones(3), np.ones((4096, 1, 1))])
@pytest.mark.parametrize("name", ["eigsh", "eigs", "svds"])
def test_a_guess_of_the_wrong_shape_is_refused(poisson, name, guess):
    with pytest.raises(ValueError, match="`v0` must have shape"):
        getattr(cusp, name)(poisson, 2, v0=guess)


def test_vectors_that_can_be_real_are_real(rng):
    A = rng.random((30, 30))
    vectors = cusp.eigsh((A + A.T).astype(complex), 3)[1]
    assert abs(vectors.imag).max() < 1e-10
