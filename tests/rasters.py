"""Small rasters and files of shapes for the tests."""

import warnings

import numpy as np
import pyogrio
import rasterio
import shapely
from rasterio import Affine

LEFT, TOP, UTM = 500_000, 6_000_000, "EPSG:32633"


def write_raster(path, values, size=10, left=LEFT, top=TOP, crs=UTM, describe=None, **profile):
    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    path.parent.mkdir(parents=True, exist_ok=True)
    shape = dict(zip(("count", "height", "width"), values.shape, strict=True))
    place = {"crs": crs, "transform": Affine(size, 0, left, 0, -size, top)} if size else {}
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path, "w", dtype=values.dtype, **shape, **place, **profile) as file,
    ):
        file.write(values)
        for name, value in (describe or {}).items():
            setattr(file, name, value)
    return path


def write_envi(path, values, interleave="bsq", **fields):
    """Written by hand from the format's description, as big-endian 16-bit integers."""
    order = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave]
    path.with_suffix(".img").write_bytes(values.transpose(order).astype(">i2").tobytes())
    fields = dict(zip(("bands", "lines", "samples"), values.shape, strict=True)) | fields
    fields |= {"data_type": 2, "byte_order": 1, "interleave": interleave}
    texts = {
        key: "{" + ",\n ".join(map(str, value)) + "}" if isinstance(value, list) else value
        for key, value in fields.items()
    }
    path.write_text("ENVI\n" + "".join(f"{key.replace('_', ' ')} = {text}\n" for key, text in texts.items()))
    return path


def box(top, bottom, left, right):
    """The polygon around these rows and columns of the 10 m grid."""
    return shapely.box(LEFT + 10 * left, TOP - 10 * bottom, LEFT + 10 * right, TOP - 10 * top)


def write_shapes(path, shapes, crs=UTM, layer=None, **fields):
    values = [np.array(field, dtype=object if isinstance(field[0], str) else None) for field in fields.values()]
    with warnings.catch_warnings(action="ignore"):
        kind = shapes[0].geom_type if path.suffix == ".shp" else "Unknown"
        pyogrio.raw.write(path, shapely.to_wkb(shapes), values, list(fields), crs=crs, layer=layer, geometry_type=kind)
    return path


def write_safe(folder, day, bands, classes, offset=-1000):
    """A product of Sentinel-2 at level 2A. B04 has a copy at 20 m with other values, and B8A comes only at 20 m."""
    safe = folder / f"S2A_MSIL2A_{day}T100559_N0{400 if offset else 301}_R022_T33UUU_{day}T121212.SAFE"
    images, exact = (
        safe / "GRANULE" / f"L2A_T33UUU_A034567_{day}T100600" / "IMG_DATA",
        {"reversible": True, "quality": 100},
    )
    layers = [("B04", 10, bands["B04"]), ("B04", 20, bands["B04"][::2, ::2] + 7), ("B8A", 20, bands["B8A"][::2, ::2])]
    for band, size, values in [*layers, ("SCL", 20, classes), ("AOT", 10, bands["B04"])]:
        write_raster(images / f"R{size}m" / f"T33UUU_{day}T100559_{band}_{size}m.jp2", values, size, **exact)
    offsets = "".join(f'<BOA_ADD_OFFSET band_id="{number}">{offset}</BOA_ADD_OFFSET>' for number in range(13) if offset)
    (safe / "MTD_MSIL2A.xml").write_text(
        '<n1:Level-2A_User_Product xmlns:n1="urn:esa"><QUANTIFICATION_VALUES_LIST>'
        '<BOA_QUANTIFICATION_VALUE unit="none">10000</BOA_QUANTIFICATION_VALUE>'
        '<AOT_QUANTIFICATION_VALUE unit="none">1000.0</AOT_QUANTIFICATION_VALUE></QUANTIFICATION_VALUES_LIST>'
        f"<BOA_ADD_OFFSET_VALUES_LIST>{offsets}</BOA_ADD_OFFSET_VALUES_LIST></n1:Level-2A_User_Product>"
    )
    (safe / "manifest.safe").write_text("")
    return safe
