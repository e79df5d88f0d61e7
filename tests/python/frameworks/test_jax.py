"""cusp.jax.solve, against JAX's own checks and its dense solve."""

import os

import numpy as np
import pytest

import cusp

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
jnp = jax.numpy
sparse = pytest.importorskip("jax.experimental.sparse")
check_grads = pytest.importorskip("jax.test_util").check_grads

# They are unsorted, one is there twice, and the last is padding.
INDICES = np.array(
    [[0, 1, 2, 3, 4, 1, 2, 3, 4, 0, 2, 2, 5], [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 4, 4, 5]]
).T


@pytest.fixture(params=["cpu", "gpu"], autouse=True)
def device(request):
    if request.param == "gpu" and (cusp.gpu_name() is None or jax.default_backend() != "gpu"):
        pytest.skip("there is no GPU")
    with jax.default_device(jax.devices(request.param)[0]), jax.enable_x64(True):
        yield


def draw(rng, shape, dtype=float):
    numbers = rng.normal(size=shape) + (
        1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0
    )
    return jnp.asarray(numbers.astype(dtype))


def entries(rng, shape=(), dtype=float):
    return draw(rng, (*shape, 13), dtype).at[..., :5].add(5)


def matrix(values):
    return sparse.BCOO((values, jnp.asarray(INDICES)), shape=(5, 5))


def by_cusp(values, b):
    return cusp.jax.solve(matrix(values), b)


def by_dense(values, b):
    return jnp.linalg.solve(
        jnp.zeros((6, 6), values.dtype).at[tuple(INDICES.T)].add(values)[:5, :5], b
    )


@pytest.mark.parametrize(("dtype", "shape"), [(float, (5,)), (complex, (5, 2))])
def test_gradient_checks(rng, dtype, shape):
    check_grads(jax.jit(by_cusp), (entries(rng, dtype=dtype), draw(rng, shape, dtype)), order=2)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_single_precision_and_csr(rng, dtype):
    with jax.enable_x64(False):
        dense, b = matrix(entries(rng, dtype=dtype)).todense(), draw(rng, (5,), dtype)
        A = sparse.BCSR.fromdense(dense)

        def loss(data):
            return jnp.abs(
                cusp.jax.solve(sparse.BCSR((data, A.indices, A.indptr), shape=A.shape), b)
            ).sum()

        expected = jax.grad(lambda own: jnp.abs(jnp.linalg.solve(own, b)).sum())(dense)
        found = jax.grad(loss)(A.data)
        assert found.dtype == dtype
        np.testing.assert_allclose(found, expected[dense != 0], atol=1e-5)


@pytest.mark.parametrize("axes", [(0, 0), (0, None), (None, 0)])
def test_vmap_of_a_hessian(rng, axes):
    inputs = (
        entries(rng, () if axes[0] is None else (4,)),
        draw(rng, (5,) if axes[1] is None else (4, 5)),
    )

    def hessians(solve):
        return jax.jit(jax.vmap(jax.hessian(lambda *given: jnp.sin(solve(*given)).sum()), axes))(
            *inputs
        )

    np.testing.assert_allclose(hessians(by_cusp), hessians(by_dense), atol=1e-12)


@pytest.mark.parametrize("share_pattern", [True, False])
def test_vmap_over_batched_matrices(rng, share_pattern):
    dense = jax.vmap(lambda values: matrix(values).todense())(entries(rng, (3,)))
    dense = dense if share_pattern else dense.at[1].set(dense[1].T)
    b = draw(rng, (3, 5))
    x = jax.vmap(cusp.jax.solve)(sparse.BCOO.fromdense(dense, n_batch=1), b)
    np.testing.assert_allclose(jnp.einsum("sij,sj->si", dense, x), b, atol=1e-13)


def test_the_backward_pass_takes_the_forward_set_up(rng):
    from cusp._stacks import SetUp

    before = next(SetUp._numbers)
    gradient = jax.grad(lambda *given: by_cusp(*given).sum())
    jax.jit(gradient)(entries(rng), draw(rng, (5,))).block_until_ready()
    assert next(SetUp._numbers) == before + 2
    cusp.jax.release()
    assert before + 1 not in SetUp._known


def test_a_failure_gives_nan_to_its_own_system(rng):
    values, b = entries(rng, (3,)).at[1, jnp.array([0, 9])].set(0), draw(rng, (5,)).at[0].set(0)
    x = jax.vmap(by_cusp, (0, None))(values, b)
    assert jnp.isnan(x[1]).all() and jnp.allclose(x[2], by_dense(values[2], b))
    assert jnp.isnan(jax.grad(lambda own: by_cusp(values[1], own).sum())(b)).all()
    slow = cusp.jax.solve(matrix(values[0]), b, preconditioner="none", max_iterations=1)
    assert jnp.isnan(slow).all()


def test_plain_solve_takes_its_arrays_but_no_tracer(small):
    b = jnp.ones(64)
    x, _ = cusp.solve(small, b)
    assert isinstance(x, jax.Array) and x.device == b.device
    np.testing.assert_allclose(small @ np.asarray(x), 1, atol=1e-7)
    with pytest.raises(TypeError, match="cusp.jax.solve"):
        jax.grad(lambda own: cusp.solve(small, own)[0].sum())(b)
