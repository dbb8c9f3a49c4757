"""The tour: inputs that take a machine through each of its transitions.

It works on the machine's *control part* (`control`), which leaves out what no guard can depend on.

1. `explorer` finds a way to each goal. `choices` proposes a few inputs for a cycle, `graph` says
   where they lead, and `search` tries the nearest and newest snapshots first. Where that fails,
   `unrolling` has a SAT solver choose the inputs of many cycles at once, `counts` runs long counts
   out, and `wander` makes long runs, on random inputs or on stuck ones.
2. `impossible` proves, where it can, that the rest cannot be reached. `survey` directs these two.
3. `walk` puts the ways in order, and records them.

Work is bounded by counts, never by time, so that a seed gives the same tour on any computer.
"""
