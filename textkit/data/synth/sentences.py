"""What whole lines say: prose, program code, and the rows of receipts, forms and tables."""

import re
import string
from collections.abc import Callable
from random import Random

from textkit.data.synth.patterns import expand
from textkit.data.synth.texts import Texts, code, number, with_lookalikes
from textkit.data.synth.vocabulary import in_capitals, running_word

Phrase = Callable[[Texts, Random], list[str]]  # gives the next few words of a line

_BRACKETS = ("()", "()", "()", '""', "“”", "“”", "«»", "«»", "„“", "„”", "‘’", "''", "[]", "<>")
_LONE_MARKS = "--------––——&&&//==++**::;?!#%<>|•••·§§©©®×÷±≤≥≠→←№†½@$€£"
_MEASURES = (
    r"\d{1,3} (m²|m³|cm²|km²|cm³|µm|µg|°C|°F|kg|g|ml|l|%|‰|€|₽|₴|₺|₹|₫|zł|Kč|MB|GB|kHz)",
    r"\d{1,2}[.,]\d{1,2} (m²|m³|kg|mm|V|%|€|£)",
    r"[$€£¥₽₴₺₹₩±±~<>≤≥§#№-]\d{1,3}([.,]\d\d?)?",
    r"\d{1,4} [××÷±] \d{1,3}",
    r"\d{0,2}[½¼¾]|\d{1,2}¢|\d{1,4}[××÷––—-]\d{1,4}|(§|©|№) \d{1,4}",
    r"(19|20)\d\d[––-](19|20)?\d\d|pp\. \d{1,3}[––-]\d{2,3}|\d\d?:[03]0[––-]\d\d:[03]0",
    r"(10|[a-z]|\d)[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2}|([CHNS]O?[₂₂₃₄₀₁₅₆₇₈₉]){1,2}O?|[a-z][₀₁₂₃₄₅₆₇₈₉]",
    r"\d{1,2}(\.\d{1,2}){1,3}\.?|\(?[a-z0-9]\)|[A-Z]\.( ?[A-Z]\.)?|[IVX]{1,4}\.?|I{1,3}|\[\d\d?\]",
    r"e\.g\.,?|i\.e\.,?|etc\.|Mr\.|No\.|vs\.|I|I|I|a|A|I'll|I'm|0|1",
)
# Where I, l, 1 and | are the same stroke, and only the neighbours tell which is meant.
_STROKES = (
    r"(Chapter|Part|Section|Table|Volume|Type|Phase|War|Henry|George|Act) (I{1,3}|IV|[VX]I{0,3})",
    r"\((i{1,3}|iv|vi{0,2})\)|(I{1,3}|[VX]I{1,3})[.,:)]",
    r"(Ctrl|Alt|Shift|Cmd)(\+(Alt|Shift))?\+([A-Z0-9]|F\d|Del|Tab)",
    r"(AI|API|UI|CLI|ID|IP|IT|IBM|ASCII|Ill\.|Illinois|Il|Ils|Ilse|III)[.,]?",
)
_ELIDED = {"fr": ("l", "l", "L", "d", "d", "qu", "n", "s"), "it": ("l", "L", "dell", "all", "un")}
_KEYWORDS = re.split(
    " ",
    "if else for in or and not is def class return import from as with while None True False null "
    "int str self var let const new void echo sudo cd ls git os sys id fn args len i j x y n f 0 1",
)
_OPERATORS = re.split(
    " ", r"= = = = == != <= >= < > + - * / % ** // += -= -> => && || | & # # $ >>> >>> ... : \ { }"
)
_AMOUNT = r"[$€£]?-?([1-9]\d{0,2}|0|[1-9],\d{3})\.\d\d|-?\d{1,3}[.,]\d\d|\d\d?|\(\d{1,3}\.\d\d\)"
_FIELDS = (
    *(_AMOUNT,) * 5,
    r"\d\d?[/.-]\d\d?[/.-](19|20)?\d\d|\d\d:\d\d(:\d\d)?( ?[AP]M)?",
    r"\(?\d{3}\)?[ -]\d{3}-\d{4}|\+\d\d \d{3} \d{4}|\d{6,13}|[*X#]{3,12}\d{4}",
    r"\d{1,2}(\.\d)?%|[x@*]|\d ?[xX]|[A-Z]{1,3}",
)


def _plain(rng: Random) -> str:
    return running_word("en", rng).replace("'", "")


