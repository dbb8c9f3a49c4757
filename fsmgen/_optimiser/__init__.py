"""Makes a circuit faster without changing what it does in any cycle, in one of two settings.

| setting | used by | works on | gives |
| --- | --- | --- | --- |
| `quick` | `-e auto` | expressions | named flip-flops and wires, for people to read |
| `thorough` | `tune` | the LUTs of what `quick` gave | a netlist |

Both take any circuit, control and data, from any front end. `scope` says what they must leave
alone, and `depth` is their guess at how late a signal is. `packing` cuts a condition into LUTs.
"""
