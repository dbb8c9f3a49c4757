"""The largest input that fsmgen accepts."""

MAX_STATES = 16_384
MAX_TRANSITIONS = 1_000_000
MAX_WIDTH = 16_384
MAX_FILE_BYTES = 64 * 1024 * 1024
