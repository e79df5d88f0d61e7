import numpy as np
import pytest
import scipy.sparse as sp


def grid(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.kronsum(line, line).tocsr()


@pytest.fixture
def poisson():
    return grid(64)


@pytest.fixture
def small():
    return grid(8)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def pytest_terminal_summary(terminalreporter):
    """Prints the counts as doctest does, so that they add to the other tests'."""
    passed, failed, errors, skipped = (
        len(terminalreporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    terminalreporter.write_line(f"{passed} passed | {failed + errors} failed | {skipped} skipped")
