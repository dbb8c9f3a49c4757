"""Reads the text of a KISS2 table, alone or inside a BLIF file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._errors import InputError, Location, warn
from .._model.limits import MAX_STATES, MAX_TRANSITIONS, MAX_WIDTH
from .._model.machine import Row

_ANY_STATE = ("*", "ANY")
_LABELS = {".ilb": ".i", ".inputs": ".i", ".ob": ".o", ".outputs": ".o"}
_COLUMNS = {".i": "input", ".o": "output"}
_BLIF_ONLY = (".inputs", ".outputs")
_CUBE = re.compile(r"[01-]*")


@dataclass
class Kiss2:
    """What a file says, each item with its line."""

    file: str
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # .i, .o, .p, .s
    labels: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # by .i and .o
    reset: tuple[str, int] | None = None
    codes: dict[str, tuple[str, int]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    states: dict[str, int] = field(default_factory=dict)  # in order of first mention

    def error(self, message: str, line: int) -> InputError:
        return InputError(message, Location(self.file, line))


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each statement's first line number and words, without comments and continuations."""
    words: list[str] = []
    first = 0
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].rstrip()
        first = first if words else number
        words += line.removesuffix("\\").split()
        if words and not line.endswith("\\"):
            yield first, words
            words = []
    if words:
        yield first, words


def parse(text: str, file: str) -> Kiss2:
    table = Kiss2(file)
    is_blif = re.search(r"^\s*\.start_kiss\b", text, re.MULTILINE | re.IGNORECASE) is not None
    if not is_blif and re.search(r"^[ \t]*\.(names|latch)\b", text, re.MULTILINE):
        raise table.error("this BLIF file has no state table: .start_kiss is missing", 1)
    inside, seen_table, ended, line = not is_blif, False, 0, 1
    for line, words in _statements(text):
        word = words[0].lower()
        if ended:
            if not word.startswith(".") and len(words) == 4 and _CUBE.fullmatch(word):
                raise table.error(f"a row follows the end of the table on line {ended}", line)
        elif word == ".exdc" or (word == ".end" and is_blif and seen_table and not inside):
            break
        elif word == ".start_kiss":
            if seen_table:
                raise table.error("a second .start_kiss; a file holds one table", line)
            inside = seen_table = True
        elif word == ".end_kiss":
            inside = False
        elif word == ".model" and is_blif and not seen_table:
            table.labels.clear()  # those of an earlier model, which had no table
        elif word in (".e", ".end"):
            ended = 0 if is_blif else line
        elif word.startswith(".") and (inside or word in _LABELS or word == ".code"):
            _directive(table, word, words[1:], line)
        elif inside:
            _row(table, words, line)
    if is_blif and inside:
        raise table.error("the file ends before .end_kiss; is it cut off?", line)
    _check_whole(table, line)
    return table


def _directive(table: Kiss2, word: str, values: list[str], line: int) -> None:
    if word in (".i", ".o", ".p", ".s"):
        if len(values) != 1 or not re.fullmatch(r"[0-9]{1,18}", values[0]):
            raise table.error(f"{word} takes one whole number, not {' '.join(values)!r}", line)
        count = int(values[0])
        earlier, at = table.counts.setdefault(word, (count, line))
        if earlier != count:
            raise table.error(f"{word} {count} contradicts {word} {earlier} on line {at}", line)
        if word in _COLUMNS and count > MAX_WIDTH:
            raise table.error(f"{word} {count} is past the limit of {MAX_WIDTH:,} bits", line)
    elif word in _LABELS:
        labels = table.labels.setdefault(_LABELS[word], [])
        columns = table.counts.get(_LABELS[word], (0, 0))[0]
        if word not in _BLIF_ONLY and len(values) == len(labels) == columns:
            labels.clear()  # the table's own labels, in a BLIF model that has some too
        labels += [(value, line) for value in values]
    elif word == ".r":
        if len(values) != 1:
            raise table.error(".r takes the name of one state", line)
        if table.reset and table.reset[0] != values[0]:
            raise table.error(f".r {values[0]} contradicts .r on line {table.reset[1]}", line)
        table.reset = (values[0], line)
    elif word == ".code":
        if len(values) != 2:
            raise table.error(".code takes a state's name and its bits", line)
        bits, at = table.codes.setdefault(values[0], (values[1], line))
        if bits != values[1]:
            raise table.error(f"state {values[0]!r} already has a code, on line {at}", line)
    elif word != ".model":
        warn(f"unknown directive {word} is ignored", Location(table.file, line))


def _row(table: Kiss2, words: list[str], line: int) -> None:
    for word, column in _COLUMNS.items():
        if word not in table.counts:
            raise table.error(
                f"expected {word}, the number of {column}s, before the rows; found "
                f"{' '.join(words)[:60]!r} (a comment starts with #)",
                line,
            )
    inputs, outputs = table.counts[".i"][0], table.counts[".o"][0]
    fields = [""] * (not inputs) + words + [""] * (not outputs)
    if len(fields) != 4:
        shape = "INPUTS " * bool(inputs) + "FROM TO" + " OUTPUTS" * bool(outputs)
        raise table.error(
            f"a row is {shape}, separated by spaces, but this has {len(words)} "
            f"field{'s' * (len(words) != 1)}: {' '.join(words)[:60]!r}",
            line,
        )
    for cube, word, count in ((fields[0], ".i", inputs), (fields[3], ".o", outputs)):
        if not _CUBE.fullmatch(cube):
            stray = next(c for c in cube if c not in "01-")
            raise table.error(
                f"{_COLUMNS[word]}s {cube[:60]!r} contain {stray!r}; only 0, 1 and - may appear",
                line,
            )
        if len(cube) != count:
            raise table.error(
                f"{_COLUMNS[word]}s {cube[:60]!r} have width {len(cube)}, but {word} says {count}",
                line,
            )
    source, target = (None if name in _ANY_STATE else name for name in fields[1:3])
    for name in (source, target):
        if name is not None:
            table.states.setdefault(name, line)
    if len(table.states) > MAX_STATES:
        raise table.error(f"past the limit of {MAX_STATES:,} states", line)
    if len(table.rows) == MAX_TRANSITIONS:
        raise table.error(f"past the limit of {MAX_TRANSITIONS:,} transitions", line)
    table.rows.append(Row(fields[0], source, target, fields[3], line))


def _check_whole(table: Kiss2, last_line: int) -> None:
    if not table.rows:
        cause = (
            "the table has no rows; is it cut off?"
            if table.counts
            else "the file is empty: no table"
        )
        raise table.error(cause, last_line)
    if not table.states:
        raise table.error("no row names a state", table.rows[0].line)
    if table.reset and table.reset[0] not in table.states:
        raise table.error(f"the reset state {table.reset[0]!r} is in no row", table.reset[1])
    seen: dict[str, int] = {}
    for word, labels in table.labels.items():
        count = table.counts[word][0]
        if labels and len(labels) != count:
            raise table.error(
                f"{len(labels)} {_COLUMNS[word]} labels, but {word} says {count}", labels[0][1]
            )
        for label, line in labels:
            if label in seen:
                raise table.error(f"the label {label!r} is repeated from line {seen[label]}", line)
            seen[label] = line
    for word, what, found in ((".p", "rows", len(table.rows)), (".s", "states", len(table.states))):
        count, line = table.counts.get(word, (found, 0))
        if count != found:
            warn(f"{word} says {count} {what}, but there are {found}", Location(table.file, line))
