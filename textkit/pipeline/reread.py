"""Read doubtful words again, each alone and along its own outline."""

from collections.abc import Sequence
from dataclasses import replace

from textkit import geometry
from textkit.images import Array
from textkit.pipeline.candidate import MIN_CONFIDENCE, Candidate, ReadLine, is_more_confident
from textkit.pipeline.lines import read_lines
from textkit.pipeline.linking import TextLine
from textkit.recognition.recognizer import Recognizer
from textkit.results import Region

_HIGH_CONFIDENCE, _HIGH_IN_LONG_LINE = 0.85, 0.75
_MARGIN, _RESPLIT = 0.0, 0.35  # by how much the second reading must be surer; and to move spaces


def reread_words(recognizer: Recognizer, image: Array, lines: Sequence[ReadLine]) -> list[ReadLine]:
    """Alone, a word gets VSNet's two branches, and an outline that follows its own curve."""
    groups = [_groups(line.words) for line in lines]
    enough = [_HIGH_IN_LONG_LINE if line.is_long else _HIGH_CONFIDENCE for line in lines]
    low_confidence = [
        (number, index, _regions(group, line.line))
        for number, line in enumerate(lines)
        for index, group in enumerate(groups[number])
        if not (line.line.is_word or line.is_noise)
        and line.recognizer is recognizer
        and recognizer.spec.script.separator  # or the detector's words are arbitrary pieces
        and any(w.reading.confidence < enough[number] for w in group)
        and not any(word.is_foreign for word in group)
        and not _is_legible_character(group, line)
    ]
    wanted = [(region, lines[number].text) for number, _, own in low_confidence for region in own]
    alone = [TextLine.of(region) for region, _ in wanted]
    again = iter(read_lines(recognizer, image, alone, [context for _, context in wanted]))
    for number, index, regions in low_confidence:
        second = [word for _ in regions for word in next(again).words]
        first = groups[number][index]
        if second and _replaces(second, first, lines[number].is_long):
            groups[number][index] = second
    return [
        replace(line, words=[word for group in own for word in group])
        for line, own in zip(lines, groups, strict=True)
    ]


def _is_legible_character(group: list[Candidate], line: ReadLine) -> bool:
    word, *others = group
    return not others and line.is_lone_character(word) and word.reading.confidence >= MIN_CONFIDENCE


def _replaces(second: list[Candidate], first: list[Candidate], in_long_line: bool) -> bool:
    if len(second) == len(first):
        return is_more_confident(second, first, _MARGIN)
    # A clear line keeps even its least sure words, such as a quotation mark that alone reads 66.
    is_sure = not in_long_line or all(word.reading.confidence >= MIN_CONFIDENCE for word in second)
    return is_sure and is_more_confident(second, first, _RESPLIT)


def _groups(words: list[Candidate]) -> list[list[Candidate]]:
    """Words that were read within one of the detector's stand or fall together."""
    groups: list[list[Candidate]] = []
    for word in words:
        if groups and set(word.regions) & set(groups[-1][-1].regions):
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _regions(group: list[Candidate], line: TextLine) -> list[Region]:
    regions = dict.fromkeys(region for word in group for region in word.regions)
    forward = geometry.direction(line.polygon)
    return sorted(regions, key=lambda region: float(region.polygon.mean(0) @ forward))
