"""Name the bands of a scene, from their wavelengths, their descriptions or the names of their files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bandpick.data._columns import Columns, label_text
from bandpick.data.scenes._rasters import RasterBand

_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?(0[1-9]|[12]\d|3[01])(?:T?\d{6}Z?)?(?!\d)")
_DAY_FIRST = re.compile(r"(?<![\d.])(0[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])\.((?:19|20)\d\d)(?!\d)")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|april|june|july|august|september"
_MONTH += "|october|november|december"
_OTHER_TIME = re.compile(
    rf"(?i)(?<![a-z\d])(?:{_MONTH}|(?:t|doy|day|week|month)\d+|"
    r"(?:a|doy)?(?:19|20)\d\d(?:[0-3]\d\d|[-_]?(?:0[1-9]|1[0-2])))(?![a-z\d])"
)
_BAND = re.compile(r"(?i)b(?:and)?\d{1,3}a?")


class BandNames(NamedTuple):
    """The columns that the bands of a scene make."""

    columns: Columns
    aliases: list[set[str]]  # what else each band would be called among other files
    has_dates: bool


class _Parts(NamedTuple):
    inner: list[str]  # what tells the band from the others of its file
    words: list[str]  # of the file's name
    date: str | None


def name_bands(bands: Sequence[tuple[Path, RasterBand]]) -> BandNames:
    """Use an axis if every band has its own wavelength. Otherwise name each band, with its date if the dates differ.

    Several bands of a single file that says nothing about them stay unnamed, like the columns of a plain array.
    """
    paths = [path for path, _ in bands]
    parts = [_parts(path, band, paths.count(path) > 1 or band.number > 1) for path, band in bands]
    has_dates = len({part.date for part in parts} - {None}) > 1
    wavelengths, descriptions = [band.wavelength for _, band in bands], [band.description for _, band in bands]
    stems = _stems(parts, has_dates, [f"{path.parent.name}_{path.stem}" for path in paths])
    names = [_joined(stem, part.date if has_dates else None) for stem, part in zip(stems, parts, strict=True)]
    aliases = [
        {band.description or name} | _other_names(stem, part, path)
        for name, stem, part, (path, band) in zip(names, stems, parts, bands, strict=True)
    ]
    if not has_dates and _all_differ(wavelengths) and len({band.unit for _, band in bands}) == 1:
        columns = Columns(len(bands), np.array(wavelengths, dtype=float), bands[0][1].unit)
    elif len(set(paths)) > 1 or len(bands) == 1:
        positioned = Columns.of_labels(names)  # a camera may write one file per filter, such as leaf_450nm.tif
        columns = positioned if positioned.unit and not has_dates else Columns(len(bands), names=names)
    elif _all_differ(descriptions):
        described = Columns(len(bands), names=[str(text) for text in descriptions])
        columns = described if has_dates else Columns.of_labels(descriptions)
    else:
        return BandNames(
            Columns(len(bands)), [own | {number_name(b)} for own, (_, b) in zip(aliases, bands, strict=True)], False
        )
    return BandNames(columns, aliases, has_dates)


def number_name(band: RasterBand) -> str:
    """Return the name of a band that has only its number in the file."""
    return f"band{band.number}"


def _parts(path: Path, band: RasterBand, is_one_of_several: bool) -> _Parts:
    date, rest = _split_date(path.stem)
    inner = []
    if is_one_of_several:
        own_date, text = _split_date(band.description or "")
        date, inner = own_date or date, _words(text)
        if not band.description:
            inner = [f"{label_text(band.wavelength)}{band.unit or ''}" if band.wavelength else number_name(band)]
    words = [word for word in _words(rest) if not re.fullmatch(r"\d{8,}", word)]  # without the time of processing
    return _Parts(inner, words, date or _split_date(path.resolve().parent.name)[0])


def _stems(parts: list[_Parts], has_dates: bool, places: list[str]) -> list[str]:
    """Return the shortest way to name the bands that, with their dates, tells them all apart."""
    shared = set.intersection(*(set(part.words) for part in parts))
    own = [[word for word in part.words if word not in shared] for part in parts]
    if all(words and "".join(words).isdecimal() for words in own):  # bare numbers would read as wavelengths
        own = [[word for word in parts[0].words if word in shared][-1:] + words for words in own]
    codes = [part.inner or [word for word in part.words if _BAND.fullmatch(word)][-1:] for part in parts]
    plain = [part.inner + words or part.words[-1:] or ["band"] for part, words in zip(parts, own, strict=True)]
    ways = [
        [code or words for code, words in zip(codes, plain, strict=True)],
        plain,
        [[*part.inner, place] for part, place in zip(parts, places, strict=True)],
        [[*part.inner, str(number)] for number, part in enumerate(parts, 1)],
    ]
    stems = (["_".join(words) for words in way] for way in ways)
    dates = [part.date if has_dates else None for part in parts]
    return next(way for way in stems if _all_differ(list(zip(way, dates, strict=True))))


def _other_names(stem: str, part: _Parts, path: Path) -> set[str]:
    """Return the band's names among fewer or more files, which share more or fewer words with its own, or only its
    date.
    """
    stems = [stem] if part.inner else [stem, path.stem, *part.words[-1:]]
    return {_joined(text, date) for text in stems for date in (None, part.date)}


def _split_date(text: str) -> tuple[str | None, str]:
    """Return the first date, which in the name of a product is that of the acquisition,
    and the text without its dates.
    """
    text = _DAY_FIRST.sub(r"\3-\2-\1", text)
    if match := _DAY.search(text):
        return "-".join(match.groups()), _DAY.sub("_", text)
    if match := _OTHER_TIME.search(text):
        return match[0], _OTHER_TIME.sub("_", text)
    return None, text


def _words(text: str) -> list[str]:
    return re.findall(r"\d+\.\d+(?:nm|um|µm)|[^\W_]+", text)


def _joined(stem: str, date: str | None) -> str:
    return f"{stem}_{date}" if date else stem


def _all_differ(values: Sequence[object]) -> bool:
    return None not in values and len(set(values)) == len(values)
