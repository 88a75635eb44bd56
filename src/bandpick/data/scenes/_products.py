"""The products of satellites: how their files are named, what their bands measure, and their units and masks.

Nothing here needs the extra `raster`.
"""

import math
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SURFACE, TOP = "surface reflectance", "top-of-atmosphere reflectance"
_OFFSET_SINCE = date(2022, 1, 25).toordinal()  # Sentinel-2's processing baseline 04.00


class Calibration(NamedTuple):
    """A reflectance is the stored number times `scale`, plus `offset`."""

    scale: float
    offset: float = 0.0
    level: str | None = SURFACE
    is_stated: bool = True  # by the product, and not inferred from a file's date


def _sentinel_2(path: Path, code: str, time: float | None) -> Calibration:
    folders = path.resolve().parents[:5]  # up to the .SAFE folder
    if metadata := next((file for folder in folders for file in sorted(folder.glob("MTD_MSIL[12][AC].xml"))), None):
        text = metadata.read_text(errors="replace")
        divisor = re.search(r"<(?:L2A_)?(?:BOA_)?QUANTIFICATION_VALUE[^>]*>\s*([1-9][\d.]*)", text)
        offset = re.search(rf"""_ADD_OFFSET\s+band_id=["']{list(_MSI).index(code)}["'][^>]*>\s*(-?[\d.]+)""", text)
        if divisor is None:
            raise ValueError(f"{metadata} states no quantification value, so it is damaged. Download it again.")
        scale = 1 / float(divisor[1])
        return Calibration(scale, float(offset[1]) * scale if offset else 0, SURFACE if "2A" in metadata.name else TOP)
    if named := re.search(r"MSIL(1C|2A)_\w+?_N(\d{4})_", " ".join(part.name for part in (path, *folders))):
        return Calibration(1e-4, -0.1 * (int(named[2]) >= 400), SURFACE if named[1] == "2A" else TOP)
    return Calibration(1e-4, -0.1 * (time is not None and time >= _OFFSET_SINCE), None, is_stated=False)


def _landsat(path: Path, code: str, time: float | None) -> Calibration | None:
    """Level 2 has the same factors in all of Collection 2. Level 1 has its own in each scene's MTL file."""
    name = path.name.upper()
    if re.search(r"_L2S[PR]_", name):
        return Calibration(0.00341802, 149) if "_ST_B" in name else Calibration(2.75e-5, -0.2)
    if "_SR_BAND" in name:  # Collection 1
        return Calibration(1e-4)
    metadata = path.with_name(re.sub(r"(?i)_B\d+\.\w+$", "", path.name) + "_MTL.txt")
    text = metadata.read_text(errors="replace") if metadata.is_file() else ""
    keys = f"REFLECTANCE_MULT_BAND_{code}", f"REFLECTANCE_ADD_BAND_{code}", "SUN_ELEVATION"
    found = [float(match[1]) for key in keys if (match := re.search(rf"\b{key} = (-?[\d.]+(?:[Ee][-+]?\d+)?)", text))]
    if len(found) < len(keys) or (sine := math.sin(math.radians(found[2]))) <= 0:
        return None
    return Calibration(found[0] / sine, found[1] / sine, TOP)


def _ten_thousandths(path: Path, code: str, time: float | None) -> Calibration:
    return Calibration(1e-4)


class Product(NamedTuple):
    """One sensor's files, as its maker distributes them."""

    title: str
    pattern: str  # in the name of a file, or of its folder
    bands: dict[str, str]  # what each band measures, by its code without B and leading zeros
    fill: tuple[int, ...]  # the stored numbers that are no measurement
    calibration: Callable[[Path, str, float | None], Calibration | None]

    def fill_of(self, meaning: str | None) -> tuple[int, ...]:
        """Return the fill values of one band. MOD13 has one for its indices, and another for its reflectances."""
        return (-3000,) if meaning in ("ndvi", "evi") else self.fill

    def band_in(self, words: list[str]) -> tuple[str, str] | None:
        """Return the last of the words that names a band, with its code."""
        codes = ((word, re.sub(r"^B(?:AND)?0*(?=\d)", "", word.upper())) for word in words if not word.isdecimal())
        return next(((word, code) for word, code in reversed([*codes]) if code in self.bands), None)


def _table(text: str) -> dict[str, str]:
    return dict(entry.split("=") for entry in text.split())


