"""Front ends: each turns what a user wrote into a machine."""
