"""What the label of a column says about it, and whether numbers run as those of an axis do."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._cell_text import NumberFormat, plain

_UNITS = {
    "nm": r"nm|nanomet(?:er|re)s?",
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
_THOUSAND = re.compile(r"[1-9][.,]\d{3}(?![\deE])")
_LONGEST_POSITION = 200
_AXIS_PREFIX = re.compile(r"(x|w|wl|wn|nm|nir|abs|spc|λ|lambda|wave[a-z]*)[ _.]?")
_AXIS_NAME = re.compile(
    r"wave_? ?(length|number|len)|wellen|longueur|lambda|λ|shift"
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
    """Split a label such as 1100, X1100, 1100 nm or NIR.900 nm into its parts."""
    if label.isascii() and label.isdigit() and len(label) <= _LONGEST_POSITION:
        return Position("", float(label), None)
    match = _POSITION.fullmatch(plain(label).lower()) if len(label) <= _LONGEST_POSITION else None
    if match is None:
        return None
    number = match["number"].replace(" ", "").replace("'", "")
    if number != match["number"] and match["prefix"] and not _AXIS_PREFIX.fullmatch(match["prefix"]):
        return None  # "Band 1 450" is not at 1450
    value = numbers.parse(number)
    if value is None:  # headers are text to most programs, so 908.100 may stand above decimal commas
        value = NumberFormat(".", grouped=True).parse(number)
    if value is None or not math.isfinite(value):
        return None
    return Position(match["prefix"] or "", value, match["unit"] and unit_in(match["unit"]))


def axis_families(labels: Sequence[str], numbers: NumberFormat) -> list[dict[int, float]]:
    """Return the sets of labels that make an axis, largest first. B2, B3, B4 or V1 to V700 are names, not positions."""
    by_prefix: dict[str, dict[int, Position]] = defaultdict(dict)
    for column, label in enumerate(labels):
        if position := position_of(label, numbers):
            by_prefix[position.prefix][column] = position
    certain, likely = [], []
    n_measurements = cache(lambda: sum(not names_bookkeeping(label) for label in labels))
    for prefix, members in by_prefix.items():
        family = {column: position.value for column, position in members.items()}
        if any(500 <= value < 1000 for value in family.values()):  # then 1.010 is a thousand and ten
            small = (column for column, value in family.items() if value < 10 and _THOUSAND.search(labels[column]))
            family |= {column: float(round(1000 * family[column])) for column in small}
        values = np.array(list(family.values()))
        if not prefix or any(position.unit for position in members.values()):
            certain.append(family)
        elif (values.max() >= 200 or (values % 1).any()) and not counts(values):
            if _AXIS_PREFIX.fullmatch(prefix):
                certain.append(family)
            elif len(family) >= 2 and 2 * len(family) >= n_measurements():
                likely.append(family)
    if len(likely) == 1:  # two, such as ndvi_2019... and evi_2019..., are series of named features
        certain += likely
    return sorted(certain, key=len, reverse=True)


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
