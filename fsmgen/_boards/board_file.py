"""Reads a board file. Its format is a promise: docs/boards.md defines version 1."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._compiler.encodings import ENCODINGS
from .._compiler.options import SAFETIES
from .._errors import InputError, Location
from . import document
from .document import Value

VERSION = 1
KEYS = (
    *("version", "platform", "design", "params", "encoding", "safe", "tuned"),
    *("step_hz", "reset", "ports", "programmer"),
)
PIN_KEYS = ("pin", "invert", "pull", "debounce_ms")
MEMORIES = ("ram", "flash")
UNCONNECTED = "-"


@dataclass(frozen=True)
class PinUse:
    """One or more pins under one name, and how to treat them. None leaves it to the platform."""

    name: str
    invert: bool = False
    pull: str | None = None
    debounce_ms: float | None = None


class Binding(NamedTuple):
    """A constant for the whole port, or its parts from the lowest bit up; a number is one bit."""

    to: int | tuple[PinUse | int, ...]
    where: Location


@dataclass(frozen=True)
class BoardFile:
    file: str
    platform: str
    lines: Mapping[str, Location]  # of each key that is given
    design: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    encoding: str | None = None
    safe: str | None = None
    tuned: str | None = None
    step_hz: float | None = None
    reset: Binding | None = None
    ports: Mapping[str, Binding] = field(default_factory=dict)
    programmer: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    is_template: bool = False  # no file: the user gave a platform's name

    def where(self, key: str) -> Location:
        return self.lines.get(key, Location(self.file))

    def beside(self, path: str) -> str:
        """A path in the file, as seen from the current folder."""
        return os.path.join(os.path.dirname(self.file), path)


def parse(text: str, file: str) -> BoardFile:
    root = document.parse(text, file)
    _check_order(root.table())
    _check_version(root)
    keys = root.table(KEYS)
    if "platform" not in keys:
        raise root.error('no platform; add a line such as platform = "icebreaker"')
    if "encoding" in keys and "tuned" in keys:
        raise keys["encoding"].error("a tuned circuit has its own encoding; leave out one key")
    readers: dict[str, Any] = {
        "design": Value.text,
        "params": lambda value: {name: given.raw for name, given in value.table().items()},
        "encoding": lambda value: value.text(ENCODINGS),
        "safe": lambda value: value.text(SAFETIES),
        "tuned": Value.text,
        "step_hz": lambda value: value.number(1e-3, 1e9),
        "reset": _binding,
        "ports": lambda value: {name: _binding(to) for name, to in value.table().items()},
        "programmer": lambda value: {k: _command(v) for k, v in value.table(MEMORIES).items()},
    }
    return BoardFile(
        file,
        keys["platform"].text(),
        {key: value.where for key, value in keys.items()},
        **{key: readers[key](value) for key, value in keys.items() if key in readers},
    )


def _check_version(root: Value) -> None:
    """First of all, since a later version may have keys that this one would call unknown."""
    version = root.table().get("version")
    if version is None:
        raise root.error(f"no format version; a board file starts with version = {VERSION}")
    if type(version.raw) is not int or version.raw < 1:
        raise version.wrong(f"the number {VERSION}")
    if version.raw > VERSION:
        raise version.error(
            f"this board file has format version {version.raw}, and this fsmgen reads up to "
            f"version {VERSION}; upgrade with pip install --upgrade fsmgen"
        )


def _check_order(keys: Mapping[str, Value]) -> None:
    """TOML puts every key after a [heading] into that table, which is rarely what was meant."""
    for table in ("ports", "params", "programmer"):
        if table in keys and isinstance(keys[table].raw, dict):
            for key, value in keys[table].table().items():
                if key in ("version", "platform") and key not in keys:
                    raise InputError(misplaced(key, table), value.where)


def misplaced(key: str, table: str) -> str:
    return f"{key} stands under [{table}], so it is part of that table; move it above all tables"


def _binding(value: Value) -> Binding:
    if isinstance(value.raw, int):
        return Binding(int(value.raw), value.where)
    return Binding(tuple(_parts(value, PinUse(""))), value.where)


def _parts(value: Value, outer: PinUse) -> list[PinUse | int]:
    parts: list[PinUse | int] = []
    for item in value.items():
        if isinstance(item.raw, str):
            parts.append(replace(outer, name=item.text()))
        elif isinstance(item.raw, dict):
            keys = item.table(PIN_KEYS)
            if "pin" not in keys:
                raise item.error(f'{".".join(item.path)} names no pin; add pin = "…"')
            use = outer
            if "invert" in keys:
                use = replace(use, invert=keys["invert"].flag())
            if "pull" in keys:
                use = replace(use, pull=keys["pull"].text(("up", "down", "none")))
            if "debounce_ms" in keys:
                use = replace(use, debounce_ms=keys["debounce_ms"].number(0, 10_000))
            inner = _parts(keys["pin"], use)
            if any(isinstance(part, int) for part in inner):
                raise keys["pin"].wrong('names in quotes, such as "led_0"')
            parts += inner
        elif isinstance(item.raw, int) and item.raw in (0, 1):
            parts.append(int(item.raw))
        else:
            raise item.wrong('made of pin names such as "led_0" and the bits 0 and 1')
    return parts


def _command(value: Value) -> tuple[str, ...]:
    words = value.raw
    if not (isinstance(words, list) and words and all(isinstance(w, str) for w in words)):
        raise value.wrong('a list of words, such as ["iceprog", "{bitstream}"]')
    if not any("{bitstream}" in word for word in words[1:]):
        raise value.error(f"{'.'.join(value.path)} never mentions {{bitstream}}, the file to load")
    return tuple(word.text() for word in value.items())
