"""Endless inputs that reach what uniform random ones would miss."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from .._model.expr import wrap

Stream = Iterator[dict[str, int]]


def _pattern(width: int, random: Random) -> int:
    """No bit, one, two, a run from either end, or noise on one side of a point."""
    point, ones = random.randrange(width), (1 << width) - 1
    noise = random.getrandbits(width)
    return ones & random.choice((
        0, 1 << point, 1 << point, 1 << point, 1 << point | 1 << random.randrange(width),
        ones >> point, ones << point, noise >> point, noise << point,
    ))  # fmt: skip


def patterns(port: str, width: int, random: Random) -> Stream:
    while True:
        yield {port: _pattern(width, random)}


def selections(inputs: int, width: int, random: Random) -> Stream:
    while True:
        sources = {f"in{i}": random.getrandbits(width) for i in range(inputs)}
        yield {"select": _pattern(inputs, random), **sources}


def near(
    port: str, width: int, points: Sequence[int], random: Random, *, signed: bool = False
) -> Stream:
    """Each point and its neighbours, then values that differ from one in a few bits."""
    for point in points:
        yield from ({port: wrap(point + step, width, signed)} for step in (-1, 0, 1))
    while True:
        bit = random.randrange(width)
        change = random.choice((0, 1 << bit, random.getrandbits(bit + 1)))
        yield {port: wrap(random.choice(points) ^ change, width, signed)}
