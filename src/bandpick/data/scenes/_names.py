"""Name the bands of a scene, from their wavelengths, their descriptions or the names of their files.

Bands that get one name are the pieces of one layer: neighbouring tiles, or copies of a product's band.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandpick.data._columns import Columns, label_text
from bandpick.data._series import dated
from bandpick.data.scenes._grid import Places
from bandpick.data.scenes._products import Calibration, CloudMask, product_of
from bandpick.data.scenes._rasters import RasterBand, SceneFile

_BAND = re.compile(r"(?i)b(?:and)?\d{1,3}a?")
_SAYS_NOTHING = re.compile(r"\d{8,}|S2[A-D]")  # the time of processing, and which of the twin satellites it was
_NUDGE = 1e-3  # parts the second of two equal wavelengths from the first


@dataclass(eq=False)
class Piece:
    """One band of one file, with what its names say."""

    file: SceneFile
    band: RasterBand
    spellings: InitVar[dict[str, str]]  # of `dated_names`, with the year first
    calibration: Calibration | None = None
    masks: list[tuple[CloudMask, "Piece"]] = field(default_factory=list)

    def __post_init__(self, spellings: dict[str, str]) -> None:
        path, band = self.file.path, self.band
        stem, folder = (spellings[name] for name in dated_names(path))
        self.date, self.time, rest = split_date(stem)
        self.words, self.inner = [word for word in _words(rest) if not _SAYS_NOTHING.fullmatch(word)], []
        if len(self.file.bands) > 1 or band.number > 1 or self.file.names_its_bands:
            own_date, own_time, text = split_date(band.description or "")
            self.date, self.time = (own_date, own_time) if own_date else (self.date, self.time)
            self.inner = _words(text)
            if not band.description:
                self.inner = [
                    f"{label_text(band.wavelength)}{band.unit or ''}" if band.wavelength else number_name(band)
                ]
        if self.date is None:
            self.date, self.time, _ = split_date(folder)
        self.product = product_of(path)
        is_numbered = self.inner == [number_name(band)]  # the place in a stack is not the product's band number
        found = None if is_numbered or not self.product else self.product.band_in(self.inner or self.words)
        self.label: str | None = found[0] if found else None
        self.code: str | None = found[1] if found else None
        self.meaning = self.product.bands[self.code] if self.product and self.code else None

    @property
    def rank(self) -> int:
        """Its place among the bands of its product."""
        return list(self.product.bands).index(self.code) if self.product and self.code else 0


class Layer(NamedTuple):
    """One band on one date. Where pieces overlap, the first that has a value gives it."""

    pieces: list[Piece]
    band: str
    other_names: set[str]  # what else the band would be called, among fewer or more files

    @property
    def date(self) -> str | None:
        return self.pieces[0].date

    @property
    def time(self) -> Any:
        """Its day as `date.toordinal` counts it, or None."""
        return self.pieces[0].time

    @property
    def meaning(self) -> str | None:
        return self.pieces[0].meaning


def layers_of(pieces: Sequence[Piece], places: Places) -> list[Layer]:
    """Join the pieces by the shortest names that keep different measurements apart."""
    for way in _ways(pieces, places):
        members: dict[tuple[str, str | None], list[Piece]] = defaultdict(list)
        for piece, words in zip(pieces, way, strict=True):
            members["_".join(words), piece.date].append(piece)
        if all(_may_join(*pair, places) for group in members.values() for pair in combinations(group, 2)):
            break
    layers = [Layer(_finest(group, places), band, _other_names(band, group[0])) for (band, _), group in members.items()]
    if all(layer.meaning for layer in layers):  # folders sort by satellite and resolution
        layers.sort(key=lambda layer: (layer.time or 0, layer.pieces[0].rank))
    return layers


def columns_of(layers: Sequence[Layer]) -> Columns:
    """Use an axis if the bands have their own wavelengths. Otherwise name each, with its date if the dates differ.

    Several bands of a single file that says nothing about them stay unnamed, like the columns of a plain array.
    """
    has_dates, bands = len({layer.date for layer in layers} - {None}) > 1, [layer.pieces[0].band for layer in layers]
    names = [joined(layer.band, layer.date if has_dates else None) for layer in layers]
    wavelengths, descriptions = [band.wavelength for band in bands], [band.description for band in bands]
    n_files = len({layer.pieces[0].file for layer in layers})
    if not has_dates and None not in wavelengths and len({band.unit for band in bands}) == 1:
        repeats = np.array([wavelengths[:place].count(one) for place, one in enumerate(wavelengths)])
        if not repeats.any() or (n_files == 1 and 2 * np.count_nonzero(repeats) < len(bands)):
            return Columns(len(bands), np.array(wavelengths, dtype=float) + _NUDGE * repeats, bands[0].unit)
    if n_files > 1 or len(bands) == 1:
        positioned = Columns.of_labels(names)  # a camera may write one file per filter, such as leaf_450nm.tif
        return positioned if positioned.unit and not has_dates else Columns(len(bands), names=names)
    if None not in descriptions and len(set(descriptions)) == len(bands):
        described = Columns(len(bands), names=[str(text) for text in descriptions])
        return described if has_dates else Columns.of_labels(descriptions)
    return Columns(len(bands))


def dated_names(path: Path) -> tuple[str, str]:
    """Return the names that may give a file its date: its own, and then that of its folder or its granule."""
    folder = path.resolve().parent
    return path.stem, (folder.parent if folder.name == "QI_DATA" else folder).name


def number_name(band: RasterBand) -> str:
    """Return the name of a band that has only its number in the file."""
    return f"band{band.number}"


def joined(band: str, when: str | None) -> str:
    return f"{band}_{when}" if when else band


def split_date(text: str) -> tuple[str | None, float | None, str]:
    """Return the first date, which in a product's name is that of the acquisition, its day, and the other text."""
    if (found := dated(text)) is None:
        return None, None, text
    if not found.is_day:
        return found.when, None, found.band
    is_short = sum(map(str.isdigit, found.when)) == 7  # MODIS's A2020017 stays as its users know it
    return found.when if is_short else found.text, int(found.time), found.band


