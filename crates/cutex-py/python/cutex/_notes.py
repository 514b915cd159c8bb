"""Warnings."""

import sys
import warnings
from collections.abc import Iterable


class Note(UserWarning):
    """A warning about something that cutex assumed, changed or left out."""


def warn(notes: Iterable[str]) -> None:
    """Issues each note as a warning, attributed to the first caller outside this package."""
    for note in notes:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "cutex":
            frame, level = frame.f_back, level + 1
        warnings.warn(note, Note, stacklevel=level)
