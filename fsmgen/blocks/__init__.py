"""Ready-made circuits. Each function's result goes wherever a machine does.

>>> import fsmgen
>>> from fsmgen import blocks
>>> verilog = fsmgen.compile(blocks.ring_counter(15)).verilog()
"""

from ._ring import ring_counter

__all__ = ["ring_counter"]
