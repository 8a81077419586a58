"""Lines, rows, blocks and reading order, from geometry alone."""
