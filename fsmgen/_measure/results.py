"""What `compare` returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, overload

from .._errors import FsmgenError

if TYPE_CHECKING:
    from .._model.block import Block
    from .._model.machine import MachineData
    from .paths import Hop


@dataclass(frozen=True, kw_only=True)
class Row:
    """One design in one encoding. A figure that doesn't exist is None."""

    design: str
    encoding: str | None  # None for a block without states
    target: str
    state_bits: int | None = None
    flip_flops: int | None = None
    luts: int | None = None
    fmax_mhz: float | None = None  # the median of `seeds_mhz`
    fmax_min_mhz: float | None = None
    fmax_max_mhz: float | None = None
    block_rams: int | None = None
    options: str = ""  # as the command line spells them
    seeds_mhz: tuple[float, ...] = ()
    cells: Mapping[str, int] = field(default_factory=dict, repr=False)
    critical_path: tuple[Hop, ...] = field(default=(), repr=False)
    tools: Mapping[str, str] = field(default_factory=dict, repr=False)
    without_safe: Row | None = None  # the same circuit without `safe`, which shows what that costs
    error: FsmgenError | None = None


class Comparison(Sequence[Row]):
    """The rows, by design and then by encoding. It prints as a table."""

    def __init__(
        self, rows: Sequence[Row], designs: Mapping[str, MachineData | Block], seeds: int
    ) -> None:
        self._rows, self._designs, self._seeds = tuple(rows), designs, seeds

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        return self._rows[index]

    def __repr__(self) -> str:
        return self.render().rstrip()

    def render(self, format: str = "table") -> str:
        """The text of a table, or of a json, csv, markdown or html file."""
        from .formats import render
        from .sheet import Sheet

        return render(format, Sheet(self._rows, self._designs, self._seeds))
