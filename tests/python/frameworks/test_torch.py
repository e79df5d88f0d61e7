"""cusp.torch.solve, against PyTorch's own checks and its dense solve."""

import gc
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import cusp

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and (cusp.gpu_name() is None or not torch.cuda.is_available()):
        pytest.skip("there is no GPU")
    torch.manual_seed(1)
    return request.param


def parts(device, dtype=torch.float64, order=6):
    """The indices are unsorted, and one is there twice."""
    rows = [*range(order), *range(1, order), 0, 2, 2]
    columns = [*range(order), *range(order - 1), order - 1, 4, 4]
    values = torch.randn(len(rows), dtype=dtype, device=device)
    values[:order] += 4
    return torch.tensor([rows, columns], device=device), values


def by_dense(indices, values, b):
    dense = values.new_zeros(len(b), len(b)).index_put(tuple(indices), values, accumulate=True)
    return torch.linalg.inv(dense) @ b  # The Hessian of its `solve` is wrong under vmap.


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("shape", [(6,), (6, 2)])
def test_gradient_checks(device, dtype, shape):
    indices, values = parts(device, dtype)
    inputs = (
        values.requires_grad_(),
        torch.randn(shape, dtype=dtype, device=device, requires_grad=True),
    )

    def solve(values, b):
        return cusp.torch.solve((indices, values), b)

    checks = {"nondet_tol": 1e-12, "fast_mode": len(shape) == 2}
    assert torch.autograd.gradcheck(solve, inputs, check_forward_ad=True, **checks)
    assert torch.autograd.gradgradcheck(solve, inputs, check_fwd_over_rev=True, **checks)


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64])
def test_the_gradient_of_a_sparse_tensor_has_its_pattern(device, layout, dtype):
    dense = torch.sparse_coo_tensor(*parts(device, dtype)).to_dense().requires_grad_()
    A = dense.detach().to_sparse(layout=getattr(torch, "sparse_" + layout)).requires_grad_()
    b = torch.randn(6, device=device)
    x = cusp.torch.solve(A, b)
    (gradient,) = torch.autograd.grad(x.abs().square().sum(), A)
    torch.linalg.solve(dense, b.to(dtype)).abs().square().sum().backward()
    assert x.dtype == dtype and gradient.layout != torch.strided
    assert torch.allclose(gradient.to_dense(), dense.grad * (dense != 0), atol=1e-5)


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_gradient_check_of_a_sparse_tensor(device, layout):
    A = (
        torch.sparse_coo_tensor(*parts(device))
        .coalesce()
        .to_sparse(layout=getattr(torch, "sparse_" + layout))
    )
    b = torch.randn(6, dtype=A.dtype, device=device, requires_grad=True)
    assert torch.autograd.gradcheck(
        cusp.torch.solve, (A.requires_grad_(), b), masked=True, nondet_tol=1e-12
    )


@pytest.mark.parametrize("axes", [(0, 0), (0, None), (None, 1)])
def test_vmap_of_a_gradient(device, axes):
    indices, values = parts(device)
    b = torch.randn(6, dtype=values.dtype, device=device)
    many = (
        values + 0.1 * torch.randn(5, len(values), device=device),
        b + torch.randn(5, 6, device=device),
    )
    inputs = (values if axes[0] is None else many[0], {None: b, 0: many[1], 1: many[1].T}[axes[1]])

    def derivatives(solve):
        def loss(values, b):
            return solve(values, b).sin().sum()

        return (
            *torch.vmap(torch.func.grad(loss, (0, 1)), axes)(*inputs),
            torch.vmap(torch.func.hessian(loss), axes)(*inputs),
        )

    ours = derivatives(lambda values, b: cusp.torch.solve((indices, values), b))
    for found, expected in zip(
        ours, derivatives(lambda *given: by_dense(indices, *given)), strict=True
    ):
        assert torch.allclose(found, expected)


def test_vmap_over_patterns(device):
    indices, values = parts(device)
    b = torch.randn(6, dtype=values.dtype, device=device)
    both = torch.stack([indices, indices.flip(0)])
    x = torch.vmap(lambda own: cusp.torch.solve((own, values), b))(both)
    assert all(torch.allclose(x[k], by_dense(both[k], values, b)) for k in range(2))


def test_compiled(device):
    indices, values = parts(device)
    b = torch.randn(6, dtype=values.dtype, device=device)
    values.requires_grad_()

    def loss(values, b):
        return cusp.torch.solve((indices, 2 * values), b, tolerance=1e-12).square().sum()

    (found,) = torch.autograd.grad(
        torch.compile(loss, backend="aot_eager", fullgraph=True)(values, b), values
    )
    (expected,) = torch.autograd.grad(by_dense(indices, 2 * values, b).square().sum(), values)
    assert torch.allclose(found, expected)
    A = torch.sparse_coo_tensor(indices, values.detach())
    assert torch.allclose(
        torch.compile(cusp.torch.solve, backend="aot_eager")(A, b), by_dense(indices, values, b)
    )


def test_the_backward_pass_takes_the_forward_set_up_and_frees_it(device, poisson):
    from cusp._stacks import SetUp

    A = sp.coo_matrix(poisson + sp.eye(4096, k=1) / 10)
    values = torch.tensor(A.data, device=device, requires_grad=True)
    b = torch.ones(4096, dtype=values.dtype, device=device, requires_grad=True)
    gc.collect()
    before = set(SetUp._known)
    x = cusp.torch.solve((torch.tensor(np.array([A.row, A.col]), device=device), values), b)
    (number,) = set(SetUp._known) - before
    x.sum().backward()
    np.testing.assert_allclose(A.T @ b.grad.cpu().numpy(), 1, atol=1e-9)
    assert next(SetUp._numbers) == number + 1 and number not in SetUp._known


def test_a_failure_raises_in_either_pass(device):
    indices, values = parts(device)
    b = torch.ones(6, dtype=values.dtype, device=device, requires_grad=True)
    x = cusp.torch.solve((indices, values), b)
    with pytest.raises(torch.linalg.LinAlgError, match="adjoint solve failed.*not finite"):
        x.backward(b.detach() * torch.nan)
    singular = torch.tensor([[1.0, -1], [-1, 1]], device=device).to_sparse()
    right = torch.tensor([1.0, -1], device=device)
    with pytest.raises(torch.linalg.LinAlgError, match="singular"):
        cusp.torch.solve(singular, right)
    stack = torch.stack([singular.values() + 3, singular.values()])
    with pytest.raises(torch.linalg.LinAlgError, match="system 1 failed.*singular"):
        torch.vmap(lambda own: cusp.torch.solve((singular.indices(), own), right))(stack)
    with pytest.raises(ValueError, match="6"):
        cusp.torch.solve((indices + 2**32, values), b)


def test_plain_solve_refuses_to_drop_a_gradient(device):
    A = torch.eye(3, device=device).to_sparse()
    b = torch.ones(3, device=device)
    for given in (A.clone().requires_grad_(), b), (A, b.clone().requires_grad_()):
        with pytest.raises(ValueError, match="cusp.torch.solve"):
            cusp.solve(*given)
        with torch.no_grad():
            assert torch.equal(cusp.solve(*given)[0], b)


def test_the_example_recovers_its_conductivity():
    example = Path(__file__).parents[3] / "examples/compiled/recover_conductivity.py"
    output = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True)
    assert int(re.search(r"(\d+)%", output.stdout)[1]) < 40
