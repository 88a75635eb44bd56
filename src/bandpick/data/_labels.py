"""What the label of a column says about it, and whether numbers run as those of an axis do."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._cell_text import NumberFormat, plain

_UNITS = {
    "nm": r"nm|nanomet(?:er|re)s?|нм",
    "µm": r"[uμ]m|micromet(?:er|re)s?|microns?",
    "cm-1": r"cm[ ^.]?-?1|1/cm",
    "ppm": "ppm",
    "eV": "ev",
    "THz": "thz",
}
_ANY_UNIT = "|".join(_UNITS.values())
_POSITION = re.compile(
    r"(?P<prefix>[^\W\d]\D*?)??"
    r"(?P<number>(?(prefix)|[+-]?)(?:[1-9]\d{0,2}(?:[ ']\d{3})+|\d+)(?:[.,]\d+)*(?:e[+-]?\d+)?)"
    rf"[ _.]?[(\[]?(?P<unit>{_ANY_UNIT})?[)\].]?"
)
_WITH_UNIT = re.compile(rf"(?<![\d.,])\d[\d.,]* ?(?:{_ANY_UNIT})(?![a-z])")
_WITH_SUFFIX = re.compile(r"(\d[\d.]*)_(\D+)")
_THOUSAND = re.compile(r"[1-9][.,]\d{3}(?![\deE])")
_TIME_PREFIX = re.compile(r".*\b(t|doy|day|date|week|year)\b\W*|(ndvi|evi|ndwi|savi|lai)\W*")
_LONGEST_POSITION = 200
_ANY_WORDS = "("  # stands for the prefix of labels that each have their own
_AXIS_PREFIX = re.compile(r"(x|w|wl|wn|nm|nir|abs|spc|λ|lambda|wave[a-z]*)[ _.]?")
_AXIS_NAME = re.compile(
    r"wave_? ?(length|number|len)|wellen|longueur|d[ei'] ?onda|golflengte|волн|波[长長数]|lambda|λ|shift|\bx.?axis"
    rf"|^(wl|wn|freqs?|{_ANY_UNIT})$|^#?(waves?|wavel|wvl|wav)\W*({_ANY_UNIT})?\W*$"
)
_QUANTITY = re.compile(
    r"(absor[bp]|refle[ckx]|transmi|irradian|radian|intensit|fluoresc|scope)\w*( .*)?"
    r"|(values?|abs|refl|counts|signal|spc)( ?[(\[%].*)?"
)
_ID_NAME = re.compile(r"(sample|spectrum|file|probe)? ?(id|name|no|nr|number|code|#)?|identifier|.+ id|id .+")
_BOOKKEEPING = re.compile(
    r"index|idx|(object|plot|point|pixel|field|site|uu|[cfopu])id|row|unnamed.*|system:.*|geo|geometry|random"
    r"|split|subset|set|fold|train|test|rep|replicate|scan|label|class|target|instrument|operator|lot|run|season"
    r"|(.+ )?(group|batch|date|datetime|timestamp|year)|time|month|day|doy|site|plot|field|location|station"
    r"|(batch|site|plot|field|lot|run|scan) (no|nr|number|code)"
    r"|(.+ )?(lon|lng|longitude|lat|latitude|easting|northing)( (dd|deg|wgs84))?|long"
    r"|(point|utm|coord|coords|centroid) [xy]|[xy] ?(coord|coordinate|utm)"
)


class Position(NamedTuple):
    prefix: str
    value: float
    unit: str | None


def folded(text: str) -> str:
    """Normalise a name, so that letter case and spacing do not count when names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def position_of(label: str, numbers: NumberFormat) -> Position | None:
    """Split a label such as 1100, X1100, NIR.900 nm or band 1 (500.2 nm) into its parts."""
    if label.isascii() and label.isdigit() and len(label) <= _LONGEST_POSITION:
        return Position("", float(label), None)
    if len(label) > _LONGEST_POSITION:
        return None
    text = plain(label).lower()
    if (match := _POSITION.fullmatch(text)) is None or (match["unit"] and (match["prefix"] or "").endswith(("(", "["))):
        return _position_among_words(text, numbers)
    number = match["number"].replace(" ", "").replace("'", "")
    if number != match["number"] and match["prefix"] and not _AXIS_PREFIX.fullmatch(match["prefix"]):
        return None  # "Band 1 450" is not at 1450
    value = numbers.parse(number)
    if value is None:  # headers are text to most programs, so 908.100 may stand above decimal commas
        value = NumberFormat(".", grouped=True).parse(number)
    if value is None or not math.isfinite(value):
        return None
    return Position(match["prefix"] or "", value, match["unit"] and unit_in(match["unit"]))


def _position_among_words(text: str, numbers: NumberFormat) -> Position | None:
    """Take the only number that has a unit, or the number before a word, as in 900_raw."""
    if len(found := _WITH_UNIT.findall(text)) == 1 and found[0] != text:
        prefix, position = _ANY_WORDS, position_of(found[0], numbers)
    elif match := _WITH_SUFFIX.fullmatch(text):
        prefix, position = f"{match[2]}:", position_of(match[1], numbers)
    else:
        return None
    return position and position._replace(prefix=prefix)


