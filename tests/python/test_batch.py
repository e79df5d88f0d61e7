"""Batches of systems, and arrays of other libraries."""

import numpy as np
import pytest
import scipy.sparse as sp

import cusp


def systems(A, rng, count, dtype=float):
    values = A.data * rng.uniform(0.9, 1.1, (count, A.nnz)).astype(dtype)
    if np.dtype(dtype).kind == "c":
        values *= np.exp(0.1j * rng.normal(size=values.shape))
    return values, rng.normal(size=(count, A.shape[0])).astype(dtype)


def dense_solutions(A, values, b, form=lambda one: one):
    def matrix(row):
        own = A.copy()
        own.data = row
        return form(own.toarray())

    return np.linalg.solve(np.array([matrix(row) for row in values]), b[..., None])[..., 0]


@pytest.fixture
def pattern(small):
    return (small + sp.eye(64, k=3) + 3 * sp.eye(64)).tocsr()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_values_follow_the_stored_order(pattern, rng, layout, dtype):
    A = pattern.asformat(layout)
    values, b = systems(A, rng, 30, dtype)
    x, reports = cusp.solve_batch(A, values, b)
    np.testing.assert_allclose(x, dense_solutions(A, values, b), atol=1e-7)
    assert len(reports) == 30 and all(one.converged for one in reports)
    solver = cusp.BatchSolver(A, tolerance=1e-3)
    for trans, form in ("T", np.transpose), ("H", lambda one: one.conj().T):
        y, _ = solver.solve(np.asfortranarray(values), b, x, trans=trans, tolerance=0)
        np.testing.assert_allclose(y, dense_solutions(A, values, b, form), atol=1e-13)


def test_each_system_has_its_own_report(pattern, rng):
    values, b = systems(pattern, rng, 12)
    expected = dense_solutions(pattern, values, b)
    values[3, : pattern.indptr[1]] = 0
    values[5, 9] = np.nan
    with pytest.warns(cusp.ConvergenceWarning, match="2 of 12 systems.*number 3"):
        x, reports = cusp.solve_batch(pattern, values, b)
    assert (reports[3].status, reports[3].method) == ("least squares", "general")
    assert list(reports.status[4:6]) == ["converged", "not finite"] and len(reports[2:5]) == 3
    np.testing.assert_allclose(x[reports.converged], expected[reports.converged], atol=1e-7)
    assert reports.converged.sum() == 10 and reports.relative_residual[0] < 1e-8


def test_shapes_are_checked(pattern, rng):
    values, b = systems(pattern, rng, 4)
    with pytest.raises(ValueError, match="values must have a row of"):
        cusp.solve_batch(pattern, values[:, 1:], b)
    with pytest.raises(ValueError, match="b must have a row of 64 for each system"):
        cusp.solve_batch(pattern, values, b[1:])
    with pytest.raises(TypeError, match="CSR or COO"):
        cusp.solve_batch(pattern.todia(), values, b)
    with pytest.raises(ValueError, match="is no option"):
        cusp.solve_batch(pattern, values, b, preconditioner="amg")
    x, reports = cusp.solve_batch(pattern, values[:0], b[:0])
    assert x.shape == (0, 64) and len(reports) == 0


class ByDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class ByInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_any_array_with_dlpack(small, rng):
    b = rng.random((64, 3))
    x, _ = cusp.solve(small, ByDLPack(b[:, ::2]))
    np.testing.assert_allclose(small @ x, b[:, ::2], atol=1e-7)


@pytest.mark.parametrize("wrapper", [ByDLPack, ByInterface])
@pytest.mark.parametrize("has_cupy", [True, False])
def test_any_array_on_the_gpu(pattern, rng, monkeypatch, wrapper, has_cupy):
    if cusp.gpu_name() is None:
        pytest.skip("there is no GPU")
    cp = pytest.importorskip("cupy")
    if not has_cupy:
        monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    values, b = systems(pattern, rng, 9)
    x, _ = cusp.solve_batch(pattern, wrapper(cp.asarray(values)), wrapper(cp.asarray(b.T.copy()).T))
    assert isinstance(x, cp.ndarray if has_cupy else np.ndarray)
    np.testing.assert_allclose(cp.asnumpy(x), dense_solutions(pattern, values, b), atol=1e-7)
