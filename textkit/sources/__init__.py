"""A file for each kind of input. Each registers a `Document` or a `Clip` under "source"."""
