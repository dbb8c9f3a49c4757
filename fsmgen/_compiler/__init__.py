"""From a machine to a circuit: analyse, encode, derive the logic."""
