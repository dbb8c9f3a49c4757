"""The annealer's inner loop, compiled by Numba. `layout` describes its data, `loop` is its entry."""
