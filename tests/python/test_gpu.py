"""CuPy's and PyTorch's arrays. Each test is skipped where its library or a GPU is missing."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import cusp


def on_gpu(name):
    if cusp.gpu_name() is None:
        pytest.skip("there is no GPU")
    return pytest.importorskip(name)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_cupy_on_a_stream(poisson, rng, layout):
    cp, sparse = on_gpu("cupy"), on_gpu("cupyx.scipy.sparse")
    b = rng.random((4096, 2))
    with cp.cuda.Stream(non_blocking=True):
        A = sparse.csr_matrix(poisson).asformat(layout)
        # The right-hand side is ready only after a long queue of work.
        busy = cp.zeros(1 << 27)
        for _ in range(50):
            busy += 1
        right = cp.asarray(b) * busy[0]
        x, report = cusp.solve(A, right, tolerance=1e-10, preconditioner="amg")
        assert isinstance(x, cp.ndarray) and report.device == "gpu"
        np.testing.assert_allclose(poisson @ x.get(), 50 * b, atol=1e-6)
        assert isinstance(cusp.solve(A, b)[0], np.ndarray)
    with pytest.raises(ValueError, match="the CPU"):
        cusp.solve(A, b, device="cpu")


def test_multigrid_and_eigenpairs_for_cupy(poisson, rng):
    cp, sparse = on_gpu("cupy"), on_gpu("cupyx.scipy.sparse")
    A, b, steps = sparse.csr_matrix(poisson), cp.asarray(rng.random(4096)), []
    M = cusp.amg(A)
    x, info = on_gpu("cupyx.scipy.sparse.linalg").cg(A, b, M=M, callback=steps.append)
    assert info == 0 and len(steps) < 20 and cp.linalg.norm(A @ x - b) < 1e-5 * cp.linalg.norm(b)
    values, vectors = cusp.eigsh(A, 1, which="SA")
    assert isinstance(vectors, cp.ndarray)
    assert float(values[0]) == pytest.approx(4 - 4 * np.cos(np.pi / 65))


def test_linalg_for_cupy(poisson, rng):
    cp, sparse, linalg = on_gpu("cupy"), on_gpu("cupyx.scipy.sparse"), on_gpu("cusp.linalg")
    A, known = sparse.csr_matrix(poisson), cp.asarray(rng.random(4096))
    b = A @ known
    solved = [linalg.spsolve(A, b), linalg.splu(A).solve(b, "T")]
    solved += [linalg.spsolve_triangular(A, sparse.tril(A) @ known)]
    solved += [linalg.cg(A, b, cp.ones(4096), rtol=1e-12, M=cusp.amg(A))[0]]
    solved += [linalg.minres(A, b + known, shift=-1.0, rtol=1e-12)[0]]
    solved += [linalg.lsqr(A, b, 1e-9, btol=1e-12, iter_lim=10**5)[0]]
    solved += [linalg.spsolve(A, A[:, :2]) @ known[:2] + known * (cp.arange(4096) > 1)]
    for x in solved:
        assert isinstance(x, cp.ndarray) and float(abs(x - known).max()) < 1e-6
    assert linalg.splu(A).L.shape == A.shape


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_spectra_for_pytorch(small, device):
    torch = on_gpu("torch") if device == "cuda" else pytest.importorskip("torch")
    dense = torch.tensor(small.toarray() + 0.5 * np.eye(64, k=3), device=device)
    A = dense.to_sparse_csr()
    values, X = cusp.eigs(A, 3, sigma=1)
    assert X.device == dense.device and torch.allclose(dense.to(X.dtype) @ X, X * values)
    u, s, vh = cusp.svds(A, 3)
    assert torch.allclose(u.T @ dense, s[:, None] * vh)
    symmetric = dense + dense.T
    values, X = cusp.eigsh(symmetric.to_sparse_csr(), 4, sigma=5, which="BE")
    assert len(values) == 4 and torch.allclose(symmetric @ X, X * values)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("layout", ["csr", "coo", "csc", "bsr"])
def test_pytorch(small, rng, device, layout):
    torch = on_gpu("torch") if device == "cuda" else pytest.importorskip("torch")
    dense = torch.tensor(small.toarray() + np.eye(64, k=3), device=device)
    A = dense.to_sparse(
        layout=getattr(torch, "sparse_" + layout), blocksize=(2, 2) if layout == "bsr" else None
    )
    b = torch.tensor(rng.random((64, 2)), device=device)[:, 1]
    solver = cusp.Solver(A)
    solver.update_values(A)
    for x, _ in cusp.solve(A, b, np.ones(64)), solver.solve(b):
        assert x.device == b.device and torch.allclose(dense @ x, b, atol=1e-7)


def test_devices_as_pytorch_and_cupy_name_them(small):
    torch, cp = on_gpu("torch"), on_gpu("cupy")
    for device in "gpu", "cuda:0", torch.device("cuda"), torch.device("cuda", 0), cp.cuda.Device(0):
        assert cusp.solve(small, np.ones(64), device=device)[1].device == "gpu"
    assert cusp.solve(small, np.ones(64), device=torch.device("cpu"))[1].device == "cpu"
    with pytest.raises(RuntimeError, match="no GPU with the number 99"):
        cusp.solve(small, np.ones(64), device=torch.device("cuda", 99))


def test_a_thread_that_had_no_context_is_left_with_none(small):
    driver = on_gpu("cupy").cuda.driver

    def solve():
        report = cusp.solve(small, np.ones(64), device=0)[1]
        return report.device, driver.ctxGetCurrent()

    with ThreadPoolExecutor() as pool:
        assert pool.submit(solve).result() == ("gpu", 0)


def test_operators_on_the_gpu(poisson, rng):
    cupy, csp = on_gpu("cupy"), on_gpu("cupyx.scipy.sparse")
    cspla = on_gpu("cupyx.scipy.sparse.linalg")
    host = (poisson + 0.5 * (sp.eye(4096) - sp.eye(4096, k=-1))).tocsr()
    A, known = csp.csr_matrix(host), cupy.asarray(rng.random(4096))
    operator = cspla.LinearOperator(A.shape, lambda v: A @ v, lambda v: A.T @ v, dtype=A.dtype)
    cases = [
        (operator, {}),
        (operator, {"precondition_from": A, "preconditioner": "amg"}),
        (A, {"M": cusp.amg(A)}),
        (A, {"M": lambda v: v / 4.5}),
        (spla.aslinearoperator(host), {"M": sp.eye(4096) / 4.5}),
    ]
    with cupy.cuda.Stream(non_blocking=True):
        cupy.cuda.Device().synchronize()
        for system, options in cases:
            seen = []
            x, report = cusp.solve(system, A @ known, callback=seen.append, **options)
            assert report.converged and report.device == "gpu" and len(seen) == report.iterations
            assert isinstance(seen[-1], cupy.ndarray) and abs(x - known).max() < 1e-4
        assert abs(cusp.solve(operator, A.T @ known, trans="T")[0] - known).max() < 1e-4


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_preconditioner_of_pytorch(device, small):
    torch = on_gpu("torch") if device == "cuda" else pytest.importorskip("torch")
    A = torch.tensor(small.toarray(), device=device)
    b, seen = torch.ones(64, dtype=A.dtype, device=device), []
    x, report = cusp.solve(A, b, M=torch.linalg.inv(A), callback=seen.append)
    assert report.iterations <= 2 and torch.allclose(A @ x, b) and torch.allclose(seen[-1], x)


@pytest.mark.parametrize("index", ["int32", "int64"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128"])
def test_each_pair_of_types_on_large_systems(rng, dtype, index):
    torch = on_gpu("torch")
    if not cusp._core.has_types(
        ["float64", "float32", "complex128"].index(dtype), index == "int64"
    ):
        pytest.skip("cusp was built without these types")
    line = sp.diags([-1.0, 2.01, -1.0], [-1, 0, 1], (48, 48))
    cube = sp.kronsum(sp.kronsum(line, line), line).tocsr()
    order = rng.permutation(48**3)
    turns = sp.diags(np.exp(0.01j * rng.random(48**3))) if dtype == "complex128" else sp.eye(48**3)
    wind = sp.diags([-0.5, 0.5], [-1, 0], cube.shape)
    for given in (turns @ cube @ turns.conj(), (cube + wind).tocsr()[order][:, order]):
        A = given.tocsr().astype(dtype)
        A.sort_indices()
        parts = (A.indptr.astype(index), A.indices.astype(index), A.data)
        tensor = torch.sparse_csr_tensor(*map(torch.tensor, parts), A.shape, device="cuda")
        known = rng.random(A.shape[0]).astype(dtype)
        choices = [{"preconditioner": name} for name in ("amg", "jacobi", "ilu0")]
        for options in [{}, {"method": "direct"}, *choices]:
            x, _ = cusp.solve(tensor, torch.tensor(A @ known, device="cuda"), **options)
            assert x.dtype == tensor.dtype
            assert abs(x.cpu().numpy() - known).max() < (1e-2 if dtype == "float32" else 1e-5)