# "nir" is the band near 860 nm, which HLS pairs between Landsat and Sentinel-2. The order is that of ESA's band_id.
_MSI = _table(
    "1=coastal 2=blue 3=green 4=red 5=rededge1 6=rededge2 7=rededge3 8=broadnir 8A=nir 9=vapour 10=cirrus 11=swir1 "
    "12=swir2"
)
_OLI = _table("1=coastal 2=blue 3=green 4=red 5=nir 6=swir1 7=swir2 8=pan 9=cirrus 10=thermal 11=thermal2")
_TM = _table("1=blue 2=green 3=red 4=nir 5=swir1 6=thermal 7=swir2 8=pan")
_HLS_OLI = {code: meaning for code, meaning in _OLI.items() if code not in ("10", "11")}  # those hold temperatures
_MOD09 = _table("1=red 2=nir 3=blue 4=green 5=swir0 6=swir1 7=swir2")
_MOD13 = _table("NDVI=ndvi EVI=evi RED=red NIR=nir BLUE=blue MIR=swir2")

PRODUCTS = (
    Product("HLS S30", r"^HLS\.S30\.|^HLSS30", _MSI, (-9999,), _ten_thousandths),
    Product("HLS L30", r"^HLS\.L30\.|^HLSL30", _HLS_OLI, (-9999,), _ten_thousandths),
    Product("Sentinel-2", r"T\d\d[A-Z]{3}_\d{8}T\d{6}|^S2[A-D]_MSIL", _MSI, (0, 65535), _sentinel_2),
    Product("Landsat 8-9", r"^L[CO](0[89]_|[89]\d{13})", _OLI, (0, -9999), _landsat),
    Product("Landsat 4-7", r"^L[ET](0[457]_|[457]\d{13})", _TM, (0, -9999), _landsat),
    Product("MODIS reflectances", r"^M[OY]D09", _MOD09, (-28672,), _ten_thousandths),
    Product("MODIS vegetation indices", r"^M[OY]D13", _MOD13, (-1000,), _ten_thousandths),
)


class CloudMask(NamedTuple):
    """A quality layer. It hides clouds, their shadows, snow, and pixels without a measurement."""

    title: str
    pattern: str
    hides: Callable[[Any], Any]  # of its whole numbers
    n_bands: int = 1  # how many of a file's bands count


# Of two masks of one image, the earlier here is used.
MASKS = (
    CloudMask("SCL", "SCL|scl", lambda classes: np.isin(classes, (0, 1, 3, 8, 9, 10, 11))),
    CloudMask("QA_PIXEL", "QA_PIXEL|qa_pixel", lambda bits: bits & 0b111111 != 0),
    CloudMask("pixel_qa", "pixel_qa", lambda bits: bits & 0b111001 != 0),  # Collection 1
    CloudMask("cfmask", r"cfmask(?!_conf)|(?<=[A-Z]{3}\d\d_)fmask", lambda classes: classes > 1),
    CloudMask("Fmask", "Fmask", lambda bits: bits & 0b11110 != 0),
    CloudMask("CLM", "CLM|(?i:cloud_?mask)", lambda flags: flags != 0),
    CloudMask("CMASK", "CMASK", lambda classes: classes != 127),
    CloudMask("udm2", "udm2|UDM2", lambda clear: clear != 1),
    CloudMask("pixel reliability", "(?i:reliability)|SummaryQA", lambda ranks: ~np.isin(ranks, (0, 1))),
    CloudMask("state", "state_(?:1km|250m|500m)", lambda bits: np.isin(bits & 0b11, (1, 2)) | (bits & 0b100 != 0)),
    CloudMask("QA60", "QA60", lambda bits: bits & 0b11 << 10 != 0),
    CloudMask("MSK_CLASSI", "MSK_CLASSI", lambda flags: flags != 0, n_bands=3),
)

# Previews, angles, the other quality layers, and the dark and white frames of a camera.
_NO_BAND = (
    "TCI|PVI|AOT|WVP|MSK|CLP|CLOUD|B?QA|QC|qa|qc|QL|[SV][AZ]A|ST_(?:ATRAN|CDIST|[DTU]RAD|EMIS|EMSD)|ATMOS_OPACITY|"
    "VCID_2|VI_Quality|DetailedQA|(?:zenith|azimuth)_angle|(?:Solar|Sensor)(?:Zenith|Azimuth)|[sv]zen|raz|"
    "day_of_(?:the_)?year|cfmask_conf|udm|DARKREF|WHITEREF|aot|wvp|dataMask|Scene_classification_map"
)


def product_of(path: Path) -> Product | None:
    """Return the product that the name of the file, or else of its folder, belongs to."""
    names = path.name, path.resolve().parent.name
    return next((product for name in names for product in PRODUCTS if re.search(product.pattern, name)), None)


def mask_named(name: str) -> CloudMask | None:
    return next((mask for mask in MASKS if _has_word(mask.pattern, name)), None)


def names_no_band(name: str) -> bool:
    return _has_word(_NO_BAND, name)


def _has_word(pattern: str, name: str) -> bool:
    return re.search(rf"(?<![A-Za-z])(?:{pattern})(?![A-Za-z])", name) is not None
