"""Operators, the user's preconditioner, callbacks, transposed solves and fields."""

import gc
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import cusp

pytestmark = pytest.mark.filterwarnings("error::cusp.ConvergenceWarning")


def error(x, expected):
    return np.linalg.norm(x - expected) / np.linalg.norm(expected)


def hidden(A, has_adjoint=False):
    adjoint = (lambda v: A.conj().T @ v) if has_adjoint else None
    return spla.LinearOperator(A.shape, lambda v: A @ v, adjoint, dtype=A.dtype)


def windy(A, wind=0.5):
    return (A + wind * (sp.eye(A.shape[0]) - sp.eye(A.shape[0], k=-1))).tocsr()


@pytest.mark.parametrize("kind", ["definite", "indefinite", "unsymmetric", "complex", "float32"])
def test_operator_alone(kind, small, rng):
    A = {
        "definite": small,
        "indefinite": small - 1.1 * sp.eye(64),
        "unsymmetric": windy(small),
        "complex": windy(small, 0.5 + 1j),
        "float32": small.astype(np.float32),
    }[kind]
    known = rng.random((64, 2)).astype(A.dtype)
    x, report = cusp.solve(hidden(A), A @ known)
    assert report.converged and error(x, known) < report.error_tolerance / 10


def test_operator_with_a_matrix_to_precondition_from(poisson, rng):
    known = rng.random(4096)
    A = 50 * (poisson + 1e-3 * sp.eye(4096))
    solver = cusp.Solver(hidden(A), precondition_from=poisson, preconditioner="amg")
    x, report = solver.solve(A @ known)
    assert error(x, known) < 1e-5 and report.iterations < 30 and report.block_size == 1
    solver.update_values(hidden(2 * A))
    assert error(solver.solve(A @ known)[0], known / 2) < 1e-5
    solver.update_values(hidden(windy(A)), precondition_from=windy(A))
    assert error(solver.solve(windy(A) @ known)[0], known) < 1e-5


def test_least_squares_with_an_operator(rng):
    A, b = rng.random((30, 5)), rng.random(30)
    x, report = cusp.solve(spla.aslinearoperator(A), b)
    assert report.status == "least squares" and error(x, np.linalg.lstsq(A, b)[0]) < 1e-6
    with pytest.raises(ValueError, match="adjoint"):
        cusp.solve(hidden(A), b)


@pytest.mark.parametrize("form", ["operator", "function", "matrix", "multigrid"])
def test_own_preconditioner(form, poisson, rng):
    factors = spla.splu((poisson + 1e-3 * sp.eye(4096)).tocsc())
    M, most = {
        "operator": (spla.LinearOperator(poisson.shape, factors.solve), 12),
        "function": (factors.solve, 12),
        "matrix": (sp.eye(4096) / 4, 400),
        "multigrid": (cusp.amg(poisson), 25),
    }[form]
    known = rng.random(4096)
    for A in (poisson, hidden(poisson)):
        x, report = cusp.solve(A, poisson @ known, M=M)
        assert (report.method, report.preconditioner) == ("cg", "user")
        assert error(x, known) < 1e-4 and report.iterations < most


def test_callback_sees_each_iterate_and_can_stop(poisson, rng):
    b = rng.random(4096)
    seen = []
    x, report = cusp.solve(poisson, b, callback=seen.append, preconditioner="amg")
    assert report.converged and len(seen) == report.iterations and error(seen[-1], x) < 1e-14
    assert error(seen[0], x) > error(seen[4], x) > error(seen[8], x) > 0
    assert cusp.solve(poisson, b, callback=np.linalg.norm)[1].converged

    def raises(xk):
        raise StopIteration

    for stop in (lambda xk: True, lambda xk: np.linalg.norm(xk) > 0, raises):
        x, report = cusp.Solver(poisson, preconditioner="amg").solve(b, callback=stop)
        assert (report.status, report.iterations) == ("stopped", 1) and error(x, seen[0]) < 1e-14


