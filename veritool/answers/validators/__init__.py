"""Small checks of one kind of fault each, and the bank that runs them. None loads NumPy, Z3 or a model."""
