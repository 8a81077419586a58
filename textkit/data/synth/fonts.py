"""Find fonts, learn which characters each can really draw, and cache its glyphs."""

import copy
import io
import logging
import re
import string
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, count
from pathlib import Path
from random import Random
from typing import Any, Literal

import cv2
import numpy as np
import regex
from fontTools.ttLib import TTFont, TTLibError
from PIL import ImageFont, features

from textkit.errors import OptionError
from textkit.images import Array
from textkit.scripts import RIGHT_TO_LEFT

EM = 48  # glyphs are drawn once, at this size in pixels, unless a screen's hinting is wanted
Split = Literal["train", "val", "all"]

_SUFFIXES = {".ttf", ".otf", ".ttc", ".woff"}
_INSTALLED = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "C:/Windows/Fonts"),
)
# These put pictures or other alphabets on the codes of Latin letters.
_PICTORIAL = re.compile(
    r"symbol|dingbat|dings|d050000|weather|emoji|icon|awesome|barcode|math|keyboard|initials"
    r"|linbiolinum_k|linlibertine_i\b|roadgeek.*arrow|ornament|segg ?-?chan",
    re.IGNORECASE,
)
# Most signs and screens are set in faces like these, so they are drawn more often.
_EVERYDAY = re.compile(
    r"arimo|arial|helvet|heros|nimbus ?(sans|roman)|liberation|tinos|termes|times|roboto$|open sans"
    r"|dejavu sans$|gillius|adventor|lato|inter$|oswald|anton$|montserrat$|source sans|pt sans"
    r"|archivo|franklin|roboto condensed|barlow|jost|carlito|bonum|schola|pagella|overpass$|hind"
    r"|fira sans$|poppins|league spartan|ubuntu$|freesans",
    re.IGNORECASE,
)
_SEGMENTED = {"DSEG7": string.digits + " .:-", "DSEG14": string.digits + string.ascii_uppercase}
# Web fonts come as a file for each range of characters, with the range in its name.
_RANGE = re.compile(
    r"-(latin-ext|vietnamese|cyrillic|greek|chinese-[a-z]+|japanese|korean|arabic|devanagari|thai)"
    r"(?=-\d00-)"
)
# A run of letters that join, reorder or stack is drawn whole, by HarfBuzz. Others are drawn singly.
_UNITS = regex.compile(
    r"(?V1)[[\u0590-\u109f\u1780-\u17ff\u200c\u200d]--[\p{N}\p{P}\p{S}]]+|(?s:.)"
)
_ROLES = {
    "text": _EVERYDAY.pattern
    + r"|noto s|dejavu|verana|cantarell|clear sans|caladea|charis|libertine$|garamond|baskerv"
    r"|old ?standard|cmu (serif|sans)|c059|p052|bookman|gelasio|merriweather|literata|lora$|caslon"
    r"|source serif|plex|pt serif|crimson|spectral|bodoni|be vietnam|nunito|mulish|freeserif|didot",
    "book": r"old ?standard|cmu serif|c059|schola|garamond|baskerv|caslon|bodoni|didot|im fell"
    r"|termes|bonum|bentham|goudy|cardo|linden|crimson|besley|libertine$|gfs|unna|vollkorn",
    "mono": r"mono(?!ton|fett|makh| display)|courier|cursor|cousine|code$|code pro|hack$|inconsol"
    r"|typewriter|special elite|terminus|anonymous|ocr|3270|vt323|lekton",
    "plate": r"roadgeek|din\b|barlow cond|oswald|bebas|antonio|condensed|narrow|league gothic|teko"
    r"|routed|fjalla|khand|overpass|national park|benchnine|big shoulders|share tech|b612|rajdhani",
    "passport": r"ocr ?-?b",
    "foreign": r"arabic|hebrew|devanagari|thai|tamil|bengali|georgian|armenian|cjk|wenquan|ukai"
    r"|nanum|freeserif",
    "segments": r"dseg7",
    "dots": r"doto|dotgothic|press start|vt323|terminus|silkscreen",
}
_STYLE = re.compile(
    r"\s+(thin|(extra|ultra|semi|demi) ?\w+|light|medium|bold|black|heavy|\d+pt)\b.*", re.IGNORECASE
)


@dataclass(frozen=True)
class Glyph:
    """`left` and `top` place the mask relative to the pen, which is on the baseline."""

    mask: Array
    left: int
    top: int
    advance: float


