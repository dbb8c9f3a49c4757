"""`compile`, and the circuit that it returns."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _hdl
from ._compiler import compile_block, compile_machine
from ._compiler.encodings import encoding_named
from ._compiler.options import Options
from ._errors import InputError
from ._front.scope import Destination
from ._load import Design, freeze
from ._model.block import Block
from ._model.circuit import Circuit, ResetKind
from ._model.machine import MachineData
from ._targets.targets import target_named

if TYPE_CHECKING:
    from amaranth.lib.wiring import Component


@dataclass(frozen=True, eq=False, repr=False)
class Compiled:
    """A circuit. Its methods are public; its fields are for the rest of this package."""

    data: Circuit
    design: MachineData | Block
    options: Options
    tuned: str | None = None  # the file that it came from

    def __repr__(self) -> str:
        return f"<circuit {self.data.name!r}, {self.data.encoding or 'a block'}>"

    def verilog(self) -> str:
        """The text of a Verilog-2005 module."""
        return self.emit("verilog")

    def emit(self, language: str = "verilog", *, timescale: str | None = None) -> str:
        """Source text: verilog, systemverilog, vhdl, amaranth, kiss2 or python.

        `timescale`, such as "1ns/1ps", starts Verilog or SystemVerilog with that directive.
        """
        return _hdl.emit(language, self.data, self.design, timescale)

    def amaranth(self) -> Component:
        """A new component in the `sync` domain, with the ports as attributes."""
        from ._hdl.amaranth import component

        return component(self.data, self.design)


class _NotGiven:
    """Stands for a keyword that was left out, so that the design's own setting applies."""

    def __repr__(self) -> str:
        return "<the design's setting>"


_NOT_GIVEN: Any = _NotGiven()


def compile(
    design: Design,
    encoding: str | None = None,
    *,
    name: str | None = None,
    clock_name: str | None = _NOT_GIVEN,
    reset_name: str | None = _NOT_GIVEN,
    reset: ResetKind = _NOT_GIVEN,
    reset_active_low: bool = _NOT_GIVEN,
    enable: str | None = _NOT_GIVEN,
    no_init: bool = _NOT_GIVEN,
    safe: str | None = _NOT_GIVEN,
    dont_care: bool = _NOT_GIVEN,
    codes: Mapping[Any, str] | None = None,
    recovery: Destination | str | None = _NOT_GIVEN,
    tuned: str | os.PathLike[str] | None = None,
    target: str | None = None,
) -> Compiled:
    """The circuit of a `Machine`, or of what `load` or a block gave.

    The keywords are the command line's options, and two more: `codes` maps states or their names
    to bits for the `custom` encoding, and `recovery` is the state to which `safe="reset"` returns.
    `target` is the FPGA family whose timing `auto` aims at, by default ice40.

    A keyword that is left out is as `Machine(...)` set it. Failing that, the encoding is one-hot,
    the reset is synchronous and active high, and the rest is off.
    """
    keywords = {
        "encoding": encoding,
        "name": name,
        "clock_name": clock_name,
        "reset_name": reset_name,
        "reset": reset,
        "reset_active_low": reset_active_low,
        "enable": enable,
        "no_init": no_init,
        "safe": safe,
        "dont_care": dont_care,
        "codes": codes,
        "recovery": recovery,
        "tuned": tuned,
        "target": target,
    }
    given = {keyword: value for keyword, value in keywords.items() if value is not _NOT_GIVEN}
    frozen = freeze(design)
    merged = with_settings(frozen, given)
    try:
        options = _options(merged)
    except InputError as error:
        raise _blamed(error, frozen, given) from None

    if (tuned := merged.get("tuned")) is not None:
        if isinstance(frozen, Block):
            raise InputError(f"{frozen.name} is a block with no states, so it cannot be tuned")
        from ._tuning_file import stored  # slow to import, and seldom needed

        return Compiled(stored.load(tuned, frozen, options), frozen, options, os.fspath(tuned))
    if isinstance(frozen, Block):
        return Compiled(compile_block(frozen, options), frozen, options)
    return Compiled(compile_machine(frozen, options), frozen, options)


def with_settings(design: MachineData | Block, given: Mapping[str, Any]) -> dict[str, Any]:
    """`compile`'s keywords: those given, over the design's own settings.

    A setting is dropped along with the one that it belongs to, as `codes` are with `custom`.
    """
    merged = {} if isinstance(design, Block) else dict(design.settings)
    if given.get("tuned") is not None:
        merged.pop("encoding", None)
        merged.pop("codes", None)
    if given.get("encoding") is not None:
        merged.pop("tuned", None)
        if given["encoding"] != "custom":
            merged.pop("codes", None)
    if given.get("safe", "reset") in (None, "flag"):
        merged.pop("recovery", None)
    for keyword, value in given.items():
        if value is not None or keyword not in ("encoding", "name", "codes", "tuned"):
            merged[keyword] = value
    return merged


def _options(keywords: Mapping[str, Any]) -> Options:
    """The compiler's options, from `compile`'s keywords. Wrong ones are refused."""
    fields = {keyword: value for keyword, value in keywords.items() if value is not None}
    if fields.pop("tuned", None) is not None:
        if "encoding" in fields:
            encoding = fields["encoding"]
            raise InputError(f"a tuned circuit has its own encoding; leave out -e {encoding}")
        fields["encoding"] = "auto"
    if "codes" in fields:
        codes = fields["codes"]
        if not isinstance(codes, Mapping):
            raise InputError(f"codes must map each state to its bits, not be {codes!r}")
        fields["codes"] = {_name(state): bits for state, bits in codes.items()}
    if "recovery" in fields:
        fields["recovery"] = _name(fields["recovery"])
    options = Options(**fields)
    encoding_named(options.encoding)
    target_named(options.target)
    return options


def _blamed(error: InputError, design: MachineData | Block, given: Mapping[str, Any]) -> InputError:
    """The error, at the line of `Machine(...)` unless the given keywords alone would cause it."""
    try:
        _options(given)
    except InputError as without_settings:
        if without_settings.message == error.message:
            return error
    assert isinstance(design, MachineData)
    settings = ", ".join(f"{keyword}={value!r}" for keyword, value in design.settings.items())
    return InputError(f"{error.message} (this machine sets {settings})", design.where)


def _name(state: Destination | str) -> str:
    return state.name if isinstance(state, Destination) else state
