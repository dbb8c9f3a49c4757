"""The annealer's memory. Every function of the kernel takes some of these three:

- `nodes`, the netlist, followed by as many slots for the undo journal and for the best netlist;
- `bits[row, value, word]`, for each node the samples in which it *may* have that value. A sample
  is a state and a cube of inputs, so a node may be unknown in it. Further blocks of rows hold
  trial values, what each end point must be, and the best netlist's flip-flops;
- `s`, one record of settings and scratch space, so that the kernel never allocates.

A netlist is right if no end point is unknown or wrong where its value is wanted. That is the whole
test if the problem is `listed`. Otherwise a sample gives every input and flip-flop a value, the
samples are only some of the cases, and `verify` has the last word.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import intrinsic, register_jitable

from ..limits import MAX_FACT_LITERALS, MAX_LUT_SIZE, MAX_NODES, MAX_SAMPLES, MAX_STATES

State: TypeAlias = Any
Nodes: TypeAlias = Any
Bits: TypeAlias = Any

# NEXT and OUTPUT are the end points: LUTs that feed one flip-flop or one output, and nothing else.
# That is how an FPGA's cell is built, so even an end point that only passes a signal on is a level.
FREE, INPUT, FLOP, LUT, NEXT, OUTPUT = range(6)
ZERO = 0  # the node that unused pins read
JOURNAL, BEST = 1, 2  # blocks of `nodes`
TRIAL, WANTED, BEST_BITS = 1, 2, 3  # blocks of `bits`
LOW, HIGH, UNKNOWN = 1, 2, 3  # masks of the values that something may have

MAX_SIGNALS = 12  # that one rewiring considers
MAX_PARTS = 1 << 15
SPARE_NODES = 64  # more than any one move adds
SLACKS = 16  # `s.power` reaches this far either side of slack 0
SAMPLED_WORDS = 16  # of 64 samples each, where the states are not listed
MAX_VARIABLES = 1 << 12  # in one question to the solver
SOLVER_WORDS = 1 << 17

NODE = np.dtype(
    [
        ("table", "i8"),  # bit r is its value when the pins spell r
        ("saved_in", "i8"),  # the last move that put it in the journal
        ("taint", "i8"),  # the path masks of the inputs that it depends on
        ("barred", "i8"),  # of an OUTPUT, the bits of those that it must not have
        ("cost", "f8"),
        ("kind", "i4"),
        ("size", "i4"),  # pins in use
        ("pins", "i4", MAX_LUT_SIZE),
        ("readers", "i4"),  # pins that read it
        ("partner", "i4"),  # of a FLOP its NEXT, and the reverse
        ("level", "i4"),  # LUTs in a row up to its output
        ("due", "i4"),  # of an end point, the level that is just in time
        ("paths", "f4"),  # how many of the longest paths end here
        ("load", "f4"),  # all paths, the shorter ones counting for less
        ("urgency", "f4"),  # of an end point: grows while it is late
        # Of a FLOP, as in `netlist.Flop`.
        ("meaning_table", "i8"),
        ("meaning_pins", "u2", MAX_LUT_SIZE),
        ("meaning_size", "u1"),
        ("pinned", "u1"),
        ("timing", "u2"),
    ],
    align=True,
)

_PATTERNS = 1 << MAX_SIGNALS
_INTEGERS = (
    # The problem.
    "capacity",  # nodes in each block
    "lut_size",
    "depth",  # the LUT levels to aim at
    "timed",  # whether levels matter at all
    "latest",  # the latest level at which a flip-flop may arrive
    "listed",  # whether the samples are every case
    "states",  # how many there are, if listed
    # The search.
    "random",  # the generator's state
    "move",  # the number of the move in hand
    "count",  # nodes in use
    "late_count",  # end points in `late`
    "until_review",  # moves
    "focus",  # a flip-flop that has just been loosened
    "focus_moves",  # how many more moves go to the logic behind it
    # The move in hand.
    "fresh",  # nodes that it has made
    "saved",  # nodes in the journal
    "cone_size",
    "visit",  # a node is in the cone if its `visited` equals this
    "required",  # the level by which the head of the cone is due
    "parts",  # in `part_mask`, `part_word` and `part_pattern`
    "pattern_count",  # in `patterns`
    "conflict_count",  # in `conflicts`
    "probe",  # tells the new marks in `probed` from the old
    # For `verify`.
    "question",  # the number of the present one
    "met_count",  # variables in `met`
    "facts_added",  # of those, how many have had their facts added
    "oldest",  # the sample that the next counterexample replaces
    "has_counterexample",
    "grouped_size",  # the LUT that `group` last made a flip-flop of
    "grouped_table",
    # For `solver`.
    "variables",
    "trail_size",
    "propagated",  # literals of the trail whose clauses have been looked at
    "decisions",
    "newest",  # the front of the queue of variables
    "cursor",  # no variable nearer to the front than this one is open
    "clock",  # gives each `recency`
    "memory_used",
    "verdict",
)
_REALS = (
    # As in `recipes.Costs`.
    "lut_cost",
    "pin_cost",
    "flop_cost",
    "path_cost",
    "retimed_cost",
    "most_urgency",
    "urgency_rate",
    "group_rate",
    "loosen_rate",
    "late_rate",
    "size_weight",
    # The search.
    "temperature",
    "best_score",
)
STATE = np.dtype(
    [
        *((name, "i8") for name in _INTEGERS),
        *((name, "f8") for name in _REALS),
        ("power", "f8", 2 * SLACKS + 1),  # what a path counts for, by its slack
        # The samples.
        ("state_of", "u2", MAX_SAMPLES),
        ("next_of", "u2", MAX_SAMPLES),  # `states` where the sample says nothing about it
        ("first_sample", "u2", MAX_STATES),
        ("values", "u1", MAX_STATES + 1),  # by state, one flip-flop's LOW, HIGH or UNKNOWN
        ("reached", "u1", MAX_STATES + 1),  # by state, scratch space
        # The netlist as of the last accepted move.
        ("live", "u2", MAX_NODES),  # `count` nodes in use, then the free ones
        ("position", "u2", MAX_NODES),  # a node's place in `live`
        ("late", "u2", MAX_NODES),  # the end points that were late at the last review
        ("read_by", "i8", MAX_NODES * MAX_NODES // 64),  # a bit matrix, `capacity` wide
        # The move in hand.
        ("journal", "u2", MAX_NODES),  # the nodes that have been saved
        ("stack", "u2", MAX_NODES * MAX_LUT_SIZE),  # nodes that are to lose a reader
        ("cone", "u2", MAX_NODES),
        ("visited", "i8", MAX_NODES),
        ("needed_by", "i4", MAX_NODES),  # the level by which a node of the cone is due
        ("on", "i8", MAX_SAMPLES // 64),  # the samples in which the new LUT must be high
        ("off", "i8", MAX_SAMPLES // 64),  # and low
        ("signals", "i4", 2 * MAX_SIGNALS),  # the nodes that it may be built from
        ("dropped", "i4", 2),  # those that it must now do without
        ("pins", "i4", MAX_LUT_SIZE),
        ("chosen", "i4", MAX_LUT_SIZE),  # places in `signals`
        ("order", "i4", MAX_SIGNALS),  # the lower, the sooner a signal is chosen
        # The samples that matter, in parts that share a word and a pattern of the signals.
        ("part_mask", "i8", MAX_PARTS),
        ("part_word", "u2", MAX_PARTS),
        ("part_pattern", "u2", MAX_PARTS),
        ("conflicts", "u2", MAX_PARTS),  # the parts whose pattern is a conflict
        ("patterns", "u2", _PATTERNS + 1),
        ("side", "u1", _PATTERNS),  # what the LUT must be: LOW, HIGH or both
        ("example", "u2", (2, _PATTERNS)),  # a part in which it must be low, and one for high
        ("probed", "i8", _PATTERNS),
        ("columns", "i8", (_PATTERNS, 2)),
        ("colours", "i8", (64, 2)),
        # For `verify`. A field that ends in `_in` holds the last question for which that was so.
        ("saved_at", "u2", MAX_NODES),  # a node's place in the journal
        ("changed_in", "i8", MAX_NODES),
        ("encoded_in", "i8", 2 * MAX_NODES),  # by version
        ("literal_of", "i4", 2 * MAX_NODES),
        ("pending", "i4", 2 * MAX_NODES * MAX_LUT_SIZE),
        ("differences", "i4", MAX_NODES),
        ("operands", "i4", MAX_LUT_SIZE),
        ("grouped_nexts", "i4", MAX_LUT_SIZE),
        ("variable_bits", "i8", (MAX_NODES, SAMPLED_WORDS)),
        ("variable_literal", "i4", MAX_NODES),
        ("met_in", "i8", MAX_NODES),
        ("met", "u2", MAX_NODES),
        # The facts, end to end, and for each variable those that it is in.
        ("fact_literals", "i4", MAX_FACT_LITERALS),
        ("first_literal", "i4", MAX_FACT_LITERALS),
        ("uses", "i4", MAX_FACT_LITERALS),
        ("first_use", "i4", MAX_NODES + 1),
        ("added_in", "i8", MAX_FACT_LITERALS),
        # For `solver`: the clauses, then by literal, then by variable.
        ("memory", "i4", SOLVER_WORDS),
        ("clause", "i4", MAX_NODES),  # the one being made
        ("truth", "u1", 2 * MAX_VARIABLES),
        ("watchers", "i4", 2 * MAX_VARIABLES),  # the first clause of a list
        ("trail", "i4", MAX_VARIABLES),  # the true literals, in order
        ("decided_at", "i4", MAX_VARIABLES),
        ("reason", "i4", MAX_VARIABLES),
        ("guess", "u1", MAX_VARIABLES),
        ("marked", "u1", MAX_VARIABLES),
        ("older", "i4", MAX_VARIABLES),  # the queue of variables to decide on
        ("newer", "i4", MAX_VARIABLES),
        ("recency", "i8", MAX_VARIABLES),
    ],
    align=True,
)

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (`_nrt`), no call pays for counting references to the arrays.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compiled as part of whichever entry point calls it."""
    return cast(Function, cast(Any, register_jitable)(**OPTIONS)(function))


def _lowest_bit(_context: Any, _word: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), build


def _count_bits(_context: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


lowest_bit: Callable[[int], int] = cast(Any, intrinsic)(_lowest_bit)
wide: Callable[[Any], int] = cast(Any, np.int64)  # else a callee is compiled for each narrow type
count_bits: Callable[[int], int] = cast(Any, intrinsic)(_count_bits)


@compiled
def below(s: State, limit: int) -> int:
    """A random number from 0 to `limit` - 1."""
    s.random = s.random * 6364136223846793005 + 1442695040888963407
    top_bits = s.random >> 33 & 0x7FFFFFFF  # the low bits of such a generator are poor
    return wide(top_bits * limit >> 31)


@compiled
def chance(s: State, probability: float) -> bool:
    """True with this probability."""
    return below(s, 1 << 24) < probability * (1 << 24)


@compiled
def one_in(s: State, count: int) -> bool:
    """True once in so many times."""
    return below(s, count) == 0
