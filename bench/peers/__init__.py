"""What people write today, each made straight from a KISS2 table and none by fsmgen's compiler.

Every peer is a module `top` with the ports `clk`, `rst`, `i` and `o`. Where the table says nothing,
the state holds and the outputs are 0.
"""
