"""Times a scikit-fem script's solve with SciPy's spsolve and with cusp.linalg's, on the CPU.

The script bends a clamped cube of trilinear elements under its own weight.
"""

import argparse
import time

import cusp.linalg
import numpy as np
import scipy.sparse.linalg
from skfem import Basis, ElementHex1, ElementVector, LinearForm, MeshHex, condense
from skfem.models.elasticity import lame_parameters, linear_elasticity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unknowns", type=int, default=60000)
    side = np.linspace(0, 1, round((parser.parse_args().unknowns / 3) ** (1 / 3)) + 1)
    basis = Basis(MeshHex.init_tensor(side, side, side), ElementVector(ElementHex1()), intorder=2)
    K = linear_elasticity(*lame_parameters(1e3, 0.3)).assemble(basis)
    weight = LinearForm(lambda v, _: -v[2]).assemble(basis)
    A, b = condense(K, weight, D=basis.get_dofs(lambda x: x[0] == 0), expand=False)
    solutions = []
    for module in (cusp.linalg, scipy.sparse.linalg):
        start = time.perf_counter()
        solutions.append(module.spsolve(A, b))
        seconds = time.perf_counter() - start
        residual = np.linalg.norm(A @ solutions[-1] - b) / np.linalg.norm(b)
        print(f"{module.__name__:20} {len(b)} unknowns {seconds:8.2f} s, residual {residual:.1e}")
    difference = np.linalg.norm(solutions[0] - solutions[1]) / np.linalg.norm(solutions[1])
    print(f"the solutions differ by {difference:.1e}")


if __name__ == "__main__":
    main()