class Font:
    """One face. With no path it is the face that Pillow carries.

    `ranges` are files of the same face with further characters, and `index` is its place in a
    collection.
    """

    def __init__(self, path: Path | None, ranges: tuple[Path, ...] = (), index: int = 0) -> None:
        self.path, self.ranges, self.index = path, ranges, index
        self._glyphs: dict[tuple[str, int], Glyph] = {}
        self.family = _STYLE.sub("", self.sized(EM).getname()[0] or "")

    def __reduce__(self) -> tuple[Any, ...]:
        return Font, (self.path, self.ranges, self.index)

    def sized(self, size: float) -> ImageFont.FreeTypeFont:
        return _face(self.path, size, self.index)

    def has(self, char: str) -> bool:
        return char in self._files

    def can_draw(self, text: str) -> bool:
        return all(char in self._files for char in text) and all(
            char in " \u200c\u200d" or self.glyph(char).mask.size for char in text
        )

    def glyph(self, char: str, size: int = EM) -> Glyph:
        if (char, size) not in self._glyphs:
            face = _face(self._files.get(char, self.path), size, self.index)
            self._glyphs[char, size] = drawn(char, face)
        return self._glyphs[char, size]

    def glyphs(self, text: str, size: int = EM) -> list[Glyph]:
        """Of a text that is given as it is seen, from left to right."""
        return [
            self.glyph(unit, size) if len(unit) == 1 else self._shaped(unit, size)
            for unit in _UNITS.findall(text)
        ]

    def _shaped(self, run: str, size: int) -> Glyph:
        if not features.check("raqm"):
            raise OptionError(f"to draw {run!r}, Pillow needs the FriBiDi library; install it")
        face = _face(self._files.get(run[0], self.path), size, self.index, ImageFont.Layout.RAQM)
        return drawn(run[::-1] if RIGHT_TO_LEFT.search(run) else run, face)

    def with_latin_of(self, other: Font) -> Font:
        return _Fallback(self, other)

    @cached_property
    def is_joined(self) -> bool:
        """Whether each small letter reaches into the next, as in handwriting."""
        glyphs = [self.glyph(char) for char in "aceinu"]
        return sum(g.left + g.mask.shape[1] >= g.advance + 1.5 for g in glyphs) >= 5

    @cached_property
    def _files(self) -> dict[str, Path | None]:
        """Each character that the face can draw, and the file that has it."""
        for prefix, legible in _SEGMENTED.items():
            if self.family.startswith(prefix):
                return dict.fromkeys(legible, self.path)
        files = {
            char: path for path in (*self.ranges, self.path) for char in _mapped(path, self.index)
        }
        if all(char in files for char in "abdeghnrABDEGHNR") and self._draws_capitals_only():
            return {char: path for char, path in files.items() if not char.islower()}
        return files

    def _draws_capitals_only(self) -> bool:
        masks = [drawn(char, self.sized(EM)).mask for char in "abdeghnrABDEGHNR"]
        if not all(mask.size for mask in masks):
            return False
        # With a zero added, even a solid block varies.
        shapes = [
            np.append(cv2.resize(m, (12, 12), interpolation=cv2.INTER_AREA), np.uint8(0))
            for m in masks
        ]
        alike = [np.corrcoef(*pair)[0, 1] for pair in zip(shapes[:8], shapes[8:], strict=True)]
        return bool(np.median(alike) > 0.75)


class _Fallback(Font):
    """Two faces, as a browser has them: one for Latin, and one for all that it lacks."""

    def __init__(self, own: Font, latin: Font) -> None:
        self.path, self.ranges, self.index = own.path, own.ranges, own.index
        self.family, self._own, self._latin = own.family, own, latin

    def _for(self, char: str) -> Font:
        is_latin = (char.isascii() and self._latin.has(char)) or not self._own.has(char)
        return self._latin if is_latin else self._own

    def has(self, char: str) -> bool:
        return self._for(char).has(char)

    def can_draw(self, text: str) -> bool:
        return all(self._for(char).can_draw(char) for char in text)

    def glyph(self, char: str, size: int = EM) -> Glyph:
        return self._for(char).glyph(char, size)

    def _shaped(self, run: str, size: int) -> Glyph:
        return self._for(run[0])._shaped(run, size)


@lru_cache(maxsize=12000)
def _face(
    path: Path | None,
    size: float,
    index: int = 0,
    layout: ImageFont.Layout = ImageFont.Layout.BASIC,
) -> ImageFont.FreeTypeFont:
    if path:
        return ImageFont.truetype(path, size, index, layout_engine=layout)
    face = ImageFont.load_default(size)
    assert isinstance(face, ImageFont.FreeTypeFont)
    return face


def _mapped(path: Path | None, index: int) -> list[str]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    try:
        with TTFont(
            path or io.BytesIO(_face(None, EM).font_bytes), fontNumber=index, lazy=True
        ) as font:
            return list(map(chr, font.getBestCmap() or ()))
    except TTLibError:
        return []


def drawn(text: str, face: ImageFont.FreeTypeFont) -> Glyph:
    """A character, or a whole word that must be shaped, as one glyph."""
    ink, (left, top) = face.getmask2(text, "L", anchor="ls")
    x, y, x_end, y_end = ink.getbbox() or (0, 0, 0, 0)
    mask = np.frombuffer(bytes(ink), np.uint8).reshape(ink.size[::-1])
    advance = max(face.getlength(text), 0.22 * face.size if text == " " else 0)
    return Glyph(mask[y:y_end, x:x_end].copy(), left + x, top + y, advance)


