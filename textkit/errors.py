"""Errors about what a user supplied. Each message names the input and the cause."""


class TextkitError(Exception):
    """Base of every error that is caused by input rather than by a fault in textkit."""


class ImageError(TextkitError):
    """An image is missing, damaged, ambiguous or too large."""


class LabelError(TextkitError):
    """A label file cannot be read as written."""


class ModelError(TextkitError):
    """A model is unknown, damaged, of the wrong family or from a newer textkit."""


class OptionError(TextkitError):
    """An argument or a setting is not valid."""


class TrainingError(TextkitError):
    """A training run cannot start or cannot go on."""
