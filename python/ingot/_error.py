class Error(RuntimeError):
    """A model, a file or an input was refused, or a run failed. The message names the cause."""
