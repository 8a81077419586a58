"""What a light install says when it is asked for something that needs the training libraries."""

from collections.abc import Iterator
from contextlib import contextmanager

from textkit.errors import OptionError

_TRAINING = {"torch", "torchvision", "timm", "lightning", "lightning_utilities", "hydra"}
_TRAINING |= {"omegaconf", "lmdb", "onnx", "safetensors", "fontTools"}


@contextmanager
def training_extra(what: str) -> Iterator[None]:
    """Within this, a missing training library is an error that names `what` and the remedy."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING:
            raise
        raise OptionError(
            f'{what} needs the training libraries: pip install "textkit-ocr[train]"'
        ) from None
