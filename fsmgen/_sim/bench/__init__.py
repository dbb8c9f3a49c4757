"""What `fsmgen.testbench` exports. This runs inside a simulator, in the user's own test."""
