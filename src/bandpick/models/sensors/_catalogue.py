"""The centres and widths of the bands of off-the-shelf sensors, in nm, and where each figure comes from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd


class _Sensor(NamedTuple):
    bands: str
    centres: Sequence[float]
    widths: Sequence[float]
    source: str
    other_names: Sequence[str] = ()
    kinds: Mapping[str, str] = {}  # of the bands that do not see the ground, or are no spectral bands


USUAL = "usual"
_MSI_KINDS = {"B9": "water vapour", "B10": "cirrus"}
_MSI_BANDS = "B1 B2 B3 B4 B5 B6 B7 B8 B8A B9 B10 B11 B12"
_MSI_SOURCE = "Awesome Spectral Indices, output/bands.json; B10 is nominal, from the manual of GDAL's SENTINEL2 driver"
_SENSORS = {
    "Sentinel-2A MSI": _Sensor(
        _MSI_BANDS,
        (442.7, 492.4, 559.8, 664.6, 704.1, 740.5, 782.8, 832.8, 864.7, 945.1, 1375, 1613.7, 2202.4),
        (21, 66, 36, 31, 15, 15, 20, 106, 21, 20, 30, 91, 175),
        _MSI_SOURCE,
        ("Sentinel-2", "Sentinel-2 MSI", "Sentinel-2A", "S2", "S2A", "MSI"),
        _MSI_KINDS,
    ),
    "Sentinel-2B MSI": _Sensor(
        _MSI_BANDS,
        (442.3, 492.1, 559.0, 665.0, 703.8, 739.1, 779.7, 833.0, 864.0, 943.2, 1375, 1610.4, 2185.7),
        (21, 66, 36, 31, 15, 15, 20, 106, 21, 21, 30, 94, 185),
        _MSI_SOURCE,
        ("Sentinel-2B", "S2B"),
        _MSI_KINDS,
    ),
    "Sentinel-2C MSI": _Sensor(
        _MSI_BANDS,
        (444.2, 489.0, 560.6, 666.5, 707.1, 741.1, 784.7, 834.6, 865.6, 945.1, 1375, 1612.0, 2191.3),
        (21, 66, 36, 31, 15, 15, 20, 106, 21, 20, 30, 91, 175),
        "The centres of ESA's response functions, as public programs quote them; B9, B10 and all widths are those of "
        "Sentinel-2A",
        ("Sentinel-2C", "S2C"),
        _MSI_KINDS,
    ),
    "Landsat 8/9 OLI": _Sensor(
        "B1 B2 B3 B4 B5 B6 B7 B8 B9",
        (443, 482, 561.5, 654.5, 865, 1608.5, 2200.5, 589.5, 1373.5),
        (16, 60, 57, 37, 28, 85, 187, 173, 21),
        "The band edges of Landsat 8 in the USGS page 'What are the best spectral bands to use for my study?', as "
        "quoted in github.com/aimanyongki/mmistakes",
        ("Landsat 8", "Landsat 9", "Landsat 8/9", "Landsat 8 OLI", "Landsat 9 OLI", "OLI", "OLI-2"),
        {"B8": "panchromatic", "B9": "cirrus"},
    ),
    "MicaSense RedEdge": _Sensor(
        "blue green red red_edge nir",
        (475, 560, 668, 717, 840),
        (20, 20, 10, 10, 40),
        "The RedEdge-M, as listed in github.com/binello7/swisssmartfarming, doc/hardware.md",
        ("RedEdge", "RedEdge-M", "MicaSense RedEdge-M"),
    ),
    "MicaSense RedEdge-P": _Sensor(
        "blue green red red_edge nir pan",
        (475, 560, 668, 717, 842, 634.5),
        (32, 27, 16, 12, 57, 463),
        "MicaSense's integration guide of December 2021, from a secondary source",
        ("RedEdge-P",),
        {"pan": "panchromatic"},
    ),
    "AS7265x": _Sensor(
        "A B C D E F G H R I S J T U V W K L",
        (410, 435, 460, 485, 510, 535, 560, 585, 610, 645, 680, 705, 730, 760, 810, 860, 900, 940),
        (20,) * 18,
        "The width is from the ams data sheet, v1-04; letters and centres are from SparkFun's AS7265x Arduino library",
        ("ams AS7265x", "AS7265"),
    ),
    "AS7341": _Sensor(
        "F1 F2 F3 F4 F5 F6 F7 F8",
        (415, 445, 480, 515, 555, 590, 630, 680),
        (26, 30, 36, 39, 39, 40, 50, 52),
        "The ams data sheet DS000504, v3-00, as several public programs for this sensor quote it",
        ("ams AS7341",),
    ),
}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


_NAMES = {_letters(spelling): name for name, sensor in _SENSORS.items() for spelling in (name, *sensor.other_names)}


class _Catalogue(Mapping[str, pd.DataFrame]):
    """The sensors that `recommend(sensor=...)` knows by name, as a read-only mapping.

    Each value is a new frame with one row per band, and the columns `band`, `centre` and `fwhm` (both in nm), `kind`
    and `source`. A study leaves out the bands whose kind is not "usual", unless the name ends in ":all".
    Letter case and punctuation in a name do not matter, and short names such as "sentinel2" work too.

    Examples
    --------
    >>> SENSORS["rededge"]["centre"].tolist()
    [475.0, 560.0, 668.0, 717.0, 840.0]
    """

    def __getitem__(self, name: str) -> pd.DataFrame:
        if _letters(str(name)) not in _NAMES:
            raise KeyError(name)
        own_name = _NAMES[_letters(name)]
        bands, centres, widths, source, _, kinds = _SENSORS[own_name]
        table = pd.DataFrame({"band": bands.split(), "centre": centres, "fwhm": widths})
        table = table.assign(kind=[kinds.get(band, USUAL) for band in table["band"]], source=source)
        table = table.astype({"centre": float, "fwhm": float})
        table.attrs = {"name": own_name, "unit": "nm"}
        return table

    def __iter__(self) -> Iterator[str]:
        return iter(_SENSORS)

    def __len__(self) -> int:
        return len(_SENSORS)

    def __repr__(self) -> str:
        return f"Sensors({', '.join(map(repr, self))})"


SENSORS: Mapping[str, pd.DataFrame] = _Catalogue()
"""The sensors that `recommend` knows by name: for each, a frame of `band`, `centre`, `fwhm`, `kind` and `source`."""
