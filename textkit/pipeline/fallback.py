"""Give the lines that are in another script to the recogniser for that script."""

from collections.abc import Callable, Sequence

from textkit.pipeline.candidate import ReadLine, mean_confidence
from textkit.pipeline.linking import TextLine
from textkit.recognition.recognizer import Recognizer

Read = Callable[[Recognizer, list[TextLine]], list[ReadLine]]
# Where the other script has been found, a less confident line may be in it too.
_HIGH_CONFIDENCE = 0.95


def read_other_script(
    recognizer: Recognizer, lines: Sequence[ReadLine], read: Read
) -> list[ReadLine]:
    found = list(lines)

    def read_again(indexes: list[int]) -> int:
        other, taken = recognizer.fallback(), 0
        for index, line in zip(indexes, read(other, [lines[i].line for i in indexes]), strict=True):
            own, earlier = ([w.prediction for w in part.words] for part in (line, lines[index]))
            if other.should_replace(own, recognizer, earlier):
                found[index], taken = line, taken + len(line.text)
        return taken

    foreign = [
        index
        for index, line in enumerate(lines)
        if not line.is_noise and any(recognizer.needs_fallback(w.prediction) for w in line.words)
    ]
    if foreign and read_again(foreign) > 1:
        rest = (index for index in range(len(lines)) if index not in foreign)
        read_again([i for i in rest if mean_confidence(lines[i].words) < _HIGH_CONFIDENCE])
    return found
