"""SubRip subtitles."""

import re
from collections import defaultdict
from pathlib import Path

from textkit.errors import OptionError
from textkit.outputs.paths import OutputPaths
from textkit.outputs.result import Result
from textkit.outputs.writer import Writer
from textkit.registry import register

# SubRip has no escapes. An invisible word joiner keeps players from obeying a tag, a style, a
# line break or a time that stands in the text.
_MARKUP = re.compile(r"<(?=\s*/?\s*[A-Za-z>])|\{(?=\\|[A-Za-z]:)|\\(?=[A-Za-z])|--(?=>)")


@register("output", "srt")
class Subtitles(Writer):
    """Cues are in order of their start, and lines that come and go together share one."""

    suffix, takes_pages, takes_video = ".srt", False, True

    def __init__(self, folder: Path | None, paths: OutputPaths) -> None:
        super().__init__(folder, paths)
        if not folder and len(paths.sources) > 1:
            raise OptionError("--format srt writes a file for each video; add --output DIR")
        self._cues: dict[tuple[float, float], list[str]] = defaultdict(list)

    def text(self, result: Result) -> str:
        if track := result.track:
            self._cues[track.start, track.end].append(_MARKUP.sub("\\g<0>\u2060", track.text))
        return ""

    def held_back(self) -> str:
        cues = sorted(self._cues.items())
        self._cues.clear()
        return "".join(
            "\n".join([str(number), f"{_clock(start)} --> {_clock(end)}", *lines, "\n"])
            for number, ((start, end), lines) in enumerate(cues, 1)
        )


def _clock(time: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{milliseconds:03}"
