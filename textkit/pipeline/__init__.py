"""The stages chained: orientation, the super-resolution rule, and reading order."""
