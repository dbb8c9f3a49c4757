"""A table through scikit-learn and through simulated hardware, to the same numbers.

    pip install scikit-learn
    python examples/scikit_learn/preprocess.py

Each block is built from what scikit-learn fitted, and is a source for any command:

    fsmgen emit examples/scikit_learn/preprocess.py:weight_scaler
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy
from amaranth.sim import Simulator, SimulatorContext
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fsmgen
from fsmgen import blocks

Row = tuple[str, int, str]  # colour, weight in grams, note

TRAINING: list[Row] = [
    ("red", 200, "sweet and crisp"),
    ("green", 1700, "very very large"),
    ("yellow", 300, "sweet and soft"),
    ("red", 250, "süß und saftig"),
    ("green", 400, "sour and crisp"),
]
TABLE = [*TRAINING, ("blue", 90, "never seen before")]
BUCKETS, WIDTH, FRACTION = 8, 12, 10

one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
one_hot.fit([[colour] for colour, _, _ in TRAINING])
standard = StandardScaler().fit([[weight] for _, weight, _ in TRAINING])
hasher = FeatureHasher(BUCKETS, input_type="string")

colour_encoder = blocks.category_encoder(one_hot.categories_[0], width=64)  # room for 8 letters
weight_scaler = blocks.scaler(
    mean=standard.mean_[0], deviation=standard.scale_[0], width=WIDTH, fraction=FRACTION
)
note_counter = blocks.feature_counter(BUCKETS)


def in_software(table: Sequence[Row]) -> Any:
    colours, weights, notes = zip(*table, strict=True)
    return numpy.hstack(
        [
            one_hot.transform([[colour] for colour in colours]),
            standard.transform([[weight] for weight in weights]),
            hasher.transform(note.split() for note in notes).toarray(),
        ]
    )


async def encode(sim: SimulatorContext, encoder: Any, colour: str) -> list[float]:
    sim.set(encoder.value, int.from_bytes(colour.encode(), "big"))
    return [sim.get(bit) for bit in encoder.select]


async def scale(sim: SimulatorContext, scaler: Any, weight: int) -> list[float]:
    sim.set(scaler.value, weight)
    return [sim.get(scaler.scaled) / 2**FRACTION]


async def count(sim: SimulatorContext, counter: Any, note: str) -> list[float]:
    sim.set(counter.clear, 1)
    await sim.tick()
    sim.set(counter.clear, 0)
    sim.set(counter.valid, 1)
    for token in note.encode().split():
        for place, byte in enumerate(token, 1):
            sim.set(counter.data, byte)
            sim.set(counter.last, place == len(token))
            await sim.tick().until(counter.ready)
    sim.set(counter.valid, 0)
    await sim.tick().until(~counter.busy)
    counts: list[float] = []
    for bucket in range(BUCKETS):
        sim.set(counter.address, bucket)
        await sim.tick()
        counts.append(sim.get(counter.count))
    return counts


def simulated(
    block: Any, feed: Callable[..., Awaitable[list[float]]], column: Sequence[object]
) -> list[list[float]]:
    """What a block makes of each item of a column, in Amaranth's simulator."""
    component, rows = fsmgen.compile(block).amaranth(), []

    async def testbench(sim: SimulatorContext) -> None:
        for item in column:
            rows.append(await feed(sim, component, item))

    simulator = Simulator(component)
    simulator.add_clock(1e-8, if_exists=True)
    simulator.add_testbench(testbench)
    simulator.run()
    return rows


def in_hardware(table: Sequence[Row]) -> Any:
    colours, weights, notes = zip(*table, strict=True)
    return numpy.hstack(
        [
            simulated(colour_encoder, encode, colours),
            simulated(weight_scaler, scale, weights),
            simulated(note_counter, count, notes),
        ]
    )


def main() -> None:
    software, hardware = in_software(TABLE), in_hardware(TABLE)
    with numpy.printoptions(precision=3, suppress=True, linewidth=100):
        print(f"scikit-learn:\n{software}\n\nhardware:\n{hardware}\n")
    numpy.testing.assert_allclose(hardware, software, rtol=0, atol=2**-FRACTION)
    print(f"The greatest difference is {abs(hardware - software).max():.5f}.")


if __name__ == "__main__":
    main()