def identifier(rng: Random) -> str:
    parts = [_plain(rng)[: rng.choice((3, 4, 12, 12, 12))] for _ in range(rng.choice((1, 1, 2, 3)))]
    camel = "".join(map(str.capitalize, parts))
    snake = "_".join(parts)
    forms = (
        snake,
        snake,
        snake,
        ".".join(parts),
        "-".join(parts),
        camel,
        parts[0] + camel,
        snake.upper(),
    )
    name = rng.choice(forms) + (str(rng.randrange(70)) if rng.random() < 0.08 else "")
    return rng.choice(("_{}", "__{}__", "--{}", "*{}", "${}", *["{}"] * 15)).format(name)


def _with_repeated_marks(name: str, other: str, rng: Random) -> str:
    """Unlike a leader's dots, these are read, and each of them counts."""
    run = rng.choice("***==##-+/") * rng.randint(2, 5)
    forms = (
        *(f"{name}::{other}", f"{name}::{other}", f"{name}++", f"--{name}", f"[--{name}]", "--"),
        *(f"{name}...", f"[<{name}>...]", f"{name}...)", f"{other}..{name}", f"../{name}"),
        *(run + name, other + run, run + other + run),
    )
    return rng.choice(forms)


def technical(texts: Texts, rng: Random) -> list[str]:
    """A name, call, path or literal, as manuals and programs have them."""
    name, other = identifier(rng), identifier(rng)
    short = rng.choice((other, rng.choice(_KEYWORDS), str(rng.randrange(300))))
    if rng.random() < 0.18:
        return [_with_repeated_marks(name, short, rng)]
    path = [_plain(rng)[: rng.randint(3, 9)] for _ in range(rng.randint(1, 3))]
    ending = rng.choice(("", "", "/", ".txt", ".py", ".log", ".conf", ".gz", ".img", ".html"))
    quote = rng.choice("\"\"''`")
    forms = (
        *(name, name, name, f"{name}()", f"{name}()", f"{name}({short})", f"{name}({short},"),
        *(f"{name}[{short}]", f"{name}={short}", f"{name}={quote}{short}{quote}", f"{short})"),
        *(
            quote + name + quote,
            f"({quote}{short}{quote})",
            f"<{name}>",
            f"[{name}]",
            f"{{{name}}}",
        ),
        *(
            f"--{name}=<{short}>",
            "-" + rng.choice(string.ascii_letters),
            f"[{quote}{short}{quote}]",
        ),
        *(rng.choice(("/", "/", "", "./", "~/")) + "/".join(path) + ending, texts.address(rng)),
        "\\".join([rng.choice(("C:", "D:", "", "..")), *path]) + ending,
        expand(r"0x[0-9a-f]{2,8}|0x[0-9A-F]{8}|[0-9a-f]{7,12}|\d{1,3}(\.\d{1,3}){3}|%[sd]", rng),
        "".join(rng.choices(string.punctuation, k=rng.randint(1, 3))),
    )
    return [rng.choice(forms) + (rng.choice(",,,.:;") if rng.random() < 0.2 else "")]


def program(texts: Texts, rng: Random) -> list[str]:
    kind = rng.random()
    if kind < 0.45:
        return technical(texts, rng)
    if kind < 0.9:
        return [rng.choice(_OPERATORS if kind < 0.7 else _KEYWORDS)]
    return [number(rng) if kind < 0.95 else texts.prose(rng)]


def prose(texts: Texts, rng: Random) -> list[str]:
    kind = rng.random()
    if kind < 0.04:
        return [rng.choice(_LONE_MARKS)]
    if kind < 0.1:
        return expand(rng.choice(_MEASURES), rng).split()
    if kind < 0.115:
        return expand(rng.choice(_STROKES), rng).split()
    if kind < 0.18:
        return technical(texts, rng) if kind < 0.165 else [texts.speaking("en").prose(rng)]
    words = [texts.prose(rng)]
    if kind < 0.24:
        left, right = tuple(rng.choice(_BRACKETS))
        words += [texts.prose(rng)] if rng.random() < 0.4 else []
        words[0] = left + words[0]
        words[-1] += right + rng.choice(("", "", "", ",", "."))
    elif kind < 0.28:
        words[0] = words[0].rstrip(",.;:!?") + rng.choice("-----/—’") + texts.prose(rng)
    elif kind < 0.315:
        forms = ["{}®", "{}™", "{}-", "{}-", "{}...", "{}’s", "{}¹", "{}²", "{}*", "¿{}", "¡{}"]
        forms += [f"{{}}[{rng.randrange(30)}]", "...{}", "{}--"]
        words[0] = rng.choice(forms).format(words[0])
    elif texts.language in _ELIDED and words[0][0] in "aeiouéAEIOU" and kind < 0.6:
        words[0] = f"{rng.choice(_ELIDED[texts.language])}'{words[0]}"
    return [word.replace("'", "’") for word in words] if rng.random() < 0.4 else words


