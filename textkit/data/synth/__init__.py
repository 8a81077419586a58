"""Synthetic words, low/high-resolution pairs and scenes. Each is a function of its `Random`."""
