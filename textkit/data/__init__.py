"""Labelled sets in many formats, synthetic text, and augmentation."""
