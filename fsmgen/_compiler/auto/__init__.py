"""`-e auto`: flip-flops and logic chosen for speed, with the same behaviour in every cycle."""
