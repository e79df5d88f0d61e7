"""The eigensolvers, with the arguments, meanings and defaults of SciPy's."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ._arrays import Dense
from ._matrices import is_matrix
from ._operands import optional
from ._spectrum import GENERAL, HERMITIAN, SINGULAR, Eigenproblem, Pairs

HERMITIAN_PARTS = {
    "LM": "largest_magnitude",
    "SM": "smallest_magnitude",
    "LA": "largest",
    "SA": "smallest",
    "BE": "both_ends",
}
# Without a shift, and with one.
GENERAL_PARTS = {
    "LM": ("largest_magnitude", "nearest"),
    "SM": ("smallest_magnitude", "largest_magnitude"),
    "LR": ("largest", "above"),
    "SR": ("smallest", "below"),
    "LI": ("largest_imaginary", "largest_imaginary"),
    "SI": ("smallest_imaginary", "smallest_imaginary"),
}
# A mode turns w into (w + factor * sigma) / (w - sigma), but for "normal".
MODES = {"normal": None, "buckling": 0, "cayley": 1}


def _require_one_of(name: str, given: Any, choices: Any) -> None:
    if not any(given == choice for choice in choices):
        raise ValueError(f"`{name}` must be in {tuple(choices)}, not {given!r}")


def _whole_number(name: str, given: Any, most: float = np.inf) -> int:
    if int(given) != given or not 1 <= given <= most:
        wanted = f"an integer satisfying 1 <= {name} <= {most}"
        wanted = "a positive integer" if most == np.inf else wanted
        raise ValueError(f"`{name}` must be {wanted}, not {given!r}")
    return int(given)


def _limits(problem: Eigenproblem, k: int, ncv: Any, maxiter: Any, tol: float) -> dict[str, Any]:
    if tol < 0 or not np.isfinite(tol):
        raise ValueError(f"`tol` must be a non-negative number, not {tol}")
    return {
        "count": _whole_number("k", k, min(problem.shape)),
        "subspace": None if ncv is None else _whole_number("ncv", ncv),
        "max_iterations": None if maxiter is None else _whole_number("maxiter", maxiter),
        "tolerance": tol or (1e-6 if problem.is_single else 0),
    }


def _best(transformed: Any, k: int, which: str) -> Any:
    if which == "BE":
        order = np.argsort(transformed)
        return order if k >= len(order) else np.r_[order[: k // 2], order[k // 2 - k :]]
    keys = abs(transformed) if which[1] == "M" else transformed
    return np.argsort(-keys if which[0] == "L" else keys, kind="stable")[:k]


def _around_shift(
    problem: Eigenproblem, limits: Mapping[str, Any], sigma: float, which: str, mode: str
) -> Pairs:
    """`which` goes by the transformed values, whose extremes lie on either side of one point."""
    factor, k = MODES[mode], limits["count"]
    if factor is None and which in ("LM", "SM"):
        part = "nearest" if which == "LM" else "largest_magnitude"
        return problem.find(**limits, which=part, shift=sigma)
    point = -factor * sigma if which == "SM" and factor is not None else sigma
    near = {**limits, "shift": point, "uses_inverse": point == sigma}
    sides = ["above", "below"]
    if which in ("LA", "SA"):
        sides = [sides[(which == "LA") != (factor is None or sigma > 0)]]
    if 2 * k >= problem.shape[0]:
        found = problem.find(**near | {"count": problem.shape[0]}, which="nearest")
    else:
        found = _on_side(problem, near, sides[0])
        if len(sides) == 2:
            below = _on_side(problem, near, "below")
            # A value at the point itself is on both sides.
            repeats = np.isclose(below.values, point, rtol=1e-13, atol=0)
            repeats |= np.isclose(below.values[:, None], found.values, rtol=1e-11, atol=0).any(
                axis=1
            )
            found = found.joined(below.taken(np.flatnonzero(~repeats)), problem.kind)
    w = found.values
    with np.errstate(divide="ignore", invalid="ignore"):
        transformed = (1 if factor is None else w + factor * sigma) / (w - sigma)
    return found.taken(_best(transformed, k, which))


def _on_side(problem: Eigenproblem, near: dict[str, Any], side: str) -> Pairs:
    """Past the spectrum's end, the transformed values go on from its other end."""
    found = problem.find(**near, which=side)
    lacking = near["count"] - len(found.values)
    if lacking == 0 or not found.report.converged:
        return found
    rest = near | {"count": lacking, "shift": None, "uses_inverse": False}
    try:
        other_end = problem.find(**rest, which="smallest" if side == "above" else "largest")
    except ValueError:  # With a singular or indefinite M there is no such end.
        return found
    return found.joined(other_end, problem.kind)


