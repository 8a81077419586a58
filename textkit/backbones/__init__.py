"""Feature extractors, and layers that several families use."""
