"""Plain text: a page's lines; and for video, each line after its times and its box."""

from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register


@register("output", "text")
class Text(Writer):
    suffix, takes_video = ".txt", True
    _heading = ""

    def text(self, result: Result) -> str:
        if track := result.track:
            box = ",".join(str(round(value)) for value in track.box)
            lines = f"{track.start:.3f}\t{track.end:.3f}\t{box}\t{track.text}\n"
        else:
            lines = f"{result.scene.text}\n" if result.scene and result.scene.lines else ""
        if self.folder or result.error or len(self.paths.sources) < 2:
            return lines
        page = f", page {result.page}" if result.page else ""
        before, self._heading = self._heading, f"==> {result.source}{page} <==\n"
        return lines if before == self._heading else self._heading + lines
