"""Runs the examples in the package's docstrings."""

import doctest
import importlib
import pkgutil

import pytest

import forage_envs

MODULES = [
    importlib.import_module(module.name) for module in pkgutil.walk_packages(forage_envs.__path__, "forage_envs.")
]
EXAMPLES = [test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example):
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
