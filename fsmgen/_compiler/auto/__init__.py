"""`-e auto`: flip-flops and logic chosen for speed, with the same behaviour in every cycle.

This package does what needs the machine's states. It drops and merges them (`reduce`), chooses sets
of them to get flip-flops (`choice`, `search`, `levels`, `flip_flops`, `terms`, `grouped`), ends
counts a cycle early (`timer`), and frees registers where their values do not matter (`liveness`,
`select`). The optimiser's quick setting then reworks the circuit.
"""

from ..._optimiser import quick

# What the benchmark turns off, one at a time, through `Options.without`.
ON_STATES = {
    "reduction": "dropping and merging states",
    "overlaps": "letting terms overlap",
    "groups": "flip-flops for groups of states",
    "splits": "flip-flops in parts",
    "dense": "binary codes for a tiny machine",
    "levels": "kept wires of one LUT each",
}
ON_DATA = {
    "timers": "a flip-flop for the end of a count",
    "liveness": "free values where they do not matter",
}
TECHNIQUES = ON_STATES | ON_DATA | quick.TECHNIQUES
