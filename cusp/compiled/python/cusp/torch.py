"""A sparse solve for PyTorch, which is differentiable in b and in the matrix's values.

>>> x = cusp.torch.solve(A, b)
>>> x.square().sum().backward()
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._buffers import Buffer, Place
from ._stacks import SetUp, Stack, options_text

__all__ = ["solve"]


class _Token(np.ndarray[Any, Any]):
    """The memory of a tensor that numbers a set-up, which lives as long as a graph holds that."""

    set_up: SetUp


def _buffer(tensor: Tensor) -> Buffer:
    tensor = tensor.resolve_conj().resolve_neg().contiguous()
    dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
    return Buffer(tensor.data_ptr(), tuple(tensor.shape), dtype, tensor)


# _stacks.py gives the shapes. With a token, it takes the set-up of an earlier call.
@torch.library.custom_op("cusp::solve", mutates_args=())
def _solve(
    rows: Tensor,
    columns: Tensor,
    values: Tensor,
    b: Tensor,
    token: Tensor | None,
    is_adjoint: bool,
    options: str,
) -> tuple[Tensor, Tensor]:
    place = Place()
    if b.is_cuda:
        place = Place(b.device.index, torch.cuda.current_stream(b.device).cuda_stream)
    order = b.shape[-1]
    # A bad index must not wrap around to a good one.
    first, second = (_buffer(indices.clamp(-1, order).int()) for indices in (rows, columns))
    stack = Stack(place, order, first, second, _buffer(values))
    set_up = SetUp.numbered(0 if token is None else int(token), stack, options)
    x = b.new_empty(b.shape)
    causes = set_up.solve(stack, "adjoint" if is_adjoint else "none", _buffer(b), _buffer(x))
    for k, system in np.argwhere(causes)[:1]:
        which = f" of system {system}" if stack.count > 1 else ""
        name = f"{'adjoint ' * is_adjoint}solve{which}"
        raise torch.linalg.LinAlgError(f"cusp.torch.solve: the {name} failed: {causes[k, system]}")
    number = np.array([set_up.number], np.int64).view(_Token)
    number.set_up = set_up
    return x, torch.from_numpy(number)


@_solve.register_fake
def _shapes(
    rows: Tensor, columns: Tensor, values: Tensor, b: Tensor, *_: Any
) -> tuple[Tensor, Tensor]:
    return b.new_empty(b.shape), torch.empty(1, dtype=torch.int64, device="cpu")


@_solve.register_vmap
def _folded(
    info: Any, axes: Any, *arguments: Any
) -> tuple[tuple[Tensor, Tensor], tuple[int, None]]:
    rows, columns, values, b = (
        array.expand(info.batch_size, *array.shape) if axis is None else array.movedim(axis, 0)
        for array, axis in zip(arguments[:4], axes, strict=False)
    )
    token, *rest = arguments[4:]
    if all(axis is None for axis in axes[:3]):
        x, token = _solve(*arguments[:3], b.flatten(0, 1), token, *rest)
        return (x.unflatten(0, b.shape[:2]), token), (0, None)
    if axes[0] is None and axes[1] is None and rows.shape[1] == 1:
        rows, columns = arguments[:2]
    else:
        rows, columns = (indices.expand_as(values).flatten(0, 1) for indices in (rows, columns))
    x, token = _solve(
        rows, columns, values.flatten(0, 1), b.transpose(0, 1).flatten(1, 2), token, *rest
    )
    return (x.unflatten(1, values.shape[:2]), token), (1, None)


def _at(x: Tensor, indices: Tensor) -> Tensor:
    return x.gather(-1, indices.expand(*x.shape[:2], -1))


class _Solve(torch.autograd.Function):
    """The operator's derivatives, in the form that torch.func needs too."""

    generate_vmap_rule = True

    @staticmethod
    def forward(*arguments: Any) -> Any:
        return _solve(*arguments)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(*inputs[:3], *output)
        ctx.is_adjoint, ctx.options = inputs[5:]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None, _: Any) -> Any:
        if gradient is None:
            return (None,) * 7
        rows, columns, values, x, token = ctx.saved_tensors
        of_b = _differentiable(
            rows, columns, values, gradient, token, not ctx.is_adjoint, ctx.options
        )
        of_values = None
        if ctx.needs_input_grad[2]:
            left, right = (x, of_b) if ctx.is_adjoint else (of_b, x)
            terms = _at(-left, rows) * _at(right.conj(), columns)
            of_values = terms[0] if len(terms) == 1 else terms.sum(0)
        return None, None, of_values, of_b, None, None, None


