"""The result formats, and the folder that results are written to."""