def axis_families(labels: Sequence[str], numbers: NumberFormat) -> list[dict[int, float]]:
    """Return the sets of labels that make an axis, largest first. B2, B3, B4 or V1 to V700 are names, not positions."""
    by_prefix: dict[str, dict[int, Position]] = defaultdict(dict)
    for column, label in enumerate(labels):
        if position := position_of(label, numbers):
            by_prefix[position.prefix][column] = position
    certain, likely = [], []
    for prefix, members in by_prefix.items():
        family = {column: position.value for column, position in members.items()}
        small = [column for column, value in family.items() if value < 10 and _THOUSAND.search(labels[column])]
        units = {position.unit for position in members.values()} - {None}
        # 1.010 is a thousand and ten beside 990, and above numbers with decimal commas.
        has_other_mark = numbers.decimal == "," and len(small) == len(family) and "." in labels[small[0]]
        if any(500 <= value < 1000 for value in family.values()) or (has_other_mark and units <= {"nm", "cm-1"}):
            family |= {column: float(round(1000 * family[column])) for column in small}
        values = np.array(list(family.values()))
        is_numbering = values[0] < 20 and (np.diff(values) == 1).all()
        is_time = _TIME_PREFIX.fullmatch(prefix.replace("_", " ")) or values.min() > 190_000
        if prefix == _ANY_WORDS:
            likely += [family] * (len(set(values)) == len(values))
        elif not prefix or units:
            certain.append(family)
        elif (values.max() >= 200 or (values % 1).any()) and not is_numbering and not is_time:
            (certain if _AXIS_PREFIX.fullmatch(prefix) else likely).append(family)
    likely = [family for family in likely if len(family) >= 2]
    if len(likely) > 1:  # a_2019 and b_2019, or a_001 and b_001, are series of named features
        likely = [family for family in likely if not _may_be_times(list(family.values()))]
    if likely and 2 * sum(map(len, likely)) >= sum(not names_bookkeeping(label) for label in labels):
        certain += likely
    return sorted(certain, key=len, reverse=True)


def _may_be_times(values: list[float]) -> bool:
    return all(value % 1 == 0 and (value <= 366 or 1950 <= value <= 2050) for value in values)


def counts(values: Any) -> bool:
    """Return whether the values only number things, from 0 or 1."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


@lru_cache(maxsize=256)
def unit_in(text: str) -> str | None:
    """Return the unit of an axis that a text mentions, in our spelling."""
    text = plain(text).lower()
    found = (unit for unit, spellings in _UNITS.items() if re.search(rf"(?<![a-z])({spellings})(?![a-z])", text))
    return next(found, "cm-1" if "wavenumber" in text else None)


def names_an_axis(label: str) -> bool:
    return _AXIS_NAME.search(folded(plain(label))) is not None


def names_a_quantity(label: str) -> bool:
    """Return whether the label says what a spectrum measures, as absorbance does."""
    return _QUANTITY.fullmatch(words_in(label)) is not None


def names_ids(label: str) -> bool:
    return bool(label) and _ID_NAME.fullmatch(words_in(label)) is not None


def names_bookkeeping(label: str) -> bool:
    """Return whether the label is that of an id, a split, a place or the like, which is no measurement."""
    return not label or names_ids(label) or _BOOKKEEPING.fullmatch(words_in(label.split(" (")[0])) is not None


def natural_order(text: str) -> list[str | int]:
    """Return a key that sorts B2 before B10, and B8A after B08."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", text.lower()))]


def words_in(label: str) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.\-]", " ", label))


def is_ordered(values: Floats) -> bool:
    """Return whether the values rise or fall. A few may step back, as where two detectors overlap."""
    steps = np.diff(values)
    return bool(not np.isnan(values).any() and max((steps > 0).sum(), (steps < 0).sum()) >= 0.95 * len(steps))


def is_even(values: Floats) -> bool:
    """Return whether nearly every step is about as long as the one before."""
    steps = np.diff(values)
    return bool(len(steps) >= 3 and (np.abs(np.diff(steps)) < 0.05 * np.abs(steps[1:])).mean() >= 0.9)


def runs_as_axis(row: Floats, others: Floats, fewest_even: int = 4) -> bool:
    """Return whether a row of numbers is ordered, and is far from the other rows or is alone in running evenly."""
    known = np.isfinite(row)
    values, others = row[known], np.where(np.isfinite(others), others, np.nan)[:, known]
    if len(values) < 2 or 3 * len(values) <= len(row) or not is_ordered(values) or np.isnan(others).all():
        return False
    centre = np.median(np.nan_to_num(others[~np.isnan(others).all(axis=1)]), axis=0)
    is_far = (np.abs(values - centre) > 10 * np.abs(centre).max()).mean() > 0.5
    return bool(
        is_far or (len(values) >= fewest_even and is_even(values) and np.mean(list(map(is_even, others))) < 0.5)
    )
