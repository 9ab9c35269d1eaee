"""Whether a set of claims hangs together: in logic, in cause and effect, and against what happens later."""
