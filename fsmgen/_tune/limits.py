"""How large a search can be. Past these, `tune` only chooses among the encodings."""

MAX_STATES = 1024
MAX_SAMPLES = 16384
MAX_NODES = 8192
MAX_LUT_SIZE = 6
MAX_INPUTS = 256


class TooLarge(Exception):
    """The message completes "no search, because ..."."""
