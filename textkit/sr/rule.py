"""When a reader tries super-resolution, and when it believes the result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """An upscaler's `config.json` may set these under "decoding"."""

    max_height: int = 32  # crops up to this high are sharpened,
    least: float = 0.05  # if they were read with a confidence from this
    most: float = 0.7  # up to this;
    margin: float = 0.2  # the new reading is kept if its confidence is higher by this

    def tries(self, height: int, confidence: float) -> bool:
        return height <= self.max_height and self.least <= confidence < self.most
