"""Reads the text of a KISS2 table, alone or inside a BLIF file."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from .._errors import InputError, Location, unknown, warn
from .._model.limits import MAX_STATES, MAX_TRANSITIONS, MAX_WIDTH

_ANY_STATE = ("*", "ANY")
_LABELS = {".ilb": ".i", ".inputs": ".i", ".ob": ".o", ".outputs": ".o"}
_COLUMNS = {".i": "input", ".o": "output"}
_YOSYS_NO_RESET = "s-1"
_ENDS = (".e", ".end", ".end_kiss")
_CUBE = re.compile(r"[01-]*")
_PLAIN_ROW = re.compile(r"^[ \t]*[01-]+[ \t]+[^\s#]+[ \t]+[^\s#]", re.MULTILINE)
_TOO_MANY_ROWS = f"past the limit of {MAX_TRANSITIONS:,} transitions"

_Statements = Iterator[tuple[int, list[str]]]


class TableRow(NamedTuple):
    """A row as it was written. None stands for `*`."""

    inputs: str
    source: str | None
    target: str | None
    outputs: str
    line: int


@dataclass
class Kiss2:
    """A table as its file gives it, each item with its line."""

    file: str
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # .i, .o, .p, .s
    labels: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # by directive
    reset: tuple[str, int] | None = None
    codes: dict[str, tuple[str, int]] = field(default_factory=dict)
    rows: list[TableRow] = field(default_factory=list)
    states: dict[str, int] = field(default_factory=dict)  # in order of first mention

    def error(self, message: str, line: int) -> InputError:
        """An error at a line of this file."""
        return InputError(message, Location(self.file, line))

    def warn(self, message: str, line: int) -> None:
        """Give a warning at a line of this file."""
        warn(message, Location(self.file, line))

    def column_labels(self, word: str) -> list[tuple[str, int]]:
        """The labels for ".i" or ".o": the table's own, else those of the BLIF model around it."""
        for directive, side in _LABELS.items():
            if side == word and self.labels.get(directive):
                return self.labels[directive]
        return []


