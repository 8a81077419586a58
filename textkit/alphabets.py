"""The European alphabets, and the letters that look the same in more than one of them."""

import unicodedata
from collections import Counter
from functools import cache, lru_cache

import regex

ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")
LETTER_RUN = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}µ]+")

_VIETNAMESE = "".join(map(chr, range(0x1EA1, 0x1EFA, 2))) + "ĩũơư"
_SMALL = {
    "LATIN": "āăąćċčďđēėęěğġģħīįķĺļľłńņňōőŕřśşšșťţțūůűųŵŷźżžə" + _VIETNAMESE,
    "CYRILLIC": "абвгдежзийклмнопрстуфхцчшщъыьэюяёђѓєѕіїјљњћќўџґ",
    "GREEK": "αβγδεζηθικλμνξοπρςστυφχψωάέήίόύώϊϋ",
}
LETTERS = "".join(small + small.upper() for small in _SMALL.values()) + "ıİΐ"

# No picture tells these apart, so each group is one class of a recogniser: that of its first.
_HOMOGLYPHS = (
    "AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ ËЁ ÏЇΪ ŸΫ ГΓ ПΠ ФΦ "
    "aа cс eе iі jј oоο pр sѕ xх yу ëё ïї óό кκ"
)
HOMOGLYPHS = {char: group for group in _HOMOGLYPHS.split() for char in group}

# The codes of wordfreq's lists, and of some languages that have none there.
LANGUAGES = {
    "LATIN": "en fr de es it pt nl sv da nb fi is ca pl cs sk sl sh ro hu tr lt lv vi id ms fil "
    "et mt cy ga sq hr bs az no eu gl",
    "CYRILLIC": "ru uk bg mk be sr",
    "GREEK": "el",
}
ALPHABET_OF_LANGUAGE = {code: name for name, codes in LANGUAGES.items() for code in codes.split()}
# The letters that give a language away, for those with word lists. Ties go to the earlier.
_OWN_LETTERS = {
    "de": "äöüß", "fr": "àâçéèêëîïôùûœ", "es": "áéíóúñ¿¡", "pt": "ãõáàâçéêíóôú", "it": "àèéìòù",
    "sv": "åäö", "da": "æøå", "fi": "äö", "is": "þðáéíóúýæö", "pl": "ąćęłńóśźż",
    "cs": "áčďéěíňřšťúůýž", "sk": "áäčďéíĺľňóôŕšťúýž", "sh": "čćđšž", "hu": "áéíóöőúüű",
    "ro": "ăâîșț", "tr": "çğıöşü", "lt": "ąčęėįšųūž", "lv": "āčēģīķļņšūž",
    "vi": _VIETNAMESE + "ăâđêôàáãèéìíòóõùúý", "uk": "єґ", "mk": "ѓќљњџ",
}  # fmt: skip


@cache
def script_of(char: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN; "" for all that is no letter."""
    name = unicodedata.name(char, "").partition(" ")[0] if char.isalpha() else ""
    return "LATIN" if char == "µ" else name  # the micro sign stands among Latin letters


@cache
def written_in(char: str, alphabet: str) -> str:
    """The letter of `alphabet` that looks like `char`, or "" if it has none."""
    return next((twin for twin in HOMOGLYPHS.get(char, char) if script_of(twin) == alphabet), "")


@lru_cache(maxsize=4096)
def fitting(letters: str) -> tuple[str, ...]:
    """The alphabets in which a run of letters can be written. Other scripts fit any."""
    own = [char for char in set(letters) if script_of(char) in ALPHABETS]
    return tuple(name for name in ALPHABETS if all(written_in(char, name) for char in own))


@lru_cache(maxsize=256)  # a line is asked about once for each of its doubtful words
def letters_shown(text: str) -> Counter[str]:
    """For each alphabet, the letters in the words that fit it alone."""
    counts: Counter[str] = Counter()
    for run in LETTER_RUN.findall(text):
        if len(names := fitting(run)) == 1:
            counts[names[0]] += len(run)
    return counts


@lru_cache(maxsize=256)
def languages_shown(text: str) -> tuple[str, ...]:
    """The one or two languages that would best explain a text's accented and rare letters."""
    seen = set(text.lower())
    counts = {code: len(seen.intersection(letters)) for code, letters in _OWN_LETTERS.items()}
    most = max(counts.values())
    return tuple(code for code, count in counts.items() if count == most > 0)[:2]