def _returned(results: list[Any], pairs: Pairs, return_report: bool) -> Any:
    results = [*results, pairs.report] if return_report else results
    return results[0] if len(results) == 1 else tuple(results)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA", "BE"] = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: Literal["normal", "buckling", "cayley"] = "normal",
    rng: Any = None,
    *,
    return_report: bool = False,
    **options: Any,
) -> Any:
    """Finds eigenpairs of a Hermitian A x = w M x, by a method that suits it.

    Args:
        A: A matrix of SciPy, CuPy or PyTorch, or a LinearOperator.
        k: The number of pairs.
        M: A semidefinite matrix or operator, such as the mass. With a shift it may be indefinite if
            A is definite.
        sigma: A shift. `which` then goes by 1 / (w - sigma), so the default finds those nearest it.
        which: The largest ("LM") or smallest ("SM") in magnitude, the largest ("LA"), the smallest
            ("SA"), or half from each end ("BE").
        v0: A vector to start from, or several as columns.
        ncv: The vectors that Lanczos's method keeps.
        maxiter: The most restarts and iterations.
        tol: The largest residual, relative to |w|. With 0 it is at the level of rounding.
        return_eigenvectors: Whether to return the vectors too.
        Minv: Your own inverse of M.
        OPinv: Your own inverse of A - sigma M.
        mode: With "buckling" `which` goes by w / (w - sigma), and with "cayley" by
            (w + sigma) / (w - sigma).
        rng: It is not used, since every call starts from the same random numbers.
        return_report: Whether to return an `EigenReport` last.
        **options: Those of cusp::eigen::solve, and the hints and `device` as for `solve`. With
            `lower` or `upper` it finds all values in that interval. The vectors stay orthogonal to
            the array `null_space`, and `gradient` or `skip_zero=True` leaves out zero values.
            A function `on_failure(values, vectors, report)` gets the pairs that have converged, in
            place of the warning that others have not.

    Returns:
        The values, rising, and an array with a vector in each column, both of A's kind. Without the
        vectors, the values are in SciPy's order for that case.

    Raises:
        ValueError: A is not Hermitian, M is indefinite, or a shape or an option is wrong.

    Warns:
        ConvergenceWarning: A residual does not meet the tolerance.
    """
    _require_one_of("which", which, HERMITIAN_PARTS)
    _require_one_of("mode", mode, MODES)
    if sigma is None and (OPinv is not None or mode != "normal"):
        raise ValueError("OPinv and mode need sigma")
    problem = Eigenproblem(
        HERMITIAN, A, M, optional("v0", v0), options, shifted_inverse=OPinv, mass_inverse=Minv
    )
    is_interval = any(options.get(bound) is not None for bound in ("lower", "upper"))
    limits = _limits(problem, 1 if is_interval else k, ncv, maxiter, tol)
    if is_interval:
        pairs = problem.find(**limits, which="interval", shift=sigma)
    elif sigma is None:
        pairs = problem.find(**limits, which=HERMITIAN_PARTS[which])
    else:
        pairs = _around_shift(problem, limits, float(sigma), which, mode)
    keys = pairs.values
    if not return_eigenvectors and sigma is None and not is_interval:
        keys = {"LM": abs(keys), "SM": -abs(keys), "SA": -keys}.get(which, keys)
    pairs = pairs.taken(np.argsort(keys, kind="stable"))
    problem.judge(pairs)
    return _returned(problem.results(pairs)[: 1 + bool(return_eigenvectors)], pairs, return_report)