def _ways(pieces: Sequence[Piece], places: Places) -> Iterator[list[list[str]]]:
    """Yield the words of each piece's name, in ever longer ways."""
    pairs = {(piece.label, piece.meaning) for piece in pieces if piece.meaning}
    codes_agree = len(pairs) == len(dict(pairs)) == len({meaning for _, meaning in pairs})
    plain = _telling_words(pieces, lambda piece, word: True)
    short = _telling_words(pieces, _names_the_band(pieces, places))
    coded = []
    for piece, words in zip(pieces, short, strict=True):
        code = piece.inner or [word for word in piece.words if _BAND.fullmatch(word)][-1:]
        if piece.label and piece.meaning:
            code = [piece.meaning] if not codes_agree else piece.inner or [piece.label]
        coded.append(code or words)
    yield from (coded, short, plain)
    yield [[*piece.inner, f"{piece.file.path.parent.name}_{piece.file.path.stem}"] for piece in pieces]
    yield [[*piece.inner, str(number)] for number, piece in enumerate(pieces, 1)]


def _names_the_band(pieces: Sequence[Piece], places: Places) -> Callable[[Piece, str], bool]:
    """Return a test that fails for the words that name a tile, or a single acquisition."""
    at_place, dates = defaultdict(set), defaultdict(set)
    for piece in pieces:
        at_place[places.of(piece.file.grid)].update(piece.words)
        for word in piece.words:
            dates[word].add(piece.date)
    elsewhere = {own: [words for place, words in at_place.items() if places.differ(own, place)] for own in at_place}
    is_series = len({piece.date for piece in pieces}) > 2

    def test(piece: Piece, word: str) -> bool:
        if is_series and piece.date and len(dates[word]) == 1 and not word.isalpha():
            return False
        others = elsewhere[places.of(piece.file.grid)]
        is_bare = len(piece.words) == 1 and word.isalpha() and not piece.inner and not piece.date  # dem.tif
        return is_bare or not others or any(word in words for words in others)

    return test


def _telling_words(pieces: Sequence[Piece], counts: Callable[[Piece, str], bool]) -> list[list[str]]:
    """Leave out the words that all dated files share, or all undated ones with them."""
    kept = [[word for word in piece.words if counts(piece, word)] for piece in pieces]
    of_all = set.intersection(*map(set, kept))
    of_dated = set.intersection(*[set(words) for p, words in zip(pieces, kept, strict=True) if p.date] or [of_all])
    own = [
        [w for w in words if w not in (of_dated if p.date else of_all)] for p, words in zip(pieces, kept, strict=True)
    ]
    if all(words and "".join(words).isdecimal() for words in own):  # bare numbers would read as wavelengths
        own = [[word for word in kept[0] if word in of_all][-1:] + words for words in own]
    return [p.inner + words or every[-1:] or ["band"] for p, words, every in zip(pieces, own, kept, strict=True)]


def _may_join(one: Piece, other: Piece, places: Places) -> bool:
    if one.file is other.file:  # a cube may hold two tiles of one day as two times
        return one.file.names_its_bands
    return bool(one.meaning and other.meaning) or places.differ(places.of(one.file.grid), places.of(other.file.grid))


def _finest(pieces: list[Piece], places: Places) -> list[Piece]:
    """Drop the coarser copies that Sentinel-2 has of a band."""
    area = {piece: places.pixel_area(piece.file.grid) for piece in pieces}

    def replaces(one: Piece, other: Piece) -> bool:
        return 2 * area[one] < area[other] and not places.differ(places.of(one.file.grid), places.of(other.file.grid))

    return [piece for piece in pieces if not any(replaces(finer, piece) for finer in pieces)]


def _other_names(band: str, piece: Piece) -> set[str]:
    if piece.inner:
        return {band, piece.band.description or number_name(piece.band)}
    return {band, piece.file.path.stem, "_".join(piece.words), *piece.words[-1:], piece.label or band}


def _words(text: str) -> list[str]:
    return re.findall(r"\d+\.\d+(?:nm|um|µm)|[^\W_]+", text)
