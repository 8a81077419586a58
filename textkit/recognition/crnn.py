"""CRNN (Shi, Bai and Yao): seven convolutions, two bidirectional LSTMs and CTC."""

from torch import Tensor, nn

from textkit.backbones.layers import conv_block, standardised, to_cells
from textkit.recognition.network import RecognitionNetwork
from textkit.registry import register


@register("recognition", "crnn")
class CRNN(RecognitionNetwork):
    decoding = "ctc"

    def __init__(self, classes: int = 37, hidden: int = 256, max_length: int = 25) -> None:
        super().__init__()
        self.max_length = max_length
        self.convolutions = nn.Sequential(
            *(conv_block(3, 64), nn.MaxPool2d(2)),
            *(conv_block(64, 128), nn.MaxPool2d(2)),
            *(conv_block(128, 256), conv_block(256, 256), nn.MaxPool2d((2, 1))),
            *(conv_block(256, 512), conv_block(512, 512), nn.MaxPool2d((2, 1))),
            *(nn.Conv2d(512, 512, 2, bias=False), nn.BatchNorm2d(512), nn.ReLU()),
        )
        self.sequence = nn.LSTM(512, hidden, 2, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * hidden, classes)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        columns = to_cells(self.convolutions(standardised(images)))  # (B, W / 4 - 1, 512)
        return {"logits": self.classifier(self.sequence(columns)[0])}
