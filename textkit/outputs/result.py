"""One picture's outcome, as the writers take it."""

from dataclasses import dataclass
from typing import Any

from textkit.results import FORMAT, Scene


@dataclass(frozen=True)
class Result:
    source: str
    scene: Scene | None
    error: str | None = None
    path: str | None = None  # absolute, for a result of a run that began in another folder

    def to_dict(self) -> dict[str, Any]:
        if self.scene:
            return self.scene.to_dict() | {"source": self.source}
        return {"format": FORMAT, "source": self.source, "status": "failed", "error": self.error}

    @classmethod
    def from_dict(cls, data: dict[str, Any], path: str | None = None) -> "Result":
        scene = None if data["status"] == "failed" else Scene.from_dict(data)
        return cls(data["source"], scene, data.get("error"), path)
