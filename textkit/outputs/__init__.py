"""A file for each result format, and the folder that results are written to."""
