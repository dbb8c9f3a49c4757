"""States that cannot be reached, and states that cannot be left."""

from __future__ import annotations

from collections.abc import Iterator

from .finding import Finding, advice, error
from .graph import Choice, Graph


def unreachable(graph: Graph) -> Iterator[Finding]:
    subject = graph.subject
    aimed_at = {
        state
        for source, data in enumerate(subject.states)
        for target in {t.target for t in data.transitions} - {source}
        for state in subject.machine.path(target)
    }
    for index, state in enumerate(subject.states):
        if index not in graph.choices and state.parent in graph.choices:
            why = "no transition leads to it"
            if index in aimed_at:
                why = "the transitions to it are never taken, or start in unreachable states"
            message = f"state {subject.name(index)} is unreachable: {why}"
            yield error("unreachable", state.where, message)


def dead_ends(graph: Graph) -> Iterator[Finding]:
    subject = graph.subject
    if len(subject.machine.leaves(0)) == 1:
        return
    for leaf in graph.leaves:
        choice: Choice | None = graph.leaves[leaf]
        while choice and choice.goes_to <= {leaf}:
            choice = choice.outer
        if choice is None:
            message = f"state {subject.name(leaf)} has no way out: only a reset leaves it"
            yield advice("no-way-out", subject.states[leaf].where, message)
