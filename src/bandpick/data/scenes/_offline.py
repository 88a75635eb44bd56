"""Open local files so that they cannot make GDAL fetch anything.

GDAL picks a driver by a file's content, and many drivers follow addresses in it. So only drivers that read the file
itself are allowed, and the files that a VRT names are checked in the same way before it is opened.
"""

import json
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader

_DRIVERS = ["GTiff", "JP2OpenJPEG", "ENVI", "EHdr", "HFA", "PNG", "JPEG", "AAIGrid", "RRASTER", "SAGA"]
_ADDRESS = re.compile(r"://|/vsi|^\s*(//|\\\\)")
_NAMES_A_FILE = re.compile(r"(?i)(filename|dataset|dempath|overview_file)$")
_SHAPES = (b"SQLite format 3\0", b"\0\0\x27\x0a", b"fgb\x03")  # GeoPackage, Shapefile and FlatGeobuf
_SHAPEFILE_PARTS = {"", ".shp", ".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd", ".qpj"}


def open_raster(path: Path) -> DatasetReader:
    """Open a raster for reading, or raise a `ValueError` if it refers to anything but local rasters."""
    path = path.resolve()
    return _opened(path, _checked_drivers(path, set()))


def local_shapes(path: Path) -> str:
    """Return what to open a file of shapes as, or raise a `ValueError` if its format could refer to a server."""
    path = path.resolve()
    if path.is_dir():
        if path.suffix.lower() == ".gdb" or {file.suffix.lower() for file in path.iterdir()} <= _SHAPEFILE_PARTS:
            return str(path)
    elif (head := _head(path)).startswith(_SHAPES) or _is_zipped_shapefile(path):
        return str(path)
    elif head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and not _links_to_a_crs(path):
        return f"GeoJSON:{path}"
    raise ValueError(
        f"{path.name} cannot be read as labels. Give a raster, a table of points, or a GeoPackage, Shapefile, "
        "FlatGeobuf, file geodatabase or GeoJSON. Formats that can name a remote source are not opened."
    )


def _opened(path: Path, drivers: list[str]) -> DatasetReader:
    with rasterio.Env(), warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return DatasetReader(path.as_posix(), driver=drivers)


def _checked_drivers(path: Path, seen: set[Path]) -> list[str]:
    seen.add(path)
    is_virtual = b"<VRTDataset" in _head(path)
    sidecars = (path.with_name(path.name + end) for end in (".msk", ".MSK", ".ovr", ".OVR"))
    linked = [file for file in sidecars if file.is_file()] + (_sources(path, path) if is_virtual else [])
    if (notes := path.with_name(path.name + ".aux.xml")).is_file() and b"OVERVIEW_FILE" in notes.read_bytes().upper():
        linked += _sources(notes, path)
    for file in linked:
        if file not in seen and (drivers := _checked_drivers(file, seen)) is _DRIVERS:
            if re.match(rb"\s*<[\w?]{4,}", _head(file)):  # GDAL opens a linked file with any driver
                raise _refusal(path, file.name)
            _opened(file, drivers).close()
    return ["VRT"] if is_virtual else _DRIVERS


def _sources(document: Path, owner: Path) -> list[Path]:
    """Return the rasters that an XML file of GDAL's names. GDAL takes attributes for elements, in any letter case."""
    try:
        root = ElementTree.parse(document).getroot()
    except ElementTree.ParseError as error:
        raise ValueError(f"{document.name} cannot be read as a raster: {error}.") from error
    raw = {child for band in root.iter() if band.get("subClass") == "VRTRawRasterBand" for child in band}
    found = []
    for element in root.iter():
        attributes = {key.lower(): value for key, value in element.attrib.items()}
        is_remark = "key" in attributes and element.tag == "MDI"
        for name, text in [(attributes.get("key", element.tag), (element.text or "").strip()), *attributes.items()]:
            names_a_file = bool(text and _NAMES_A_FILE.search(name))
            if (names_a_file or not is_remark) and _ADDRESS.search(text):
                raise _refusal(owner, text)
            if names_a_file:
                is_relative = attributes.get("relativetovrt", "0") != "0"
                file = document.parent / text if is_relative else Path(text)
                if not file.is_file() or re.match(r"\w{2,}:|<", text):
                    raise _refusal(owner, text)
                found += [] if element in raw else [file.resolve()]
    return found


def _refusal(path: Path, source: str) -> ValueError:
    return ValueError(
        f"{path.name} refers to {source[:100]!r}, which is no raster file on this computer. Remote sources are never "
        "fetched: download it, and point the file at the copy."
    )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _is_zipped_shapefile(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith(("/", ".shp.xml"))]
    return len(files) > 2 and {Path(name).suffix.lower() for name in files} <= _SHAPEFILE_PARTS


def _links_to_a_crs(path: Path) -> bool:
    """The GeoJSON of 2008 lets any object give its CRS as an address."""
    kinds: list[str] = []

    def noted(pairs: list[tuple[str, Any]]) -> Any:
        kinds.extend(str(kind).lower() for key, kind in pairs if key.lower() == "crs")
        return next((value for key, value in pairs if key.lower() == "type"), None)  # an object becomes its type

    try:
        json.loads(path.read_bytes().decode("utf-8-sig", "replace"), object_pairs_hook=noted)
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read as labels: it is not valid JSON ({error}).") from error
    return any(kind.startswith(("link", "url")) for kind in kinds)
