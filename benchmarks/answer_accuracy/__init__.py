"""The labelled sets, the fitting and the model cache behind the benchmark of `check_answer`."""