def eigs(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: complex | None = None,
    which: Literal["LM", "SM", "LR", "SR", "LI", "SI"] = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    OPpart: Literal["r", "i"] | None = None,
    rng: Any = None,
    *,
    return_report: bool = False,
    **options: Any,
) -> Any:
    """Finds eigenpairs of any A x = w M x. The arguments that are not named here are `eigsh`'s.

    Args:
        sigma: A real or complex shift. `which` then goes by 1 / (w - sigma).
        which: The largest or smallest by magnitude ("LM", "SM"), by real part ("LR", "SR") or by
            imaginary part ("LI", "SI"). For a real matrix that is the imaginary part's modulus.
        OPpart: It is not used, since a real matrix takes a complex shift whole.

    Returns:
        The complex values, the most wanted first, and a unit vector in each column of an array.
    """
    _require_one_of("which", which, GENERAL_PARTS)
    _require_one_of("OPpart", OPpart and OPpart.lower(), (None, "r", "i"))
    if sigma is None and OPinv is not None:
        raise ValueError("OPinv needs sigma")
    shift = None if sigma is None else complex(sigma)
    has_factors = is_matrix(A) and (M is None or is_matrix(M)) and OPinv is None
    problem = Eigenproblem(
        GENERAL,
        A,
        M,
        optional("v0", v0),
        options,
        shifted_inverse=OPinv,
        mass_inverse=Minv,
        is_complex=shift is not None and shift.imag != 0 and not has_factors,
    )
    pairs = problem.find(
        **_limits(problem, k, ncv, maxiter, tol),
        which=GENERAL_PARTS[which][shift is not None],
        shift=None if shift is None else shift.real,
        imaginary_shift=None if shift is None else shift.imag,
    )
    problem.judge(pairs)
    return _returned(problem.results(pairs)[: 1 + bool(return_eigenvectors)], pairs, return_report)


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: Literal["LM", "SM"] = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | Literal["u", "vh"] = True,
    solver: Literal["arpack", "propack", "lobpcg"] = "arpack",
    rng: Any = None,
    options: Mapping[str, Any] | None = None,
    *,
    random_state: Any = None,
    return_report: bool = False,
    **more_options: Any,
) -> Any:
    """Finds singular triplets of any matrix. The arguments that are not named here are `eigsh`'s.

    Args:
        which: The largest ("LM") or the smallest ("SM").
        v0: A vector as long as A's shorter side, to start from.
        return_singular_vectors: With "u" or "vh", the other is None. With False it returns the
            values alone.
        solver: It is not used, since the method is chosen by cost.
        options: More of the keyword options.
        random_state: It is not used.

    Returns:
        u, s and vh, with A @ vh.conj().T = u * s. The values rise.
    """
    _require_one_of("which", which, ("LM", "SM"))
    _require_one_of("solver", solver, ("arpack", "propack", "lobpcg"))
    _require_one_of("return_singular_vectors", return_singular_vectors, (True, False, "u", "vh"))
    problem = Eigenproblem(
        SINGULAR, A, None, optional("v0", v0), {**(options or {}), **more_options}
    )
    limits = _limits(problem, k, ncv, maxiter, tol)
    pairs = problem.find(**limits, which="largest" if which == "LM" else "smallest")
    problem.judge(pairs)
    s, v, u = problem.results(pairs)
    if not return_singular_vectors:
        return _returned([s], pairs, return_report)
    u = None if return_singular_vectors == "vh" else u
    vh = None if return_singular_vectors == "u" else problem.kind.take(v.T.conj())
    return _returned([u, s, vh], pairs, return_report)


def lobpcg(
    A: Any,
    X: Any,
    B: Any = None,
    M: Any = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
    *,
    return_report: bool = False,
    **options: Any,
) -> Any:
    """Finds the outer eigenpairs of a Hermitian A x = w B x by LOBPCG.

    Args:
        A: A matrix, a LinearOperator, or a function of a block of vectors.
        X: A guess in each column. There are as many pairs as columns.
        B: A positive definite one of those.
        M: A preconditioner. For the smallest values of a matrix the default is multigrid.
        Y: Columns to stay orthogonal to, in B's inner product.
        tol: The largest norm of A x - w B x over that of B x. The default is the order times the
            square root of X's precision.
        maxiter: The most iterations, by default 20.
        largest: Which end of the spectrum.
        verbosityLevel: Whether to print the report.
        retLambdaHistory: Whether to return a list of each iteration's values too.
        retResidualNormsHistory: The same for the residuals.
        restartControl: It is not used, since the search space is kept orthonormal.
        return_report: Whether to return an `EigenReport` last.
        **options: As for `eigsh`.

    Returns:
        The values, the outermost first, and an array with a vector in each column.

    Warns:
        ConvergenceWarning: A residual does not meet the tolerance.
    """
    guess = Dense("X", X)
    if len(guess.shape) != 2:
        raise ValueError(f"X must have two dimensions, not the shape {guess.shape}")
    A, B, M = (_BlockFunction.of(one, guess) for one in (A, B, M))
    hints = {**options, "null_space": options.get("null_space") if Y is None else Y}
    is_complex = guess.dtype.kind == "c"
    problem = Eigenproblem(HERMITIAN, A, B, guess, hints, preconditioner=M, is_complex=is_complex)
    precision = np.finfo(guess.dtype if guess.dtype.kind in "fc" else float).eps
    pairs = problem.find(
        **_limits(problem, guess.shape[1], None, None, 0)
        | {"max_iterations": 20 if maxiter is None else maxiter},
        absolute_tolerance=tol
        if tol is not None and tol > 0
        else guess.shape[0] * float(precision) ** 0.5,
        which="largest" if largest else "smallest",
        method="lobpcg",
    )
    pairs = pairs.taken(np.argsort(-pairs.values if largest else pairs.values, kind="stable"))
    if verbosityLevel:
        print(pairs.report)
    problem.judge(pairs)
    results = problem.results(pairs)
    for part, is_wanted in enumerate((retLambdaHistory, retResidualNormsHistory)):
        results += [[step[:, part] for step in pairs.report.history]] if is_wanted else []
    return _returned(results, pairs, return_report)


class _BlockFunction:
    """A function of a block of vectors, as an operator of the guess's order and type."""

    def __init__(self, function: Any, guess: Dense) -> None:
        self.shape = (guess.shape[0], guess.shape[0])
        self.dtype = guess.dtype
        self._function = function

    @classmethod
    def of(cls, given: Any, guess: Dense) -> Any:
        return cls(given, guess) if callable(given) and not hasattr(given, "shape") else given

    def matvec(self, x: Any) -> Any:
        return self._function(x[:, None])
