"""A sparse solve for JAX, which is differentiable in b and in the matrix's values.

>>> jax.grad(lambda b: cusp.jax.solve(A, b).sum())(b)
"""

from collections import deque
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap
from jax.experimental import sparse
from jax.experimental.buffer_callback import buffer_callback

from . import _core
from ._buffers import Buffer, Place
from ._stacks import SetUp, Stack, options_text

__all__ = ["release", "solve"]

# JAX does not say when a backward pass can no longer come, so only the last set-ups are kept.
_kept: deque[SetUp] = deque(maxlen=2)


def release() -> None:
    """Frees the set-ups of the last two matrices, which are kept for a backward pass."""
    _kept.clear()


def _call(work: Any, results: Any, *operands: Any) -> Any:
    """Runs work(place, *results, *operands) on XLA's own buffers, through its foreign interface."""

    def on_cpu(_: Any, outputs: Any, *inputs: Any) -> None:
        arrays = [np.asarray(one) for one in (*outputs, *inputs)]
        work(Place(), *(Buffer(one.ctypes.data, one.shape, one.dtype) for one in arrays))

    def on_gpu(context: Any, outputs: Any, *inputs: Any) -> None:
        buffers = [
            Buffer(one.__cuda_array_interface__["data"][0], tuple(one.shape), np.dtype(one.dtype))
            for one in (*outputs, *inputs)
        ]
        device = max(_core.gpu_holding(one.address) for one in buffers)
        work(Place(device, context.stream), *buffers)

    return jax.lax.platform_dependent(
        *operands, cpu=buffer_callback(on_cpu, results), cuda=buffer_callback(on_gpu, results)
    )


def _set_up(order: int, options: str, *matrix: Any) -> Any:
    """Returns the number of a set-up, or 0 for a batch, whose solves make their own."""

    def work(place: Place, token: Buffer, *parts: Buffer) -> None:
        set_up = SetUp(Stack(place, order, *parts), options)
        _kept.append(set_up)
        place.send(token, set_up.number)

    @custom_vmap
    def numbered(*parts: Any) -> Any:
        return _call(work, [jax.ShapeDtypeStruct((1,), jnp.uint32)], *parts)[0]

    numbered.def_vmap(lambda *_: (jnp.zeros(1, jnp.uint32), False))
    return numbered(*matrix)


def _solve(transpose: str, options: str, *arguments: Any) -> Any:
    """_stacks.py gives the shapes."""

    def work(place: Place, x: Buffer, failed: Buffer, token: Buffer, *given: Buffer) -> None:
        rows, columns, values, b = given
        stack = Stack(place, b.shape[-1], rows, columns, values)
        set_up = SetUp.numbered(int(place.fetch(token)[0]), stack, options)
        place.send(failed, set_up.solve(stack, transpose, b, x).astype(bool))

    @custom_vmap
    def solved(*operands: Any) -> Any:
        b = operands[-1]
        results = [
            jax.ShapeDtypeStruct(b.shape, b.dtype),
            jax.ShapeDtypeStruct(b.shape[:2], jnp.uint8),
        ]
        x, failed = _call(work, results, *operands)
        return jnp.where(failed[..., None], jnp.nan, x)

    @solved.def_vmap
    def folded(size: int, is_mapped: list[bool], *operands: Any) -> tuple[Any, bool]:
        rows, columns, values, b = (
            array if mapped else jnp.broadcast_to(array, (size, *array.shape))
            for array, mapped in zip(operands[1:], is_mapped[1:], strict=True)
        )
        fold = partial(jax.lax.collapse, start_dimension=0, stop_dimension=2)
        no_token = jnp.zeros(1, jnp.uint32)
        if not any(is_mapped[1:4]):
            token = no_token if is_mapped[0] else operands[0]
            return solved(token, *operands[1:4], fold(b)).reshape(b.shape), True
        if not any(is_mapped[1:3]) and rows.shape[1] == 1:
            rows, columns = operands[1:3]
        else:
            rows, columns = (fold(jnp.broadcast_to(one, values.shape)) for one in (rows, columns))
        b = b.swapaxes(0, 1)
        x = solved(no_token, rows, columns, fold(values), jax.lax.collapse(b, 1, 3))
        return x.reshape(b.shape).swapaxes(0, 1), True

    return solved(*arguments)


def solve(A: sparse.BCOO | sparse.BCSR, b: Any, **options: Any) -> jax.Array:
    """Solves A x = b on the device that holds them.

    The backward pass is a transposed solve on the forward set-up. A solve that fails, in either
    pass, gives NaN, and so does a singular A.

    Args:
        A: One square matrix. `vmap` over its values solves a batch.
        b: A vector, or a matrix with a right-hand side in each column.
        **options: The numbers and words that `cusp.solve` takes. In double precision `tolerance` is
            0 unless it is given, which asks for the accuracy of a factorisation.
    """
    if not isinstance(A, sparse.BCOO | sparse.BCSR):
        raise TypeError(f"A must be a BCOO or a BCSR matrix, not {type(A).__name__}")
    if A.n_batch != 0 or A.n_sparse != 2 or A.shape != (A.shape[0],) * 2:
        raise ValueError(
            f"A must be one square matrix, but has the shape {A.shape}; use vmap for a batch"
        )
    order = A.shape[0]
    b = jnp.asarray(b)
    if b.ndim not in (1, 2) or len(b) != order:
        raise ValueError(f"b must have the shape ({order},) or ({order}, k), not {b.shape}")
    dtype = jnp.result_type(A.dtype, b.dtype, jnp.float32)
    text = options_text(options, jnp.finfo(dtype).bits == 32)
    entries = A.to_bcoo() if isinstance(A, sparse.BCSR) else A
    # JAX pads a matrix with entries that are outside it.
    is_inside = (entries.indices < order).all(axis=1)
    rows, columns = jnp.where(is_inside, entries.indices.T, 0).astype(jnp.int32)
    values = jnp.where(is_inside, entries.data, 0).astype(dtype)
    matrix = (rows[None], columns[None], jax.lax.stop_gradient(values)[None])
    token = _set_up(order, text, *matrix)

    def multiply(x: jax.Array) -> jax.Array:
        return jnp.zeros_like(x).at[:, rows].add(values * x[:, columns])

    def solver(transpose: str) -> Any:
        return lambda _, right: _solve(transpose, text, token, *matrix, right[:, None])[:, 0]

    right = jnp.atleast_2d(b.T).astype(dtype)
    x: jax.Array = jax.lax.custom_linear_solve(multiply, right, solver("none"), solver("transpose"))
    return x[0] if b.ndim == 1 else x.T
