"""Finding inputs that take a machine through each of its transitions.

`choices` proposes inputs for one cycle, `graph` searches the snapshots that they lead to, with
`counters` to leap ahead; `unroll` solves for many cycles at once where that fails; `plan` directs.
All work is bounded by counts, never by time, so that a seed gives the same tour anywhere.
"""
