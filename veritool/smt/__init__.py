"""SMT-LIB terms and the solver that decides them."""