class FontBook:
    """The fonts under some folders (by default the installed ones), grouped into families.

    One family in ten, chosen by its name, is the "val" split and is never in "train".
    """

    def __init__(self, paths: Iterable[str | Path] = (), split: Split = "all") -> None:
        self._paths = given = list(paths)
        families = defaultdict(list)
        for font in _faces(font_files(given)):
            families[font.family].append(font)
        if given and not families:
            raise OptionError(f"no usable font in {', '.join(map(str, given))}")
        families = families or defaultdict(list, default=[Font(None)])
        chosen = [name for name in families if split in ("all", _split_of(name))] or list(families)
        self.fonts = [font for name in chosen for font in families[name]]
        self._shares = [_weight(font) / len(families[font.family] or [0]) for font in self.fonts]
        self._pools: dict[str | None, tuple[list[Font], list[float]]] = {}

    def whole(self) -> FontBook:
        return FontBook(self._paths)

    def covering(self, letters: str, everyday: str, avoided: str) -> FontBook:
        """The fonts that have most of some letters, with the `everyday` families favoured."""
        book, is_avoided = copy.copy(self), re.compile(avoided, re.IGNORECASE).search
        book.fonts = [
            font
            for font in self.fonts
            if not is_avoided(font.family)
            and sum(map(font.has, letters)) > 0.6 * len(letters)
            and sum(map(font.can_draw, letters[:10])) > 5  # some map what they leave blank
        ]
        sizes = Counter(font.family for font in book.fonts)
        usual = [bool(re.search(everyday, font.family, re.IGNORECASE)) for font in book.fonts]
        book._shares, book._pools = [1 / sizes[font.family] for font in book.fonts], {}
        for role, factor in ((None, 3), ("text", 12)):
            shares = (s * factor**is_usual for s, is_usual in zip(book._shares, usual, strict=True))
            book._pools[role] = book.fonts, list(accumulate(shares))
        return book

    def has(self, role: str) -> bool:
        return bool(self._pool(role)[0])

    def choose(self, rng: Random, text: str, role: str | None = None) -> Font | None:
        """A random font that has every glyph of `text`, if there is one.

        It suits the `role`, such as "text" or "mono", if any such font will do.
        """
        capitals = sum(map(str.isupper, text)) > 2
        for fonts, weights in filter(all, (self._pool(role), self._pool(None))):
            for font in rng.choices(fonts, cum_weights=weights, k=40):
                # Nobody sets a joined hand in capitals.
                if font.can_draw(text) and not (capitals and font.is_joined and rng.random() < 0.9):
                    return font
        shuffled = rng.sample(self.fonts, len(self.fonts))
        return next((font for font in shuffled if font.can_draw(text)), None)

    def _pool(self, role: str | None) -> tuple[list[Font], list[float]]:
        if role not in self._pools:
            suits = re.compile(_ROLES[role] if role else "", re.IGNORECASE).search
            # Within a role, everyday faces are less favoured.
            pairs = [
                (font, share / 4 if role and _EVERYDAY.search(font.family) else share)
                for font, share in zip(self.fonts, self._shares, strict=True)
                if suits(font.family)
            ]
            self._pools[role] = [f for f, _ in pairs], list(accumulate(s for _, s in pairs))
        return self._pools[role]


def _weight(font: Font) -> float:
    name = font.path.stem.lower() if font.path else ""
    slanted = "italic" in name or "oblique" in name
    faint = any(word in name for word in ("thin", "hairline", "light", "-300-"))
    return (12 if _EVERYDAY.search(font.family) else 1) * 0.4**slanted * 0.4**faint


def _split_of(family: str) -> Split:
    held_out = zlib.crc32(family.split(" ")[0].encode()) % 10 == 0
    return "val" if held_out and not _EVERYDAY.search(family) and "DSEG" not in family else "train"


def font_files(paths: Iterable[str | Path] = ()) -> list[Path]:
    """The font files under some folders, by default the installed ones."""
    roots = [Path(path).expanduser() for path in list(paths) or _INSTALLED]
    found = (path for r in roots for path in ([r] if r.is_file() else sorted(r.rglob("*"))))
    return [p for p in found if p.suffix.lower() in _SUFFIXES and not _PICTORIAL.search(p.name)]


def _faces(files: list[Path]) -> Iterable[Font]:
    groups = defaultdict(list)
    for path in files:
        groups[path.with_name(_RANGE.sub("-latin", path.name))].append(path)
    for main, group in groups.items():
        first, *ranges = sorted(group, key=lambda path: path != main)
        # The error is for a damaged file, a bitmap font without the size, or a collection's end.
        with suppress(OSError):
            for index in count() if first.suffix.lower() == ".ttc" else (0,):
                yield Font(first, tuple(ranges), index)