def _statements(text: str) -> _Statements:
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
    """The table in the text of a file.

    Bytes that were not UTF-8 stand in `text` as surrogates, which only comments may have.
    """
    table = Kiss2(file)
    text = unicodedata.normalize("NFC", text)  # names that look the same are the same
    if text.count("\n") >= MAX_TRANSITIONS:  # refuse at once what would take seconds to read
        for extra in islice(_PLAIN_ROW.finditer(text), MAX_TRANSITIONS, None):
            raise table.error(_TOO_MANY_ROWS, text.count("\n", 0, extra.start()) + 1)
    if re.search(r"^[^\S\n]*\.start_kiss\b", text, re.MULTILINE | re.IGNORECASE):
        last_line = _read_blif(table, _statements(text))
    elif found := re.search(r"^[^\S\n]*\.(names|latch)\b", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        raise table.error("this BLIF file has gates but no state table (.start_kiss)", line)
    else:
        last_line = _read_kiss2(table, _statements(text))
    _check_states(table, last_line)
    _check_labels(table)
    _warn_of_slips(table)
    return table


def _read_kiss2(table: Kiss2, statements: _Statements) -> int:
    """Read a file that is all table, and give the line on which that ends."""
    line = 1
    for line, words in statements:
        if words[0].lower() in _ENDS:
            _refuse_if_row(table, words, line)
            break
        _statement(table, words, line)
    for later, words in statements:
        if len(words) > 1 and (_CUBE.fullmatch(words[0]) or words[0].startswith(".")):
            table.warn(f"the table ends on line {line}, so the rest is ignored", later)
            break
    return line


def _read_blif(table: Kiss2, statements: _Statements) -> int:
    """Read the first model that has a table, and give the line on which that model ends."""
    start = 0  # the line of .start_kiss
    inside = False
    line = 1
    for line, words in statements:
        word = words[0].lower()
        if inside and word in (*_ENDS, ".exdc", ".model"):
            _refuse_if_row(table, words, line)
        if word == ".exdc" or (word in (".end", ".model") and start and not inside):
            break
        if word == ".start_kiss":
            if start:
                raise table.error(f"a second table; the first starts on line {start}", line)
            start, inside = line, True
        elif word in _ENDS:
            inside = inside and word != ".end_kiss"
        elif word == ".model" and not start:
            table.labels.clear()  # those of an earlier model, which had no table
        elif inside or word in _LABELS or word == ".code":
            _statement(table, words, line)
        elif len(words) > 2 and _CUBE.fullmatch(word) and _looks_like_row(table, words):
            table.warn("this row is ignored, as it is not between .start_kiss and .end_kiss", line)
    if inside:
        raise table.error("the file ends before .end_kiss; is it cut off?", line)
    return line


def _statement(table: Kiss2, words: list[str], line: int) -> None:
    """Read one directive or row."""
    if not (joined := "".join(words)).isprintable():
        stray = next(c for c in joined if not c.isprintable())
        if "\udc80" <= stray <= "\udcff":
            raise table.error("not UTF-8 text; save the file as UTF-8", line)
        raise table.error(
            f"this line has an invisible character, U+{ord(stray):04X}; delete it, or save the "
            "file as plain UTF-8 text",
            line,
        )
    if words[0].startswith("."):
        _directive(table, words[0].lower(), words[1:], line)
    else:
        _row(table, words, line)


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
        if not values and table.counts.get(_LABELS[word], (0, 0))[0]:
            raise table.error(f"{word} has no labels; give one for each column", line)
        table.labels.setdefault(word, []).extend((value, line) for value in values)
    elif word == ".r":
        if len(values) != 1:
            raise table.error(".r takes the name of one state", line)
        if table.reset and table.reset[0] != values[0]:
            raise table.error(f".r {values[0]} contradicts .r on line {table.reset[1]}", line)
        table.reset = (values[0], line)
    elif word == ".code":
        if len(values) != 2:
            raise table.error(".code takes a state's name and its bits, as in .code idle 01", line)
        bits, at = table.codes.setdefault(values[0], (values[1], line))
        if bits != values[1]:
            raise table.error(f"state {values[0]!r} already has a code, on line {at}", line)
    else:
        _refuse_if_row(table, [word, *values], line)
        if word != ".model":
            table.warn(f"unknown directive {word[:60]} is ignored", line)


def _refuse_if_row(table: Kiss2, words: list[str], line: int) -> None:
    """A line that starts with a dot is about to be dropped, which must not happen to a row."""
    if _looks_like_row(table, words):
        raise table.error(
            f"{' '.join(words)[:60]!r} looks like a row, but a line that starts with a dot is a "
            "directive; a row has a line of its own, and - for an input that does not matter",
            line,
        )


def _looks_like_row(table: Kiss2, words: list[str]) -> bool:
    """Whether a line is a row with a mistyped first word, or ends in a row."""
    if len(words) > 1 and not words[0][1:2].isalpha():
        return True  # every directive has a letter there
    inputs, _ = table.counts.get(".i", (1, 0))
    outputs, _ = table.counts.get(".o", (1, 0))
    if len(words) < 2 + bool(inputs) + bool(outputs):
        return False
    if outputs:
        return bool(_CUBE.fullmatch(words[-1]))
    return bool(inputs) or words[-1] in table.states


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
    source, target = [None if name in _ANY_STATE else name for name in fields[1:3]]
    for name in (source, target):
        if name is not None:
            table.states.setdefault(name, line)
    if len(table.states) > MAX_STATES:
        raise table.error(f"past the limit of {MAX_STATES:,} states", line)
    if len(table.rows) == MAX_TRANSITIONS:
        raise table.error(_TOO_MANY_ROWS, line)
    table.rows.append(TableRow(fields[0], source, target, fields[3], line))


def _check_states(table: Kiss2, last_line: int) -> None:
    """There must be states, and the initial one must be among them."""
    if not table.rows and table.counts:
        raise table.error("the table has no rows; is it cut off?", last_line)
    if not table.rows:
        raise table.error("the file is empty: no table", last_line)
    if not table.states:
        raise table.error("no row names a state", table.rows[0].line)
    if table.reset and table.reset[0] not in table.states:
        name, line = table.reset
        if name != _YOSYS_NO_RESET:
            problem = unknown("reset state", name, table.states)
            raise table.error(f"{problem}; .r must name a state in the rows", line)
        table.warn(f"Yosys found no reset state, so {next(iter(table.states))!r} is used", line)
        table.reset = None


def _check_labels(table: Kiss2) -> None:
    """Where there are labels, each column has one of its own."""
    seen: dict[str, int] = {}
    for word in _COLUMNS:
        labels, count = table.column_labels(word), table.counts[word][0]
        if labels and len(labels) != count:
            raise table.error(
                f"{len(labels)} {_COLUMNS[word]} labels, but {word} says {count}", labels[0][1]
            )
        for label, line in labels:
            if label in seen:
                raise table.error(f"the label {label!r} is repeated from line {seen[label]}", line)
            seen[label] = line


def _warn_of_slips(table: Kiss2) -> None:
    """Warn of what has a clear meaning, but is probably a mistake."""
    for word, what, found in ((".p", "rows", len(table.rows)), (".s", "states", len(table.states))):
        count, line = table.counts.get(word, (found, 0))
        if count != found:
            table.warn(f"{word} says {count} {what}, but there are {found}", line)
    if "-" in table.states:
        table.warn("- is read as the name of a state; for any state write *", table.states["-"])
    for state, (_, line) in table.codes.items():
        if state not in table.states:
            table.warn(f".code names {state!r}, which is in no row", line)
