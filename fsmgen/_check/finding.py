"""What `check` reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .._errors import Location


@dataclass(frozen=True, order=True)
class Finding:
    """An "error" is surely a mistake; "advice" may be meant. `str()` gives one line to print."""

    file: str
    line: int
    severity: Literal["error", "advice"]
    kind: str
    message: str

    def __str__(self) -> str:
        return f"{Location(self.file, self.line)}: {self.severity}: {self.message} [{self.kind}]"


def error(kind: str, where: Location, message: str) -> Finding:
    return Finding(*where, "error", kind, message)


def advice(kind: str, where: Location, message: str) -> Finding:
    return Finding(*where, "advice", kind, message)
