"""Runs SciPy's installed tests on cusp.linalg, and passes its arguments on to pytest.

A test counts if it calls one of our functions. differences.py says why each that fails does so.
"""

import collections
import functools
import importlib
import re
import sys
from contextlib import ExitStack
from unittest import mock

import cusp.linalg
import pytest
from differences import DIFFERENCES

PACKAGE = "scipy.sparse.linalg"
SOURCES = ["", "._dsolve", "._isolve", "._eigen", "._eigen.arpack", "._eigen.arpack.arpack"]
SOURCES += ["._eigen.lobpcg", "._eigen._svds"]
TESTS = ["_dsolve.tests.test_linsolve", "_eigen.tests.test_svds"]
TESTS += [f"_isolve.tests.test_{name}" for name in ("iterative", "minres", "lsqr")]
TESTS += [f"_eigen.{name}.tests.test_{name}" for name in ("arpack", "lobpcg")]


class Adapter:
    def __init__(self):
        self.calls = 0
        self.outcomes = collections.Counter()
        self.unexplained = []

    def counted(self, function):
        @functools.wraps(function)
        def call(*arguments, **keywords):
            self.calls += 1
            return function(*arguments, **keywords)

        return function if isinstance(function, type) else call

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self):
        """The tests import their functions now. Afterwards SciPy has its own again."""
        ours = {name: vars(cusp.linalg).get(name) for name in cusp.linalg.__all__}
        ours = {name: self.counted(one) for name, one in ours.items() if one}
        with ExitStack() as patches:
            for module in [importlib.import_module(PACKAGE + source) for source in SOURCES]:
                for name in ours.keys() & vars(module).keys():
                    patches.enter_context(mock.patch.object(module, name, ours[name]))
            return (yield)

    def pytest_runtest_setup(self):
        self.calls = 0

    def pytest_runtest_logreport(self, report):
        if report.when != "call" or self.calls == 0 or report.skipped:
            return
        reasons = (why for tests, why in DIFFERENCES.items() if re.search(tests, report.nodeid))
        outcome = "passed" if report.passed else next(reasons, "unexplained")
        self.outcomes[outcome] += 1
        if outcome == "unexplained":
            self.unexplained.append(f"{report.nodeid}: {report.longrepr.reprcrash.message[:300]}")


def main():
    adapter = Adapter()
    arguments = ["-p", "no:cacheprovider", "--tb=no", "-qq", "--no-summary", "--pyargs"]
    pytest.main([*arguments, *(f"{PACKAGE}.{one}" for one in TESTS), *sys.argv[1:]], [adapter])
    for outcome, count in adapter.outcomes.most_common():
        print(f"{count:5} {outcome}")
    print(*adapter.unexplained, sep="\n")
    share = adapter.outcomes["passed"] / adapter.outcomes.total()
    print(f"{share:.1%} of SciPy's {adapter.outcomes.total()} tests pass")
    return 0 if share >= 0.95 and not adapter.unexplained else 1


if __name__ == "__main__":
    sys.exit(main())
