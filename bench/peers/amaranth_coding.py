"""The encoders and the decoder of `amaranth.lib.coding`, as they come."""

from __future__ import annotations

import importlib
import os
import warnings

from amaranth.back import verilog as back
from amaranth.hdl import Module


def verilog(name: str, width: int, *, n_low: bool = False) -> str:
    """The module `top`, with the ports `i`, `o` and `n`. `n_low` ties the input `n` off."""
    os.environ.setdefault("AMARANTH_USE_YOSYS", "builtin")  # not whichever is on PATH
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        coder = getattr(importlib.import_module("amaranth.lib.coding"), name)(width)
    if not n_low:
        return str(back.convert(coder, ports=[coder.i, coder.o, coder.n], emit_src=False))
    module = Module()
    module.submodules.coder = coder
    module.d.comb += coder.n.eq(0)
    return str(back.convert(module, ports=[coder.i, coder.o], emit_src=False))
