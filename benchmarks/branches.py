"""What VSNet's visual, semantic and fused features each read, on plain and on occluded words.

Usage: python benchmarks/branches.py SET...

The network reads alone: with no known words, no CTC head and no second look.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random

import torch

from textkit.charset import Charset, is_right
from textkit.data.formats import open_labels
from textkit.evaluation.words import occluded
from textkit.recognition.prepare import aspect
from textkit.recognition.spec import RecognitionSpec
from textkit.runtime.folder import locate
from textkit.runtime.weights import load_network


@torch.no_grad()
def main(*sets: str) -> None:
    folder = locate("vsnet_small")
    spec = RecognitionSpec.read(folder)
    network = load_network(folder, spec)
    sizing, charset = spec.preprocessing, Charset(spec.charset)
    crops = [crop for path in sets for crop in open_labels(Path(path)).readable_words()]
    for kind in ("plain", "occluded"):
        right: Counter[str] = Counter()
        for index, crop in enumerate(crops):
            image = crop.load()
            image = occluded(image, crop.text, Random(index)) if kind == "occluded" else image
            batch = network.tensor(sizing.stack([image], sizing.width_for(aspect(image))))
            for name, logits in network.branch_logits(batch).items():
                classes = [*logits[0].argmax(1).tolist(), 0]
                right[name] += is_right(charset.decode(classes[: classes.index(0)]), crop.text)
        figures = (f"{name} {100 * count / len(crops):.1f}" for name, count in right.items())
        print(f"{len(crops)} {kind} words:", ", ".join(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