def novel(texts: Texts, rng: Random) -> list[str]:
    """Prose with the quotes, semicolons and unspaced dashes of old books."""
    if (kind := rng.random()) < 0.6:
        return [texts.prose(rng)]
    word, other = (texts.prose(rng).rstrip(",.;:!?") for _ in range(2))
    if kind < 0.66:
        return [expand(r"£?\d{1,4}[,.]?|1[5-9]\d\d[,.]?|[IVXL]{1,4}\.|[ivx]{1,3}", rng)]
    if kind < 0.69:
        return [word.upper(), other.upper()]
    forms = ["“{}", "“{}", "“{}”", "{},”", "{}.”", "{}!”", "{}?”", "‘{}", "{}’", "“‘{}", "{}:—"]
    forms += ("{};", "{};", "{};", "{}:", "{}!", "{}?", "{}—{}", "{}—{}", "{}.—{}", "{}—", "{}-")
    return [rng.choice(forms).format(word, other)]


def heading(texts: Texts, rng: Random) -> list[str]:
    return [in_capitals(word, texts.language or "en") for word in prose(texts, rng)]


def menu(texts: Texts, rng: Random) -> list[str]:
    """Names with one mark between them, as in a site's footer or a path through menus."""
    mark = rng.choice("|||||··•>>/→→–—---»")
    names = [texts.word(rng) for _ in range(rng.randint(3, 6))]
    return [word for name in names for word in (name, mark)][:-1]


def receipt(texts: Texts, rng: Random) -> list[str]:
    """A label, an amount, a date or a code, as on receipts, forms and invoices."""
    kind = rng.random()
    if kind < 0.015:
        return [_with_repeated_marks(texts.word(rng), texts.word(rng), rng)]
    if kind < 0.5:
        return (texts.word(rng) + rng.choice(("", "", "", "", ":", ":", ".", " :", " #"))).split()
    return expand(rng.choice(_FIELDS), rng).split() if kind < 0.92 else [code(rng)]


def figures(texts: Texts, rng: Random) -> list[str]:
    """A run of single characters, or of numbers of one length."""
    cell = rng.choice(
        (r"\d", r"\d", r"[01]", r"\d\d", r"\d\d", r"\d{3,4}", r"[A-Z]", r"[A-Z0-9a-z]")
    )
    return [expand(cell, rng) for _ in range(rng.randint(3, 10))]


def formula(texts: Texts, rng: Random) -> list[str]:
    """A sum, a size or an equation, with a space on each side of its signs."""
    operand = rng.choice((r"\d{1,2}", r"\d{1,3}(\.\d)?", r"[a-z]|[abcnxyz]|\d|\d?[xy]²?|[A-Z]"))
    signs = rng.choices("===++--×××÷±<>≤≥≠/*", k=rng.randint(2, 6))
    return [word for sign in signs for word in (expand(operand, rng), sign)][:-1]


def passport(texts: Texts, rng: Random) -> list[str]:
    """A line of a machine-readable zone, as ICAO 9303 lays it out."""
    names = [re.sub("[^A-Z]", "", _plain(rng).upper()) for _ in range(3)]
    line = rng.choice(
        (
            expand(r"[PPIV][<<D][A-Z]{3}", rng) + f"{names[0]}<<{names[1]}<{names[2]}",
            with_lookalikes(expand(r"[A-Z]{1,2}\d{7}[<\d]\d[A-Z]{3}\d{7}", rng), rng)
            + expand(r"[MF]\d{7}([A-Z0-9]{9})?", rng),
        )
    )
    line = line.ljust(rng.choice((28, 34, 42)), "<") + rng.choice(
        ("<<", f"{rng.randrange(100):02}")
    )
    return [line[rng.choice((0, rng.randrange(20))) :][: rng.randint(20, 44)]]


def list_marker(texts: Texts, rng: Random) -> str:
    """A bullet or dash, or none if the character set lacks it or the texts are the user's own."""
    marker = rng.choice("•••••••-–*")
    return marker if texts.knows(marker) and not texts.words else ""


def line_of(phrase: Phrase, texts: Texts, length: int, rng: Random) -> list[str]:
    """Words that the character set has, to about `length` characters with their spaces."""
    marker = list_marker(texts, rng) if length > 5 and rng.random() < 0.1 else ""
    words = marker.split()
    for _ in range(3 * length):
        more = texts.token(rng).split() if texts.words else filter(texts.knows, phrase(texts, rng))
        for word in more:
            if len(words) > len(marker) and len(" ".join(words)) + len(word) // 2 >= length:
                return words
            words.append(word)
    return words or [texts.token(rng)]
