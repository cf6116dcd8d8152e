"""Every public name explains each of its arguments and its result, and every example in a docstring runs."""

import doctest
import importlib
import inspect
import pkgutil
import re

import pytest

import forage_envs
import irl
from forage_envs import competition_v0
from forage_envs.envs.registry import WORLDS
from irl import neural, published
from irl.reporting import plots

OURS = ("irl.", "forage_envs.")
MODULES = [
    module.name
    for package in (irl, forage_envs)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if not module.name.endswith("__main__")
]


def is_ours(value):
    return (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__.startswith(OURS)


def public_objects():
    for module in (irl, forage_envs, neural, published, plots, competition_v0):
        exported = dir(irl) if module is irl else module.__all__
        yield from filter(is_ours, (getattr(module, name) for name in exported))
    for world in WORLDS.values():
        yield world.build


def with_methods(value):
    yield value.__qualname__, value
    if inspect.isclass(value):
        for name, method in inspect.getmembers(value, inspect.isroutine):
            if not name.startswith("_") and is_ours(getattr(method, "__func__", method)):
                yield f"{value.__name__}.{name}", method


PUBLIC = dict(item for value in public_objects() for item in with_methods(value))


@pytest.mark.parametrize("name", sorted(PUBLIC))
def test_a_public_docstring_explains_each_argument_and_the_result(name):
    value, text = PUBLIC[name], inspect.getdoc(PUBLIC[name]) or ""
    assert text
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    signature = inspect.signature(value)
    if inspect.isclass(value) and value is not irl.Fit and issubclass(value, irl.Fit):
        text += inspect.getdoc(irl.Fit)
    explained = set(re.findall(r"^\s+\**(\w+):", text, re.MULTILINE))
    assert set(signature.parameters) - {"self"} <= explained
    if not inspect.isclass(value) and signature.return_annotation not in (None, "None"):
        assert "Returns:" in text or "Yields:" in text


def test_the_examples_in_docstrings_run():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
