"""The data that every other part passes around: expressions, machines, blocks and circuits."""
