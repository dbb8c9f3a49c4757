"""The benchmark: `python -m bench --help`. docs/benchmark.md has the method and the figures."""
