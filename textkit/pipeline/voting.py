"""Let other views of a doubtful word vote on its reading, and on how sure that is."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from textkit.charset import FOREIGN
from textkit.images import Array
from textkit.pipeline.candidate import Candidate, ReadLine
from textkit.pipeline.lines import cut_out
from textkit.recognition.decode import Prediction
from textkit.recognition.recognizer import Recognizer
from textkit.recognition.views import slanted

_DOUBTFUL = 0.1, 0.6  # confidences
# In heights. A frame or an emblem beside a word may be taken for a character, or hide one.
_FLUSH, _ROOMY = (0.03, 0.06, 0.03, 0.06), (0.15, 0.06, 0.15, 0.06)
_OUTER_MARKS = re.compile(r"^\W+|\W+$")  # which a view may have cut off


def voted(recognizer: Recognizer, image: Array, lines: Sequence[ReadLine]) -> list[ReadLine]:
    """The words of long lines are left as they are: their neighbours say more than a view."""
    chosen = [
        (word, line.text, _views(image, word.polygon))
        for line in lines
        if line.recognizer is recognizer and not (line.is_long or recognizer.is_square)
        for word in line.words
        if _DOUBTFUL[0] < word.reading.confidence < _DOUBTFUL[1]
        and len(word.reading.text) > 1
        and not word.is_foreign
    ]
    crops = [crop for _, _, views in chosen for crop in views]
    contexts = [context for _, context, views in chosen for _ in views]
    seen = zip(crops, recognizer.predict(crops, contexts), strict=True)
    elected = {id(word): _elected(word, [next(seen) for _ in views]) for word, _, views in chosen}
    return [replace(line, words=[elected.get(id(w), w) for w in line.words]) for line in lines]


def _views(image: Array, polygon: Array) -> list[Array]:
    return [cut_out(image, polygon, _FLUSH), slanted(0.15, cut_out(image, polygon, _ROOMY))]


def _elected(word: Candidate, views: list[tuple[Array, Prediction]]) -> Candidate:
    """A text counts by the norm of its probabilities: one sure view outweighs two doubtful ones."""
    decoder, probability = word.recognizer.decoder, word.recognizer.decoder.probability
    camps: dict[str, list[tuple[Array, Prediction]]] = defaultdict(list)
    for crop, prediction in [(word.crop, word.prediction), *views]:
        text = decoder.charset.decode(prediction.classes.tolist())
        if text and not {" ", FOREIGN} & set(text):
            camps[_OUTER_MARKS.sub("", text).casefold()].append((crop, prediction))
    if not camps:
        return word
    camp = max(camps.values(), key=lambda own: math.hypot(*(probability(p) for _, p in own)))
    # The first reading stands if it is in that camp: it saw the word's case and marks in its line.
    crop, best = max(camp, key=lambda view: (view[1] is word.prediction, probability(view[1])))
    chances = [probability(prediction) for _, prediction in camp]
    # It takes two views to be as sure as the surer, so a false word gains little by a lucky one.
    chance = min(math.hypot(*chances) / math.sqrt(2), max(chances))
    upscaled = word.upscaled and best is word.prediction
    best = replace(best, support=chance / max(probability(best), 1e-9))
    return replace(word, crop=crop, prediction=best, reading=decoder.best(best), upscaled=upscaled)
