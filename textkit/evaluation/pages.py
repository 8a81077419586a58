"""Score the whole text of pages: word F1, character accuracy, and whole labels."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import regex
from rapidfuzz.distance import Levenshtein

from textkit.charset import PLAIN_MARKS
from textkit.data.formats import Columns, open_labels, paddleocr
from textkit.data.formats.files import parse_json, read_text
from textkit.data.samples import Picture
from textkit.errors import LabelError, TextkitError
from textkit.evaluation.photos import matched
from textkit.evaluation.scores import Mistake, Score
from textkit.pipeline.reader import Reader

_PLAIN = str.maketrans(PLAIN_MARKS | {"„": '"', "‚": "'", "‐": "-", "‑": "-", "−": "-"})
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_TOKEN = regex.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")
_NEEDLESS_SPACE = regex.compile(f" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) ")


@dataclass(frozen=True)
class Page:
    picture: Picture
    labels: Sequence[str]  # its lines or words, or its whole text as one


@dataclass(frozen=True)
class PageSet:
    path: Path
    pages: Sequence[Page]
    is_cased: bool = True


Transcriber = Callable[[Sequence[Page]], Iterable[str]]


def open_pages(path: Path, columns: Columns) -> PageSet:
    """Labelled photos, or a folder with `images/` and a `text/<stem>.txt` for each."""
    if not ((path / "text").is_dir() and (path / "images").is_dir()):
        labels = open_labels(path, columns)
        photos = labels.labelled_photos()
        written = [photo.words for photo in photos]
        if labels.format == "paddleocr":  # on a page, a lone * is text
            written = [words for _, _, words in paddleocr.rows(labels.path)]
        pages = [
            Page(photo.picture, [word.text for word in words if not word.ignored])
            for photo, words in zip(photos, written, strict=True)
        ]
        return PageSet(path, pages, labels.is_cased)
    files = sorted(file for file in (path / "images").iterdir() if not file.name.startswith("."))
    texts = (read_text(path / "text" / f"{file.stem}.txt") for file in files)
    return PageSet(path, [Page(Picture(f), [t]) for f, t in zip(files, texts, strict=True)])


def by_reader(reader: Reader, pages: Sequence[Page]) -> Iterator[str]:
    for _, scene in reader.read_many(page.picture.load() for page in pages):
        if isinstance(scene, TextkitError):
            raise scene
        yield scene.text


def from_file(path: Path, pages: Sequence[Page]) -> Iterator[str]:
    """Another program's results: a JSON object of texts, by the pictures' names."""
    found = parse_json(read_text(path), str(path))
    if not isinstance(found, dict) or not all(isinstance(text, str) for text in found.values()):
        raise LabelError(f"{path}: must be like {json.dumps({'1.jpg': 'its text'})}")
    return matched(found, [page.picture for page in pages], path)


def tokens(text: str, is_cased: bool = True) -> list[str]:
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return list(_TOKEN.findall(text if is_cased else text.upper()))


def sums(text: str, labels: Sequence[str], is_cased: bool = True) -> dict[str, int]:
    read, parts = tokens(text, is_cased), [tokens(label, is_cased) for label in labels]
    truth = [token for part in parts for token in part]
    joined = [_NEEDLESS_SPACE.sub("", " ".join(side)) for side in (read, truth)]
    unbroken = "".join(read)
    bare = "".join(filter(str.isalnum, unbroken))
    return {
        "right": (Counter(read) & Counter(truth)).total(),
        "tokens": len(read) + len(truth),
        "edits": Levenshtein.distance(*joined),
        "characters": len(joined[1]),
        "whole": sum("".join(part) in unbroken for part in parts),
        "bare": sum("".join(filter(str.isalnum, "".join(part))) in bare for part in parts),
        "labels": len(parts),
    }


def figures(total: Mapping[str, int]) -> dict[str, float]:
    return {
        "word_f1": 200 * total["right"] / max(total["tokens"], 1),
        "character_accuracy": 100 - 100 * total["edits"] / max(total["characters"], 1),
        "whole_labels": 100 * total["whole"] / max(total["labels"], 1),
        "whole_codes": 100 * total["bare"] / max(total["labels"], 1),
    }


def score_pages(transcriber: Transcriber, labelled: PageSet) -> Score:
    score, total = Score(str(labelled.path), len(labelled.pages)), Counter[str]()
    for page, text in zip(labelled.pages, transcriber(labelled.pages), strict=True):
        total.update(sums(text, page.labels, labelled.is_cased))
        read, truth = (Counter(tokens(t, labelled.is_cased)) for t in (text, " ".join(page.labels)))
        if read != truth:
            missed, false = (" ".join(side.elements()) for side in (truth - read, read - truth))
            caption = f"{Path(str(page.picture.place)).name}: missed {missed!r}; false {false!r}"
            score.note(Mistake((truth - read).total(), caption, partial(page.picture.load)))
    score.figures = figures(total)
    return score
