"""Users' text as identifiers and comments, and the header that every language starts with."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator

from .._model.circuit import Circuit, Equation, StateCodes

# Tools take a comment that starts with one of these words as an instruction. Some look anywhere.
_DIRECTIVE = re.compile(
    r"(?i)\W*(verilator|synopsys|synthesis|pragma|cadence|ambit|exemplar|altera|xilinx|lint|psl"
    r"|rtl_synthesis|coverage|surefire|spyglass|vhdl_comp|ri\b|type:|fmt:|noqa|ruff:|amaranth:)"
)
_SWITCH = re.compile(r"(?i)(?<=translate)_(?=o[nf])|(?<=full)_(?=case)|(?<=parallel)_(?=case)")
_LONGEST_CODE = 64  # in bits; a longer one is shown by the bits that stand out


def ascii_text(text: str) -> str:
    """One line of printable ASCII."""
    if not text.isascii():
        from anyascii import anyascii

        text = anyascii(text)
    return text if text.isprintable() else re.sub(r"[^ -~]+", " ", text)


def identifier(name: str) -> str:
    """Letters, digits and underscores, not starting with a digit."""
    if name.isascii() and name.isidentifier():
        return name
    word = re.sub(r"\W+", "_", ascii_text(name)).strip("_") or "unnamed"
    return f"n{word}" if word[0].isdigit() else word


def comment(marker: str, text: str, indent: int = 0) -> list[str]:
    """Lines that say `text` and that no tool acts on."""
    if not text:
        return []
    text = ascii_text(text).replace("*/", "* /").replace("/*", "/ *").rstrip()
    room = 99 - indent - len(marker)
    lines = []
    for line in textwrap.wrap(text, room, break_on_hyphens=False) if len(text) > room else [text]:
        if _DIRECTIVE.match(line):
            line = f"Note: {line}"
        line = _SWITCH.sub(" ", line)
        if line.endswith("\\"):  # would continue the comment on the next line
            line += "."
        lines.append(f"{' ' * indent}{marker} {line}".rstrip())
    return lines


def header(circuit: Circuit, marker: str) -> list[str]:
    """The circuit's notes and its code tables, as comments."""
    text = list(circuit.notes)
    for region in circuit.regions:
        text += ["", *_code_table(region)]
    return [line for paragraph in text for line in comment(marker, paragraph or " ")]


def _code_table(region: StateCodes) -> Iterator[str]:
    labels = {leaf: ascii_text(label) for leaf, label in region.labels.items()}
    room = name_column(labels.values())
    yield f"Codes in {region.signal.param}:"
    for leaf, label in labels.items():
        code = region.codes.get(leaf)
        yield f"  {label:{room}}  {'no code' if code is None else _code(code, region.signal.width)}"


def _code(code: int, width: int) -> str:
    if width <= _LONGEST_CODE:
        return f"{code:0{width}b}"
    zeros = code ^ ((1 << width) - 1)
    if not code or not zeros:
        return "all ones" if code else "all zeros"
    for bits, level in ((code, "set"), (zeros, "clear")):
        low, high = (bits & -bits).bit_length() - 1, bits.bit_length() - 1
        if low == high:
            return f"only bit {low} {level}"
        if bits.bit_count() == high - low + 1 and (level == "set" or code.bit_count() > 2):
            return f"only bits {high} to {low} {level}"
    return f"hex {code:x}"


def name_column(names: Iterable[str]) -> int:
    """The width to pad names to; one very long name does not widen every line."""
    return min(max(map(len, names), default=0), 32)


def equation_paragraphs(
    circuit: Circuit, marker: str, indent: int, write: Callable[[Equation], str]
) -> Iterator[list[str]]:
    """One paragraph for each comment, and one for each vector that is built in pieces."""
    lines: list[str] = []
    signal, apart = None, False
    for equation in circuit.equations:
        was_apart, apart = apart, bool(equation.comment) or equation.target.op == "slice"
        if equation.comment or ((apart or was_apart) and equation.signal is not signal):
            yield lines
            lines = comment(marker, equation.comment, indent)
        lines.append(write(equation))
        signal = equation.signal
    yield lines


def paragraphs(*blocks: list[str]) -> list[str]:
    """The lines of the blocks that have any, with an empty line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]
