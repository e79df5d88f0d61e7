"""The package's eigensolvers, with SciPy's ways to fail."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np
import scipy.sparse.linalg

from .. import _eigen
from .._arrays import Dense
from .._solvers import Solver
from .._spectrum import EigenReport
from ._operands import Product, in_double, result_type, shifted, times

Parameters = ParamSpec("Parameters")
Arguments = dict[str, Any]


def _in_place_of(
    function: Callable[Parameters, Any],
) -> Callable[[Callable[[Arguments], Any]], Callable[Parameters, Any]]:
    """Gives the function's signature to a body that takes the given arguments by name."""
    signature = inspect.signature(function)

    def decorate(body: Callable[[Arguments], Any]) -> Callable[Parameters, Any]:
        @functools.wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Any:
            named = signature.bind_partial(*arguments).arguments
            signature.bind(*arguments, **keywords)
            return body({**named, **keywords})

        return call

    return decorate


def _raise_as_arpack(values: Any, vectors: Any, report: EigenReport) -> None:
    message = f"No convergence: {report.status} after {report.iterations} iterations"
    raise scipy.sparse.linalg.ArpackNoConvergence(message, values, vectors)


def _warn_as_lobpcg(_values: Any, _vectors: Any, report: EigenReport) -> None:
    message = f"Exited at iteration {report.iterations} with the residuals {report.residuals}"
    warnings.warn(message, UserWarning, stacklevel=6)


def _warn_if_small(order: int, count: int) -> None:
    if order < 5 * count:
        message = f"The problem size {order} is under 5 times {count}, so a dense solver suits it"
        warnings.warn(message, UserWarning, stacklevel=4)


@_in_place_of(_eigen.eigsh)
def eigsh(given: Arguments) -> Any:
    return _eigen.eigsh(**given, on_failure=_raise_as_arpack)


@_in_place_of(_eigen.eigs)
def eigs(given: Arguments) -> Any:
    is_complex_shift = complex(given.get("sigma") or 0).imag != 0
    is_real = result_type(given["A"], given.get("M")).kind != "c"
    if is_complex_shift and is_real and given.get("which", "LM") != "LM":
        return _by_part_of_inverse(**given)
    return _eigen.eigs(**given, on_failure=_raise_as_arpack)


def _by_part_of_inverse(
    A: Any,
    sigma: complex,
    M: Any = None,
    OPinv: Any = None,
    OPpart: str | None = None,
    return_eigenvectors: bool = True,
    **rest: Any,
) -> Any:
    """SciPy then applies `which` to the real or imaginary part of (A - sigma M)^-1 M."""
    solver = Solver(shifted(A, sigma, M), tolerance=0) if OPinv is None else None

    def mass_times(x: Any) -> Any:
        return x if M is None else times(M, x)

    def product(x: Any) -> Any:
        y = solver.solve(mass_times(x))[0] if solver else times(OPinv, mass_times(x))
        return y.imag if str(OPpart).lower() == "i" else y.real

    dtype = result_type(A, M)
    operator = Product(A.shape, in_double(dtype), product, product)
    rest |= {"Minv": None, "on_failure": _raise_as_arpack}
    vectors = Dense("the vectors", _eigen.eigs(operator, **rest)[1])
    quotients = [
        (x.conj() @ times(A, x)) / (x.conj() @ mass_times(x)) for x in vectors.array.T.copy()
    ]
    results = (vectors.kind.module.stack(quotients), vectors.array)
    values, columns = (one.astype(np.result_type(dtype, np.complex64)) for one in results)
    return (values, columns) if return_eigenvectors else values


@_in_place_of(_eigen.svds)
def svds(given: Arguments) -> Any:
    is_lobpcg = given.get("solver") == "lobpcg"
    shape = np.shape(given["A"])
    if given.get("solver") == "propack" and np.shape(given.get("v0", 0)) == shape[:1] != shape[1:]:
        given["v0"] = None  # PROPACK starts from a left vector.
    results = _eigen.svds(**given, on_failure=_warn_as_lobpcg if is_lobpcg else _raise_as_arpack)
    if is_lobpcg:
        _warn_if_small(min(shape), int(given.get("k", 6)))
    return results


@_in_place_of(_eigen.lobpcg)
def lobpcg(given: Arguments) -> Any:
    results = _eigen.lobpcg(**given, on_failure=_warn_as_lobpcg)
    rows, count = np.shape(given["X"])
    _warn_if_small(rows - (0 if given.get("Y") is None else np.shape(given["Y"])[1]), count)
    return results
