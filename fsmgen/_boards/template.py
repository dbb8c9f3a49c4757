"""A first board file for any platform: a ring counter on its LEDs."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from .board_file import UNCONNECTED, VERSION
from .pins import Pin, Pins
from .platforms import Board, split_name

MOST_LEDS = 8

_TEXT = """\
# A ring counter on {what} of {name}. `fsmgen list boards {name}` shows its other pins.
version = {version}
platform = {platform}

design = "ring_counter"  # or design.py, design.py:name or a KISS2 file, relative to this file
params = {{ states = {width} }}
encoding = "one-hot"
step_hz = 4  # without this, the design steps at every edge of the {mhz:g} MHz clock
{reset}
[ports]  # lowest bit first
phase = {pins}
"""


def template(board: Board, folder: str = "") -> str:
    """`folder` is where the file will be, since a path in it is relative to that."""
    pins = Pins(board)
    leds = _leds(pins)
    shown = (leds or _spare(pins))[:MOST_LEDS]
    names = [pin.name for pin in shown] + [UNCONNECTED] * (2 - len(shown))
    buttons = [name for name in pins.resources if re.fullmatch(r"button_\d+", name)]
    return _TEXT.format(
        what="the LEDs" if leds else "connector pins",
        name=" ".join(board.name.split()),
        version=VERSION,
        platform=json.dumps(_seen_from(folder, board.name), ensure_ascii=False),
        width=len(names),
        mhz=board.clock_hz / 1e6,
        reset=f'# reset = "{buttons[0]}"\n' if buttons else "",
        pins=json.dumps(names, ensure_ascii=False),
    )


def _seen_from(folder: str, name: str) -> str:
    path, _ = split_name(name)
    if not (folder and path.lower().endswith(".py")) or os.path.isabs(path):
        return name
    relative = os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
    return Path(relative).as_posix() + name.removeprefix(path)


def _leds(pins: Pins) -> list[Pin]:
    outputs = [pin for bits in pins.resources.values() for pin in bits if pin.direction == "out"]
    for pattern in (r"led_\d+$", r"rgb_led_\d+\.", r"(\w+_)?leds?_"):
        found = {pin.sites: pin for pin in reversed(outputs) if re.match(pattern, pin.name)}
        if found:
            return [pin for pin in outputs if found.get(pin.sites) is pin]
    return []


def _spare(pins: Pins) -> list[Pin]:
    """Connector pins that nothing on the board drives, those of a Pmod if there is one."""
    used = {site for bits in pins.resources.values() for pin in bits for site in pin.sites}
    free = {pin.sites: pin for pin in pins.connectors.values() if pin.sites[0] not in used}
    return sorted(free.values(), key=lambda pin: not pin.name.startswith("pmod"))[:4]
