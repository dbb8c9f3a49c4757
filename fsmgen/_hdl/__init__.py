"""The back ends. Each is a thin walk over a circuit, and is imported only when it is used."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from .._errors import InputError, unknown

if TYPE_CHECKING:
    from .._model.block import Block
    from .._model.circuit import Circuit
    from .._model.machine import MachineData


class Language(NamedTuple):
    """The writer is the function named `writer` in the module of that name in this package."""

    writer: str
    suffixes: tuple[str, ...]
    description: str
    needs_design: bool = False  # the writer takes the design after the circuit


LANGUAGES = {
    "verilog": Language("verilog", (".v",), "Verilog-2005"),
    "systemverilog": Language("systemverilog", (".sv",), "SystemVerilog-2012"),
    "vhdl": Language("vhdl", (".vhd", ".vhdl"), "VHDL-2008"),
    "amaranth": Language("amaranth_source", (".py",), "an Amaranth component, as Python source"),
    "kiss2": Language("kiss2", (".kiss2", ".kiss", ".kis"), "a KISS2 state table", True),
}


def emit(language: str, circuit: Circuit, design: MachineData | Block) -> str:
    """The text of `circuit`, which was compiled from `design`."""
    if language not in LANGUAGES:
        raise InputError(unknown("language", language, LANGUAGES))
    row = LANGUAGES[language]
    write = getattr(import_module(f".{row.writer}", __name__), row.writer)
    return str(write(circuit, design) if row.needs_design else write(circuit))


def language_of(path: str | os.PathLike[str]) -> str | None:
    """The language that a file's extension stands for."""
    suffix = PurePath(path).suffix.lower()
    return next((name for name, row in LANGUAGES.items() if suffix in row.suffixes), None)
