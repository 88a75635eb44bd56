"""Which files make a scene. Nothing here needs the extra `raster`."""

import errno
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from bandpick.data._dates import YEAR_LAST
from bandpick.data._envi_header import EnviHeader
from bandpick.data._labels import natural_order
from bandpick.data._series import dated
from bandpick.data.scenes._arrays import ARRAY_SUFFIXES, holds_cube
from bandpick.data.scenes._products import mask_named, product_of

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Any  # or an object of xarray

CUBE_SUFFIXES = (".nc", ".nc4")
YEAR_FOLDER = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_RASTERS = (".tif", ".tiff", ".jp2", ".vrt")
_ENVI_DATA = ("", ".img", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".envi", ".hyspex")
_PACKED = (".zip", ".tar", ".gz", ".hdf")
_COMPANIONS = {".hdr", ".xml", ".ovr", ".tfw", ".prj", ".json", ".png", ".jpg", ".gpkg", ".geojson", ".md"}
_COMPANIONS |= {".shp", ".shx", ".dbf", ".cpg", *CUBE_SUFFIXES}
_PRODUCT_FOLDER = re.compile(r"GRANULE|IMG_DATA|QI_DATA|R\d0m|T?\d\d[A-Z]{3}|.*\.SAFE|L(1C|2A)_.*|\d\d|(19|20)\d\d")


def is_cube(source: Source) -> bool:
    """Return whether `source` is a `Dataset` or a `DataArray` of xarray."""
    return hasattr(source, "dims") and hasattr(source, "coords")


def is_scene(source: Source) -> bool:
    """Return whether `source` is a raster, a cube, or a list or folder of rasters, and not a table or spectra."""
    if not isinstance(source, str | os.PathLike):
        return is_cube(source) or (len(source) > 0 and all(is_scene(part) for part in source))
    path = Path(source).expanduser()
    if not path.is_dir():
        suffix = path.suffix.lower()
        is_packed = suffix in _PACKED and product_of(path) is not None
        return path.is_file() and (holds_cube(path) if suffix in ARRAY_SUFFIXES else is_packed or _holds_bands(path))
    files = _visible_files(path)
    rasters = [file for file in files if _holds_bands(file) and file.suffix.lower() != ".hdr"]
    # A folder of spectra may hold a photograph of each sample.
    n_others = len({file for file in files if file.suffix.lower() not in _COMPANIONS} - set(rasters))
    return any(map(product_of, rasters)) or (len(rasters) > 0 and (n_others < 2 or len(rasters) > 2 * n_others))


def is_raster(path: Path) -> bool:
    """Return whether the file is a GeoTIFF, JPEG 2000 or VRT, or either half of an ENVI image."""
    suffix = path.suffix.lower()
    if suffix == ".hdr" or suffix in _ENVI_DATA:
        header = envi_header(path)
        return bool(header) and not header.is_library
    return suffix in _RASTERS


def envi_header(path: Path) -> EnviHeader:
    """Return the file's ENVI header, which is empty if it has none."""
    if path.suffix.lower() in _RASTERS and any(path.with_suffix(end).is_file() for end in _ENVI_DATA):
        return EnviHeader()  # the header is that of the ENVI image that this file was made from
    beside = (path.with_name(stem + end) for stem in (path.name, path.stem) for end in (".hdr", ".HDR"))
    header = next((file for file in beside if file.is_file()), None)
    return EnviHeader() if header is None else EnviHeader.read(header)


def files_of(source: Source) -> list[tuple[Path, bool]]:
    """Return the data files of a scene in order, each with whether it was found in a folder and not named."""
    files = []
    for part in [source] if isinstance(source, str | os.PathLike) else source:
        if not (path := Path(part).expanduser()).is_dir():
            _refuse_packed([path])
            files.append((data_file(path), False))
            continue
        visible = _visible_files(path)
        found = [file for file in visible if file.suffix.lower() != ".hdr" and is_raster(file)]
        if not (found := found or [file for file in visible if file.suffix.lower() in CUBE_SUFFIXES]):
            _refuse_packed(visible)
            raise ValueError(f"The folder {path} holds no GeoTIFF, JPEG 2000, ENVI or NetCDF file.")
        files += [(file, True) for file in sorted(found, key=lambda file: natural_order(str(file.with_suffix(""))))]
    if not files:
        raise ValueError("The list of rasters is empty.")
    return files


def data_file(path: Path) -> Path:
    """Return the file itself, or for an ENVI header the file with its data, which is the one that GDAL opens."""
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if path.suffix.lower() != ".hdr":
        return path
    endings = (*_ENVI_DATA, *_RASTERS[:2])
    for ending in (*endings, *map(str.upper, endings)):
        if (data := path.with_name(path.stem + ending)).is_file():
            return data
    raise ValueError(f"{path.name} is only a header. Put its data file, such as {path.stem}.img, in the same folder.")


def _holds_bands(path: Path) -> bool:
    return path.suffix.lower() in CUBE_SUFFIXES or is_raster(path)


def _refuse_packed(files: list[Path]) -> None:
    for file in files:
        if file.suffix.lower() == ".hdf":
            raise ValueError(f"{file.name} is HDF4, which cannot be read. Order GeoTIFF files, as AppEEARS makes them.")
        if file.suffix.lower() in _PACKED:
            raise ValueError(f"{file.name} is an archive. Unpack it, and give the folder.")


def _is_dated(name: str) -> bool:
    return bool(dated(name) or YEAR_LAST.search(name))


def _visible_files(folder: Path, depth: int = 0) -> list[Path]:
    """Return the folder's files, and those in subfolders of dates and products; without rasters, in any subfolder."""
    entries = sorted(folder.glob("[!.]*"))
    files = [file for file in entries if file.is_file()]
    takes_any = depth == 0 and not any(map(is_raster, files))
    for inner in entries if depth < 8 else ():
        if inner.is_dir() and (takes_any or _PRODUCT_FOLDER.fullmatch(inner.name) or _is_dated(inner.name)):
            files += _visible_files(inner, depth + 1)
        elif inner.name.lower() in ("mask", "masks"):
            files += [file for file in sorted(inner.glob("[!.]*")) if mask_named(file.stem)]
    return files
