"""Ready-made circuits. Each function's result goes wherever a machine does.

>>> import fsmgen
>>> from fsmgen import blocks
>>> verilog = fsmgen.compile(blocks.priority_encoder(64)).verilog()
"""

from ._addresses import address_decoder
from ._arbiter import round_robin_arbiter
from ._categories import category_decoder, category_encoder
from ._decoders import decoder, thermometer
from ._encoders import one_hot_encoder, priority_encoder
from ._hashing import feature_counter, feature_hasher
from ._mux import one_hot_mux
from ._ring import ring_counter
from ._scaler import scaler

__all__ = [
    "address_decoder",
    "category_decoder",
    "category_encoder",
    "decoder",
    "feature_counter",
    "feature_hasher",
    "one_hot_encoder",
    "one_hot_mux",
    "priority_encoder",
    "ring_counter",
    "round_robin_arbiter",
    "scaler",
    "thermometer",
]
