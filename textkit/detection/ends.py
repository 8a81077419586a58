"""The ends of words: patches of head and tail cells, each of which votes for two corners."""

from dataclasses import dataclass

import cv2
import numpy as np

from textkit.images import Array

STRIDE = 4


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


@dataclass(frozen=True)
class Ends:
    regions: Array  # (E,) the label of the region that each lies in
    is_tail: Array  # (E,)
    corners: Array  # (E, 2, 2) top, then bottom: the weighted mean of its votes
    weights: Array  # (E,)
    bounds: Array  # (E + 1,) where each one's votes start
    votes: Array  # (cells, 2, 2), in row order within each end
    vote_weights: Array  # (cells,)

    @classmethod
    def of(
        cls, labels: Array, cells: Array, logits: Array, offsets: Array, least: float, whole: bool
    ) -> Ends:
        """`cells` is the (2, N) rows and columns of the labelled cells.

        With `whole`, all of a region's head cells are one end, connected or not; so are its tail's.
        """
        weights = sigmoid(logits[1, *cells])
        (rows, columns), weights = cells[:, weights > least], weights[weights > least]
        is_tail, patches = logits[2, rows, columns] > 0, labels[rows, columns]
        for side in () if whole else (~is_tail, is_tail):
            mask = np.zeros(labels.shape, np.uint8)
            mask[rows[side], columns[side]] = 1
            patches[side] = cv2.connectedComponents(mask, connectivity=8)[1][
                rows[side], columns[side]
            ]
        keys = patches + is_tail * labels.size
        order = np.argsort(keys, kind="stable")
        rows, columns, weights = rows[order], columns[order], weights[order]
        votes = (offsets[:, rows, columns] + (np.array([columns, rows] * 2) + 0.5) * STRIDE).T
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        totals = np.add.reduceat(weights, starts)
        corners = np.add.reduceat(votes * weights[:, None], starts) / totals[:, None]
        return cls(
            labels[rows[starts], columns[starts]],
            is_tail[order][starts],
            corners.reshape(-1, 2, 2),
            totals,
            np.append(starts, len(votes)),
            votes.reshape(-1, 2, 2),
            weights,
        )

    def heaviest(self, count: int) -> Array:
        """(count, 2): each region's head and tail with the most weight, or -1 where it has none."""
        found, order = np.full((count, 2), -1), np.argsort(self.weights, kind="stable")
        found[self.regions[order], self.is_tail[order].astype(int)] = order
        return found

    def quads(self, pairs: Array) -> Array:
        """(N, 2) heads and tails to (N, 4, 2) quadrilaterals."""
        return self.corners[pairs].reshape(-1, 4, 2)[:, [0, 2, 3, 1]].astype(np.float32)

    def candidates(self, pairs: Array) -> tuple[Array, Array, Array]:
        """Each end cell's quadrilateral, from its own corners to the other end's.

        With them come their weights, and the indexes of their pairs.
        """
        ends = pairs.ravel()
        counts = np.diff(self.bounds)[ends]
        owners = np.repeat(np.arange(len(ends)), counts)
        cells = np.arange(len(owners)) + (self.bounds[ends] - counts.cumsum() + counts)[owners]
        quads, sides = self.quads(pairs)[owners // 2], np.array([[0, 3], [1, 2]])[owners % 2]
        quads[np.arange(len(quads))[:, None], sides] = self.votes[cells]
        return quads, self.vote_weights[cells], owners // 2
