"""Expressions and machine cycles as z3 terms, for questions that trying inputs cannot answer."""
