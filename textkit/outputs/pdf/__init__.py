"""The parts of a searchable PDF."""
