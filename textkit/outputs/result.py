"""One outcome, as the writers take it."""

from dataclasses import dataclass, field
from typing import Any

from textkit.images import Source
from textkit.results import FORMAT, Scene, Track


@dataclass(frozen=True)
class Result:
    """A page's scene, a video's track, or an error. A video without text gives none of these."""

    source: str
    scene: Scene | None = None
    error: str | None = None
    track: Track | None = None
    page: int | None = None  # from 1, in a file that has several
    path: str | None = None  # absolute, for a result of a run that began in another folder
    content: bytes | None = field(default=None, repr=False)  # of a source that is no file

    @property
    def file(self) -> Source:
        """What to open, to get the source again."""
        return self.content or self.path or self.source

    @property
    def is_of_video(self) -> bool:
        return not self.scene and not self.error

    def to_dict(self) -> dict[str, Any]:
        if self.scene:
            return self.scene.to_dict() | {"source": self.source}
        start = {"format": FORMAT, "source": self.source}
        if self.track:
            return start | {"status": "ok"} | self.track.to_dict()
        if not self.error:
            return start | {"status": "empty", "start": None, "end": None, "text": ""}
        page = {"page": self.page} if self.page else {}
        return start | page | {"status": "failed", "error": self.error}

    @classmethod
    def from_dict(cls, data: dict[str, Any], path: str | None = None) -> Result:
        if "start" in data:
            track = Track.from_dict(data) if data["status"] == "ok" else None
            return cls(data["source"], track=track, path=path)
        scene = None if data["status"] == "failed" else Scene.from_dict(data)
        return cls(data["source"], scene, data.get("error"), page=data.get("page"), path=path)
