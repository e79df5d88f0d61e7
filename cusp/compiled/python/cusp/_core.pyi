from collections.abc import Sequence
from typing import Any, overload

# A report's JSON, its text, and its device.
_Report = tuple[str, str, int]

def version() -> str: ...
def why_gpu_is_unused() -> str: ...
def has_types(value_type: int, index_type: int, /) -> bool: ...
def gpu_name(number: int, /) -> str: ...

class Arrays:
    def __init__(
        self, rows: int, columns: int, layout: int, block: int, first: Any, second: Any, values: Any
    ) -> None: ...

class Matrix:
    def __init__(self, arrays: Arrays, device: int, stream: int, /) -> None: ...
    def device(self) -> int: ...
    def solve(
        self, options: str, hints: Sequence[Any], b: Any, x: Any, stream: int, /
    ) -> _Report: ...
    def solve_triangle(self, part: int, b: Any, x: Any, stream: int, /) -> None: ...

class Spectrum:
    def __init__(
        self,
        kind: int,
        K: Matrix | None,
        M: Matrix | None,
        operators: list[Any],
        shape: tuple[int, int],
        value_type: int,
        options: str,
        hints: Sequence[Any],
        guess: Any,
        device: int,
        stream: int,
        /,
    ) -> None: ...
    def describe(self) -> tuple[_Report, list[tuple[float, float]]]: ...
    def copy_vectors(self, vectors: Any, are_left: bool, stream: int, /) -> None: ...

class Solver:
    def __init__(
        self,
        A: Matrix | None,
        matrix_free: Any,
        M: Any,
        shape: tuple[int, int],
        value_type: int,
        fields: Any,
        options: str,
        hints: Sequence[Any],
        device: int,
        stream: int,
        /,
    ) -> None: ...
    def solve(self, changes: str, callback: Any, b: Any, x: Any, stream: int, /) -> _Report: ...
    def update_values(self, arrays: Arrays | None, stream: int, /) -> None: ...

class Preconditioner:
    @overload
    def __init__(self, adjoint_of: Preconditioner, stream: int, /) -> None: ...
    @overload
    def __init__(self, A: Matrix, options: str, hints: Sequence[Any], stream: int, /) -> None: ...
    def apply(self, x: Any, y: Any, stream: int, /) -> None: ...
    def update_values(self, arrays: Arrays, stream: int, /) -> None: ...
    def text(self) -> str: ...
