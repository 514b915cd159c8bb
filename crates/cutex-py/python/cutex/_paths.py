"""Tells paths from arrays, for the functions that take either."""

import os
from typing import Any


def is_path(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def is_paths(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and all(map(is_path, value))


def as_paths(value: Any) -> list[Any]:
    """A path or a sequence of paths as a list. Anything else gives an empty list."""
    items = list(value) if isinstance(value, (list, tuple)) else [value]
    return items if is_paths(items) else []
