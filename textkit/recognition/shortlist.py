"""Train a classifier of thousands of classes on those that matter to a batch.

The softmax and CTC over every class would cost more than the encoder does.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIZE = 1024
_RIVALS = 512  # at least


@torch.no_grad()
def chosen(classifier: nn.Linear, cells: Tensor, targets: Tensor) -> Tensor:
    """The sorted classes of the targets, and those that come nearest to winning any cell."""
    scores: Tensor = classifier(cells.flatten(0, 1))
    nearness = scores.sub_(scores.amax(1, keepdim=True)).amax(0).float()
    needed = targets.unique()
    nearness[needed] = torch.inf
    size = min(max(SIZE, len(needed) + _RIVALS), len(nearness))
    return nearness.topk(size).indices.sort().values


def logits(classifier: nn.Linear, features: Tensor, classes: Tensor | None) -> Tensor:
    if classes is None:
        every: Tensor = classifier(features)
        return every
    return F.linear(features, classifier.weight[classes], classifier.bias[classes])