def test_errors_of_the_users_functions_reach_the_caller(small):
    def fails(v):
        raise KeyError("mine")

    b = np.ones(64)
    solver = cusp.Solver(small, method="cg")
    with pytest.raises(KeyError, match="mine"):
        solver.solve(b, callback=fails)
    with pytest.raises(RuntimeError, match="own operator or callback"):
        solver.solve(b, callback=lambda xk: solver.solve(b))
    assert solver.solve(b)[1].converged
    with pytest.raises(KeyError, match="mine"):
        cusp.solve(small, b, M=fails)
    with pytest.raises(ValueError, match="must have the shape"):
        cusp.solve(small, b, M=lambda v: v[:5])
    with pytest.raises(TypeError, match="complex"):
        cusp.solve(small, b, M=lambda v: 1j * v)
    with pytest.raises(ValueError, match="trans must be"):
        solver.solve(b, trans="X")
    with pytest.raises(TypeError, match="LinearOperator"):
        cusp.solve("A", b)


def test_a_solver_in_a_cycle_with_its_operator_is_collected(small):
    class Model:
        shape, dtype = small.shape, small.dtype

        def matvec(self, v):
            return small @ v

    model = Model()
    model.solver = cusp.Solver(model)
    watched = weakref.ref(model)
    del model
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("wind", [0.5, 0.5 + 0.3j])
@pytest.mark.parametrize("preconditioner", [None, "amg", "ilut", "jacobi", "ainv"])
def test_transposed_solves(wind, preconditioner, poisson, rng):
    A = windy(poisson[:1600, :1600], wind)
    known = rng.random(1600) * (1 + 2 * wind)
    solver = cusp.Solver(A, preconditioner=preconditioner)
    forward = solver.solve(A @ known)[1]
    for trans, B in (("T", A.T), ("H", A.conj().T)):
        seen = []
        x, report = solver.solve(B @ known, trans=trans, callback=seen.append)
        assert error(x, known) < 1e-6 and report.iterations <= 2 * forward.iterations + 2
        assert report.method == "gmres" or error(seen[-1], known) < 1e-3
    x, _ = cusp.solve(hidden(A, has_adjoint=True), A.T @ known, trans="T")
    assert error(x, known) < 1e-6


def test_a_tolerance_for_one_solve(poisson, rng):
    b = rng.random(4096)
    solver = cusp.Solver(poisson, preconditioner="amg")
    loose, usual = solver.solve(b, tolerance=1e-2)[1], solver.solve(b)[1]
    assert 1e-8 < loose.relative_residual <= 1e-2 and usual.relative_residual <= 1e-8
    assert loose.iterations < usual.iterations


def test_fields(poisson, rng):
    identity = sp.eye(4096)
    A = sp.bmat([[poisson, 1e-3 * identity], [-1e-3 * identity, poisson]], format="csr")
    known = rng.random(8192)
    fields = ["u"] * 4096 + ["T"] * 4096
    x, report = cusp.solve(A, A @ known, fields=fields, iterate_first=True, device="cpu")
    assert report.preconditioner == "field_split" and error(x, known) < 1e-4
    with pytest.raises(ValueError, match="fields must have the shape"):
        cusp.solve(A, known, fields=[0, 1])


def test_gradient(rng):
    m = 30
    step, one = sp.diags([-1.0, 1.0], [0, 1], (m - 1, m)), sp.eye(m)
    gradient = sp.vstack([sp.kron(step, one), sp.kron(one, step)]).astype(np.int8)
    curl = sp.hstack([sp.kron(sp.eye(m - 1), step), -sp.kron(step, sp.eye(m - 1))])
    A = (curl.T @ curl + sp.eye(curl.shape[1]) / m**2).tocsr()
    hints = {"gradient": gradient, "coordinates": np.indices((m, m)).reshape(2, -1).T}
    known = rng.random(A.shape[0])
    x, report = cusp.solve(A, A @ known, method="cg", **hints)
    assert report.preconditioner == "auxiliary_space" and report.iterations < 25
    assert error(x, known) < 1e-4
    with pytest.raises(ValueError, match="a row for each vertex"):
        cusp.Solver(A, gradient=gradient)


def test_multigrid_takes_new_values_and_shows_its_levels(poisson, rng, capsys):
    M = cusp.amg(poisson)
    v = rng.random(4096)
    before, before_adjoint = M @ v, M.rmatvec(v)
    M.update_values(4 * poisson)
    assert error(4 * (M @ v), before) < 1e-5 and error(4 * M.rmatvec(v), before_adjoint) < 1e-5
    wider = poisson + 0.1 * poisson @ poisson
    M.update_values(wider)
    assert error(M @ v, cusp.amg(wider) @ v) == 0
    M.print()
    assert f"{wider.nnz}" in capsys.readouterr().out and "Number of Levels" in str(M)
    with pytest.raises(ValueError, match="is now 10 x 10"):
        M.update_values(poisson[:10, :10])
