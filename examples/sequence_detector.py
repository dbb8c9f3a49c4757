"""Finds a pattern in a stream of bits: a machine built by an ordinary Python loop.

    fsmgen sim examples/sequence_detector.py
    fsmgen compare examples/sequence_detector.py -p "pattern='01111110'"

`found` is high in the very cycle in which `din` carries the last bit. Matches may overlap.
"""

from fsmgen import Machine


def sequence_detector(pattern: str = "1011") -> Machine:
    """`pattern` is in the order of arrival."""
    pattern = str(pattern)  # `-p pattern=1101` arrives as a number
    detector = Machine("sequence_detector")
    din, found = detector.input("din"), detector.output("found")

    # One state for each start of the pattern that the latest bits can spell.
    starts = [pattern[:length] for length in range(len(pattern))]
    names = [f"got_{start}" if start else "idle" for start in starts]
    states = dict(zip(starts, detector.states(*names), strict=True))

    for start, state in states.items():
        for bit, arrives in (("0", ~din), ("1", din)):
            seen = start + bit
            longest = max((s for s in starts if seen.endswith(s)), key=len)
            state.goto(states[longest], when=arrives, do=[found.eq(1)] if seen == pattern else [])
    return detector
