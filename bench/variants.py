"""Tables that no technique was developed on: those of the corpus, with some arcs moved.

A variant keeps its table's states and guards, so it is a machine of the same size and sort. What it
loses is luck, such as states that happen to be equivalent or to count.
"""

from __future__ import annotations

from pathlib import Path
from random import Random

from .corpus import Entry
from .peers.table import PeerTable

_SHARE_MOVED = 0.25  # of the arcs that are not needed to reach a state


def variant(entry: Entry, seed: int, folder: Path) -> Entry:
    """Writes a variant of a table into `folder`, and reads it."""
    table = entry.table
    random = Random(f"{entry.path.stem} {seed}")
    states = list(table.rows)
    needed = _first_arcs(table)
    columns = random.sample(range(table.inputs), table.inputs)

    lines = [f".i {table.inputs}", f".o {table.outputs}", f".r {states[0]}"]
    for state, rows in table.rows.items():
        # All the rows of one arc change together, so rows that overlap still agree.
        moved: dict[str | None, str] = {None: "*"}
        for row in rows:
            if row.target not in moved:
                is_moved = (state, row.target) not in needed and random.random() < _SHARE_MOVED
                moved[row.target] = random.choice(states) if is_moved else str(row.target)
            inputs = "".join(row.inputs[column] for column in columns)
            lines.append(f"{inputs} {state} {moved[row.target]} {row.outputs}")
    path = folder / f"{entry.path.stem}_{seed}.kiss2"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return Entry.read(path)


def _first_arcs(table: PeerTable) -> set[tuple[str, str]]:
    """For each state, the arc by which a search from the initial one first comes to it."""
    arcs = set()
    reached = list(table.rows)[:1]
    for state in reached:
        for row in table.rows[state]:
            if row.target is not None and row.target not in reached:
                reached.append(row.target)
                arcs.add((state, row.target))
    return arcs
