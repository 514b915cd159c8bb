"""Holds the package's public names and signatures to their listing. `CUTEX_API=overwrite` renews it."""

import inspect
import os
from pathlib import Path

import pytest

import cutex

LISTING = Path(__file__).resolve().parents[3] / "api/cutex-python.txt"


def describe(name, value):
    if inspect.ismodule(value):
        for member in sorted(value.__all__):
            yield from describe(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        yield f"class {name}"
        for member in sorted(vars(value)):
            if not member.startswith("_") or member in ("__init__", "__call__", "__matmul__"):
                yield from describe(f"{name}.{member}", getattr(value, member))
    elif inspect.isroutine(value):
        parameters = inspect.signature(value).parameters.values()
        yield f"{name}{inspect.Signature([own.replace(annotation=own.empty) for own in parameters])}"
    else:
        yield name


@pytest.mark.skipif(not LISTING.parent.is_dir(), reason="the listing is only in the repository")
def test_the_names_are_those_listed():
    lines = list(describe("cutex", cutex))
    if os.environ.get("CUTEX_API") == "overwrite":
        LISTING.write_text("".join(f"{line}\n" for line in lines))
    assert lines == LISTING.read_text().splitlines()