class _SolveInBothModes(_Solve):
    """With forward mode, which torch.compile does not trace."""

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        _Solve.setup_context(ctx, inputs, output)
        ctx.save_for_forward(*inputs[:3], *output)
        ctx.set_materialize_grads(False)

    @staticmethod
    def jvp(ctx: Any, *changes: Any) -> Any:
        rows, columns, values, x, token = ctx.saved_tensors
        of_values, of_b = changes[2:4]
        right = torch.zeros_like(x) if of_b is None else of_b
        if of_values is not None:
            ends, starts = (columns, rows) if ctx.is_adjoint else (rows, columns)
            terms = (of_values.conj() if ctx.is_adjoint else of_values) * _at(x, starts)
            right = right - torch.zeros_like(x).scatter_add(-1, ends.expand_as(terms), terms)
        return _differentiable(
            rows, columns, values, right, token, ctx.is_adjoint, ctx.options
        ), None


_solve.register_autograd(_Solve.backward, setup_context=_Solve.setup_context)


def _differentiable(*arguments: Any) -> Any:
    return (_solve if torch.compiler.is_compiling() else _SolveInBothModes.apply)(*arguments)[0]


def _entries(A: Any) -> tuple[Tensor, Tensor, Tensor]:
    if isinstance(A, tuple):
        indices, values = A
        if indices.is_floating_point() or values.dim() != 1 or indices.shape != (2, len(values)):
            raise ValueError(
                "A's parts must be integers of the shape (2, nnz) and values of the shape (nnz,), "
                f"not {tuple(indices.shape)} and {tuple(values.shape)}; use vmap for a batch"
            )
        return indices[0], indices[1], values
    if not isinstance(A, Tensor) or A.layout == torch.strided:
        raise TypeError("A must be a sparse tensor, or a tuple of its indices and its values")
    if A.layout == torch.sparse_csr:
        return torch.repeat_interleave(A.crow_indices().diff()), A.col_indices(), A.values()
    if A.layout == torch.sparse_csc:
        return A.row_indices(), torch.repeat_interleave(A.ccol_indices().diff()), A.values()
    A = (A if A.layout == torch.sparse_coo else A.to_sparse_coo()).coalesce()
    return _entries((A.indices(), A.values()))


_options_text = torch.compiler.assume_constant_result(options_text)


def _checked(A: Any, b: Tensor, options: dict[str, Any]) -> Tensor:
    if isinstance(A, Tensor) and (A.dim() != 2 or A.shape[0] != A.shape[1]):
        raise ValueError(f"A must be one square matrix, but has the shape {tuple(A.shape)}")
    rows, columns, values = _entries(A)
    if b.dim() not in (1, 2) or (isinstance(A, Tensor) and len(b) != A.shape[0]):
        raise ValueError(f"b must have a row for each of A's, but has the shape {tuple(b.shape)}")
    if b.device.type not in ("cpu", "cuda") or not b.device == values.device == rows.device:
        raise ValueError(f"A is on {values.device} and b on {b.device}, but need one CPU or GPU")
    dtype = torch.promote_types(torch.promote_types(values.dtype, b.dtype), torch.float32)
    text = _options_text(options, dtype in (torch.float32, torch.complex64))
    right = (b[None] if b.dim() == 1 else b.T)[:, None].to(dtype)
    pattern = (rows.long()[None], columns.long()[None])
    x = _differentiable(*pattern, values.to(dtype)[None], right, None, False, text)[:, 0]
    return x[0] if b.dim() == 1 else x.T


# The compiler fails on the views that a sparse tensor gives of its parts.
_eagerly = torch.compiler.disable(_checked)


def solve(A: Tensor | tuple[Tensor, Tensor], b: Tensor, **options: Any) -> Tensor:
    """Solves A x = b on the device that holds them.

    The backward pass is an adjoint solve on the forward set-up, and A's gradient has A's pattern.

    Args:
        A: A square sparse tensor, or a tuple of COO indices of the shape (2, nnz) and their values.
            PyTorch takes no sparse tensor through `vmap` or a whole compiled graph, so those need
            the tuple. `vmap` over the values solves a batch.
        b: A vector, or a matrix with a right-hand side in each column.
        **options: The numbers and words that `cusp.solve` takes. In double precision `tolerance` is
            0 unless it is given, which asks for the accuracy of a factorisation.

    Raises:
        torch.linalg.LinAlgError: A is singular, or a solve has failed in either pass.
    """
    return (_eagerly if isinstance(A, Tensor) else _checked)(A, b, options)
