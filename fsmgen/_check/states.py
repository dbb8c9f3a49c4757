"""States that cannot be reached, and states that cannot be left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .finding import Remark, advice, error
from .reach import Reach


def unreachable(reach: Reach) -> Iterator[Remark]:
    """Of the states that are not reached, the outermost, and of a run of steps the first."""
    subject = reach.subject
    if len(reach.leaves_under) == len(reach.steps.depths):
        return
    sources: dict[int, set[int]] = defaultdict(set)  # of the transitions to or into each state
    for source in reach.steps.depths:
        for target in {t.target for t in subject.states[source].transitions} - {source}:
            for entered in subject.machine.path(target):
                sources[entered].add(source)

    for index in reach.steps.depths:
        state = subject.states[index]
        if index in reach.leaves_under or state.parent not in reach.leaves_under:
            continue
        is_cut_off = sources[index].isdisjoint(reach.leaves_under)
        if state.step and is_cut_off and any(source < index for source in sources[index]):
            continue  # an earlier step that leads here is unreachable too
        why = "no transition leads to it"
        if sources[index]:
            why = "the transitions to it are never taken, or start in unreachable states"
        if subject.machine.origin and subject.machine.origin.parameters:
            why += " with the parameters as they are"
        if state.step:
            why = "no way through the sequence leads to it"
        yield error("unreachable", state.where, f"{subject.described(index)} is unreachable: {why}")


def dead_ends(reach: Reach) -> Iterator[Remark]:
    """The leaves from which no transition to another leaf can be taken."""
    subject = reach.subject
    if len(subject.machine.leaves(reach.root)) == 1:
        return
    for leaf in reach.leaves:
        if not _has_way_out(reach, leaf):
            message = f"{subject.described(leaf)} has no way out: only a reset leaves it"
            yield advice("no-way-out", subject.states[leaf].where, message, [leaf])


def _has_way_out(reach: Reach, leaf: int) -> bool:
    for exits in reach.leaves[leaf].outward():
        for transition, _, taken in exits.exits:
            leads_away = reach.first_leaf(transition.target) != leaf
            if leads_away and reach.solver.may_hold(taken, reach.in_range[leaf]):
                return True
    return False
