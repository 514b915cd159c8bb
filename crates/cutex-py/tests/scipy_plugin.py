"""A pytest plugin that runs SciPy's own tests on cutex's functions, and counts those that call them."""

import functools
import json
from pathlib import Path

import pytest
import scipy.ndimage

import cutex

calls = []
outcomes = {}


def counted(function):
    @functools.wraps(function)
    def call(*arguments, **keywords):
        calls.append(function)
        return function(*arguments, **keywords)

    return call


def pytest_collection_finish():
    for name in cutex.ndimage.__all__:
        setattr(scipy.ndimage, name, counted(getattr(cutex.ndimage, name)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" and calls and not report.skipped:
        outcomes[item.name] = report.passed
    calls.clear()
    return report


def pytest_sessionfinish():
    Path("outcomes.json").write_text(json.dumps(outcomes))
