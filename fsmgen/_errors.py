"""The failures a user can expect, each with the exit status the command line gives it."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable
from typing import NamedTuple


class Location(NamedTuple):
    """A place in a user's file; `line` is 0 when the whole file is meant."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def place(other: Location, seen_from: Location) -> str:
    """A second place, for a message that already begins with `seen_from`."""
    return f"line {other.line}" if other.file == seen_from.file else str(other)


class FsmgenError(Exception):
    """Base of every error that fsmgen raises on purpose."""

    exit_status = 1

    def __init__(self, message: str, where: Location | None = None) -> None:
        super().__init__(message, where)
        self.message = message
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class InputError(FsmgenError):
    """A design, file or option is wrong."""

    exit_status = 2


class ToolError(FsmgenError):
    """An outside program is missing or has failed."""

    exit_status = 3


class FsmgenWarning(UserWarning):
    """Something that is probably a mistake but has a clear meaning."""


def warn(message: str, where: Location | None = None) -> None:
    warnings.warn(f"{where}: {message}" if where else message, FsmgenWarning, stacklevel=2)


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a bad choice: the nearest good one, then the list if it is short."""
    choices = list(known)
    message = f"unknown {what} {name!r}"
    folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(name).casefold(), folded, n=1):
        message += f" (did you mean {folded[nearest[0]]!r}?)"
    if 0 < len(choices) <= 24:
        message += f"; choose from {', '.join(choices)}"
    return message
