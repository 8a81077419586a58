"""What lines in a further script say, and the fonts that they are set in."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from random import Random

import regex

from textkit.charset import LATIN, SYMBOLS
from textkit.data.synth import sentences
from textkit.data.synth.fonts import Font, FontBook
from textkit.data.synth.patterns import expand
from textkit.data.synth.rows import HINTED, Typography
from textkit.data.synth.texts import Texts, code, number
from textkit.errors import OptionError
from textkit.scripts import Script, Writing

# Full-width marks are half blank, so nobody could see a space beside one.
_SPARE_SPACE = regex.compile(r"(?<=[、。《-】！-？]) | (?=[、。《-】！-？])")


def characters_of(script: Script, writing: Writing, words: Sequence[str]) -> str:
    """A script's letters, marks and figures."""
    rng = Random(0)
    patterns = filter(None, (writing.words, writing.numbers, writing.plates))
    made = "".join(expand(pattern, rng) for pattern in patterns for _ in range(5000))
    marks = "".join(writing.marks).replace("{}", "")
    return "".join(
        sorted({*script.normalised((writing.characters or "".join(words)) + made + marks)})
    )


class ScriptTexts:
    """`words` are commonest first, and `corpus` has the lines of each file of running text."""

    def __init__(
        self,
        script: Script,
        writing: Writing,
        characters: str,
        words: Sequence[str],
        corpus: Sequence[Sequence[str]],
        fonts: FontBook,
        share: float,
    ) -> None:
        self.script, self.writing, self.share = script, writing, share
        self._known = frozenset(characters + LATIN + SYMBOLS)
        self._words, self._latin, self._all_fonts = list(dict.fromkeys(words)), Texts(LATIN), fonts
        self._corpus = [[line for line in lines if line.strip()] for lines in corpus]
        self._letters = regex.findall(script.letters or r"[^\p{Latin}\P{L}]", characters)
        if not self._letters or not (self._words or writing.words):
            raise OptionError(f"the script {script.name!r} has no words; give data.words=FILE")
        counts = Counter("".join(self._words[:3000]) or self._letters)
        commonest = "".join(char for char, _ in counts.most_common(150))
        self.fonts = fonts.covering(commonest, writing.everyday, writing.avoided)
        if not self.fonts.fonts:  # none of the few that a user gave is kept for validation
            self.fonts = fonts.whole().covering(commonest, writing.everyday, writing.avoided)
        if not self.fonts.fonts:
            raise OptionError(f"no font has the letters of {script.name}; give data.fonts=FOLDER")

    def random_font(self, rng: Random, role: str | None = None) -> Font:
        """With the Latin letters of another, as often as pages have it so."""
        font = self.fonts.choose(rng, "", role)
        latin = self._all_fonts.choose(rng, "aA0(“", rng.choice(("text", "text", "text", "mono")))
        assert font
        return (
            font.with_latin_of(latin)
            if latin and (rng.random() < 0.5 or not font.has("a"))
            else font
        )

    def random_typography(self, size: float, rng: Random) -> Typography:
        font = self.random_font(rng, "text")
        size = max(size, rng.uniform(11.5, 13))
        typography = partial(
            Typography, sentences.prose, self._latin, font, wording=partial(self.line, font)
        )
        if size < 19 and rng.random() < 0.25:
            return typography(min(HINTED[1:], key=lambda own: abs(own - size)), hinted=True)
        tracking = rng.uniform(0.05, 0.3) if rng.random() < 0.12 else rng.uniform(-0.02, 0.03)
        return typography(size, tracking * self.writing.square, rng.uniform(0.92, 1.08))

    def line(self, font: Font, length: int, rng: Random, is_natural: bool = False) -> str:
        """Running text that is about as long as so many Latin letters."""
        length = max(1, round(length * (0.55 if self.writing.square else 1)))
        for _ in range(20):
            if self._corpus and rng.random() < 0.38:
                text = rng.choice(max(rng.choices(self._corpus, k=3), key=lambda c: len(c[0])))
                text = text[rng.randrange(max(len(text) - length, 1)) :]
            else:
                text, is_random = "", not is_natural and rng.random() < 1.4 * self.writing.random
                source = self._source(rng)
                while len(text) < length:
                    text += self._phrase(font, None if is_random else source, rng)
            end = length if not self.script.separator else f"{text} ".find(" ", length - 1)
            if text := self._drawable(text[:end], font):
                return text
        return self._random(font, 2, rng)

    def name(self, font: Font, rng: Random) -> str:
        """What a sign says."""
        for _ in range(20):
            if rng.random() < self.writing.random:
                return self._random(font, rng.randint(1, 6), rng)
            source = self._source(rng)
            parts = [self._term(source, rng) for _ in range(rng.choice((1, 1, 2, 2, 3)))]
            if rng.random() < 0.12:
                parts.insert(rng.randint(0, len(parts)), self._figure(rng))
            text = self.script.separator.join(parts)
            text = rng.choice(self.writing.marks).format(text) if rng.random() < 0.06 else text
            if len(text) < (13 if self.writing.square else 25) and (
                text := self._drawable(text, font)
            ):
                return text
        return self._random(font, 2, rng)

    def _phrase(self, font: Font, source: Sequence[str] | None, rng: Random) -> str:
        """A few words, or without a source letters in no order, and what follows them."""
        separator, kind = self.script.separator, rng.random()
        if kind < 0.13:
            gap = rng.choice((" ", separator))
            text = gap + self._figure(rng) + gap
        elif source is None:
            text = self._random(font, rng.randint(2, 7), rng)
        else:
            text = separator.join(self._term(source, rng) for _ in range(rng.randint(1, 3)))
        if rng.random() < 0.3:
            text = rng.choice(self.writing.marks).format(text.strip())
        return text + separator

    def _source(self, rng: Random) -> Sequence[str]:
        """One file for a whole line, as simplified and traditional text do not mix; or none."""
        return rng.choice(self._corpus) if self._corpus and rng.random() < 0.65 else ()

    def _term(self, source: Sequence[str], rng: Random) -> str:
        if source:
            line = rng.choice(source)
            return (
                line
                if len(line) < 12
                else line[rng.randrange(len(line) - 5) :][: rng.randint(2, 5)]
            )
        if not self._words:
            return expand(self.writing.words, rng)
        if rng.random() < 0.5:
            return rng.choice(self._words)
        return self._words[int(len(self._words) ** rng.random()) - 1]

    def _figure(self, rng: Random) -> str:
        """A number, or a word in Latin letters."""
        kind, latin = rng.random(), self._latin.speaking("en")
        if kind < 0.4:
            return expand(self.writing.numbers or r"\d{1,4}", rng)
        if kind < 0.6 and self.script.direction == "ltr":
            return rng.choice((number(rng), code(rng), *sentences.technical(latin, rng) * 2))
        return latin.word(rng)

    def _random(self, font: Font, length: int, rng: Random) -> str:
        while True:
            letters = rng.choices(self._letters, k=length)
            if text := "".join(char for char in letters if font.can_draw(char)):
                return text

    def _drawable(self, text: str, font: Font) -> str:
        """Without the characters that the font or the script lacks, if those are few."""
        text = self.script.normalised(text).replace("…", "...")
        kept = "".join(c for c in text if c == " " or (c in self._known and font.can_draw(c)))
        return _SPARE_SPACE.sub("", " ".join(kept.split())) if len(kept) >= 0.75 * len(text) else ""
