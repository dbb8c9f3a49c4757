"""Lays a diagram out as SVG or PNG, with the Graphviz library that pygraphviz carries."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

import pygraphviz  # type: ignore[import-untyped]

from .._errors import InputError
from .diagram import Diagram
from .dot import dot

_MOST_STATES, _MOST_ARROWS = 500, 1_200
_PNG_INCHES = 80  # a larger picture is scaled down, to about 8,000 pixels a side

# Routing curves around many states takes minutes. With more arrows than this they are straight,
# and the layout is polished less.
_CURVED_ARROWS = 220
_HASTY = {"splines": "line", "nslimit": 1, "nslimit1": 1, "mclimit": 0.1}


def picture(diagram: Diagram, format: str) -> bytes:
    states, arrows = len(diagram.boxes) - len(diagram.machine.roots), len(diagram.arrows)
    if states > _MOST_STATES or arrows > _MOST_ARROWS:
        raise InputError(
            f"{states:,} states and {arrows:,} arrows are too many for one picture, whose limit is "
            f"{_MOST_STATES} states and {_MOST_ARROWS:,} arrows; dot and mmd have no limit",
            diagram.machine.where,
        )
    graph = pygraphviz.AGraph(string=dot(diagram))
    if arrows > _CURVED_ARROWS:
        graph.graph_attr.update(_HASTY)
    if format == "png":
        graph.graph_attr["size"] = _PNG_INCHES
    with _quiet():
        image: bytes = graph.draw(format=format, prog="dot")
    return image


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The wheel's old Fontconfig complains on standard error about a newer system's settings."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
