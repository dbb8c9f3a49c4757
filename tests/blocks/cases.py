"""Every block with every option, at any size."""

from fsmgen import blocks

SIZES = (1, 2, 5, 65, 80)
SAMPLES = [200, 1700, 200, 300, 250, 350, 400, 350, 250, 400]


def _regions(count):
    """Of odd sizes, with a gap after two in three, and not in the order of their addresses."""
    return {f"r{i}": (21 * i + 3, 21 if i % 3 == 0 else 1 + i % 16) for i in range(count)[::-1]}


def _codes(count):
    return [(i * 37 + 5) % 251 - 20 for i in range(count)]


def _labels(count):
    return [f"{'aéя猫'[i % 4]}{i}" for i in range(count)]


def _categories(block):
    return lambda n: [
        block(_codes(n)),
        block(_labels(n), active_low=True),
        block(_codes(n + 1), 16, drop_first=True),
    ]


# Each gives the variants of one size.
FAMILIES = {
    "ring_counter": lambda n: [
        blocks.ring_counter(n),
        blocks.ring_counter(n, enable=True, active_low=True),
    ],
    "decoder": lambda n: [blocks.decoder(n), blocks.decoder(n, enable=True, active_low=True)],
    "address_decoder": lambda n: [
        blocks.address_decoder(_regions(n)),
        blocks.address_decoder(_regions(n), 32, active_low=True),
    ],
    "one_hot_encoder": lambda n: [
        blocks.one_hot_encoder(n),
        blocks.one_hot_encoder(n, active_low=True),
    ],
    "priority_encoder": lambda n: [
        blocks.priority_encoder(n),
        blocks.priority_encoder(n, highest=True, active_low=True),
    ],
    "thermometer": lambda n: [
        blocks.thermometer(n, inverse=inverse, active_low=cold)
        for inverse in (False, True)
        for cold in (False, True)
    ],
    "one_hot_mux": lambda n: [blocks.one_hot_mux(n, 1), blocks.one_hot_mux(n, 3, active_low=True)],
    "round_robin_arbiter": lambda n: [
        blocks.round_robin_arbiter(n),
        blocks.round_robin_arbiter(n, active_low=True),
    ],
    "category_encoder": _categories(blocks.category_encoder),
    "category_decoder": _categories(blocks.category_decoder),
}

# The same for those whose size is not a port's.
ARITHMETIC = {
    "feature_hasher": lambda n: [
        blocks.feature_hasher(n),
        blocks.feature_hasher(n, no_sign=True, one_hot=True, active_low=True),
    ],
    "feature_counter": lambda n: [
        blocks.feature_counter(n),
        blocks.feature_counter(n, 2, no_sign=True),
    ],
    "scaler": lambda n: [
        blocks.scaler([0, n], "min-max", n.bit_length(), n % 7),
        blocks.scaler([-n, 0, 1], "z-score", 9, 5, signed=True, clip=True, stages=n % 7),
    ],
}
