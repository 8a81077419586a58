"""A file for each format of results. Each registers a `Writer` under "output"."""
