"""The matrices of problems.h, through exported_matrices.cpp."""

import ctypes
from typing import Any

import numpy as np
import scipy.sparse as sp


def benchmark_matrix(module: str, kind: str, size: float) -> sp.csr_matrix:
    made = []
    ints, doubles = ctypes.POINTER(ctypes.c_int), ctypes.POINTER(ctypes.c_double)

    @ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int, ints, ints, doubles)
    def take(rows: int, columns: int, offsets: Any, indices: Any, values: Any) -> None:
        entries = offsets[rows]
        parts = ((values, entries), (indices, entries), (offsets, rows + 1))
        arrays = tuple(np.ctypeslib.as_array(first, (count,)).copy() for first, count in parts)
        made.append(sp.csr_matrix(arrays, (rows, columns)))

    ctypes.CDLL(module).with_matrix(kind.encode(), ctypes.c_double(size), take)
    return made[0]
