"""First weights for the characters that a trained recogniser gains."""

import unicodedata
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from textkit.charset import Charset
from textkit.data.synth.fonts import FontBook

_SIDE, _FONTS = 20, 4


@torch.no_grad()
def start_new_classes(
    network: nn.Module, charset: Charset, saved: int, fonts: FontBook | None
) -> None:
    """`saved` characters have weights already.

    A new letter such as ę starts as a less likely e. Those of a large script start from the looks
    of their glyphs, so that what the encoder learns of one helps with all that resemble it.
    """
    new = charset.characters[saved:]
    linear = (layer for layer in network.modules() if isinstance(layer, nn.Linear))
    heads = [layer for layer in linear if layer.out_features == len(charset)]
    if fonts and heads and len(new) > 4 * heads[0].in_features:
        looks = _looks(new, fonts, heads[0].in_features)
        for head in heads:
            head.weight[saved + 1 :] = looks * head.weight[1 : saved + 1].norm(dim=1).median()
    for index, char in enumerate(new, saved + 1):
        base = charset.classes.get(unicodedata.normalize("NFKD", char)[0], index)
        for head in heads if base <= saved else ():
            head.weight[index], head.bias[index] = head.weight[base], head.bias[base] - 4


def _looks(characters: str, fonts: FontBook, size: int) -> Tensor:
    """(characters, size) unit vectors: the glyphs' whitened principal components."""
    pictures = np.zeros((len(characters), _SIDE, _SIDE), np.float32)
    rng = Random(0)
    for font in filter(None, (fonts.choose(rng, characters[::400], "text") for _ in range(_FONTS))):
        for picture, char in zip(pictures, characters, strict=True):
            if font.can_draw(char) and (mask := font.glyph(char).mask).size:
                picture += cv2.resize(mask, picture.shape, interpolation=cv2.INTER_AREA)
    rows = nn.functional.normalize(torch.from_numpy(pictures).flatten(1))
    components = torch.linalg.svd(rows - rows.mean(0), full_matrices=False)[0]
    return nn.functional.normalize(components[:, :size])
