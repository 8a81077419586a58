"""One picture's outcome, as the writers take it."""

from dataclasses import dataclass
from typing import Any

from textkit.results import FORMAT, Scene


@dataclass(frozen=True)
class Result:
    source: str
    scene: Scene | None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        if self.scene:
            return self.scene.to_dict() | {"source": self.source}
        return {"format": FORMAT, "source": self.source, "status": "failed", "error": self.error}
