"""What every detection network has in common."""

from textkit.images import Array
from textkit.runtime.network import Network


class DetectionNetwork(Network):
    """`forward` maps (B, 3, H, W) RGB in 0..1, with sides that are multiples of 32, to a dict.

    "logits" is (B, 3, H / 4, W / 4): inside a word; on one of its ends; that end is the tail.
    "offsets" is (B, 4, H / 4, W / 4): pixels from the cell to its end's top and bottom corner.
    "lines", where there is one, is (B, 4, H / 4, W / 4): on a line, and `lines.shape_code`.

    A `proposer`, where there is one, runs apart, and says where this network need look.
    """

    example_size = (96, 128)
    free_sides = ("height", "width")
    int8_scope = ""

    def __init__(self) -> None:
        super().__init__()
        self.proposer: Network | None = None

    def used_parts(self, outputs: dict[str, Array]) -> dict[str, Array]:
        return {"offsets": (outputs["logits"][:, :2] > 0).all(1, keepdims=True)}  # at words' ends
