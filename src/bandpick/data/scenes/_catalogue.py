"""Open the files of a scene, and sort their bands into measurements, cloud masks and what is neither."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from bandpick.data._dates import with_year_first
from bandpick.data._messages import Decision, listed
from bandpick.data.scenes._arrays import ARRAY_SUFFIXES
from bandpick.data.scenes._cubes import open_cube
from bandpick.data.scenes._files import CUBE_SUFFIXES, Source, files_of, is_cube
from bandpick.data.scenes._grid import Places
from bandpick.data.scenes._names import Piece, dated_names
from bandpick.data.scenes._products import MASKS, CloudMask, mask_named, names_no_band
from bandpick.data.scenes._rasters import MAP_TAG, ArrayFile, Handles, RasterFile, SceneFile

Masks = list[tuple[CloudMask, Piece]]

_DARKEST_WITH_OFFSET = 900  # Sentinel-2 stores a reflectance of 0 as 1000
_MOST_PROBED = 12


def catalogue(
    source: Source, variable: str | None, date_order: str | None, without: Sequence[Path], stack: ExitStack
) -> tuple[list[Piece], Masks, list[Decision]]:
    """Return the bands and the masks. Of a folder, the files in `without` and our own maps are left out."""
    skipped: list[str] = []
    files = (
        open_cube(source, variable, stack) if is_cube(source) else _opened(source, variable, without, stack, skipped)
    )
    spellings = with_year_first({name for file in files for name in dated_names(file.path)}, date_order)
    bands, masks = [], []
    for file in files:
        of_file = mask_named(file.path.stem) if len(files) > 1 and not file.names_its_bands else None
        for band in file.bands[: of_file.n_bands if of_file else None]:
            text = band.description or "" if len(file.bands) > 1 or file.names_its_bands else ""
            if mask := of_file or mask_named(text):
                masks.append((mask, Piece(file, band, spellings)))
            elif names_no_band(text):
                skipped.append(text)
            else:
                bands.append(Piece(file, band, spellings))
    if not bands:
        raise ValueError(f"{source} holds only labels, maps or quality layers. Give the rasters of the bands.")
    text = f"These maps, previews or quality layers were not read as bands: {listed([*dict.fromkeys(skipped)], 4)}."
    return bands, masks, [Decision(None, text)] * bool(skipped)


def attach_masks(bands: list[Piece], masks: Masks, places: Places) -> list[Decision]:
    """Give each band the mask of its date that covers it. Of several, that with the most similar path wins."""
    by_date = defaultdict(list)
    for kind, mask in masks:
        by_date[mask.date].append((kind, mask))
    for piece in bands:
        own, fitting = places.of(piece.file.grid), by_date[piece.date]
        fitting = [pair for pair in fitting if not places.differ(own, places.of(pair[1].file.grid))]
        if fitting:
            kind, best = min(fitting, key=lambda pair: _distance(piece, pair[0], pair[1], places))
            piece.masks = [pair for pair in fitting if pair[0] is kind and pair[1].file is best.file]
    if not masks:
        text = "No cloud mask was applied, so clouds count as measurements unless the files leave them out."
        return [Decision("masks", text)] * (len({piece.date for piece in bands} - {None}) > 1)
    used, bare = {kind.title for one in bands for kind, _ in one.masks}, {one.date for one in bands if not one.masks}
    text = f"Clouds, shadows and snow were masked by {', '.join(sorted(used))}."
    if not used:
        text = f"The mask {masks[0][1].file.path.name} has the date and place of no band, and was not applied."
    elif bare - {None}:
        text += f" These dates have no mask: {listed(sorted(map(str, bare - {None})), 6)}."
    return [Decision("masks", text)]


def calibrate(bands: list[Piece]) -> list[Decision]:
    """Find how the whole numbers of each product's band become reflectances."""
    for piece in bands:
        is_raw = piece.file.holds_integers and piece.band.offset == 0 and piece.band.scale in (1, 1e4)  # MOD13 divides
        if piece.product and piece.code and is_raw:
            piece.calibration = piece.product.calibration(piece.file.path, piece.code, piece.time)
    if len(levels := {piece.calibration.level for piece in bands if piece.calibration} - {None}) > 1:
        raise ValueError(f"The scene mixes {' and '.join(sorted(map(str, levels)))}. Keep the products of one level.")
    guessed = [one for one in bands if one.calibration and one.calibration.offset and not one.calibration.is_stated]
    if not guessed:
        return []
    darkest_first = sorted(guessed, key=lambda piece: piece.meaning not in ("blue", "red"))
    if is_removed := any(map(_has_dark_pixels, darkest_first[:_MOST_PROBED])):
        for piece in guessed:
            piece.calibration = piece.calibration and piece.calibration._replace(offset=0)
    done = "Their dark pixels show that it was removed before" if is_removed else "It was subtracted"
    text = f"{len(guessed)} bands of Sentinel-2 come without their metadata, and are from 25 January 2022 or later, "
    return [Decision(None, text + f"when the products got an offset of 1000. {done}.")]


def open_file(
    path: Path, stack: ExitStack, handles: Handles, n_dimensions: int, variable: str | None
) -> list[SceneFile]:
    """Open a raster, an array or the variables of a cube, until `stack` closes."""
    if path.suffix.lower() in CUBE_SUFFIXES:
        return open_cube(path, variable, stack)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return [ArrayFile(path, stack, n_dimensions, variable)]
    return [RasterFile(path, handles)]


def _opened(
    source: Source, variable: str | None, without: Sequence[Path], stack: ExitStack, skipped: list[str]
) -> list[SceneFile]:
    files, seen, handles = [], set(), Handles(stack)
    for path, was_found in files_of(source):
        if path.resolve() in seen:
            raise ValueError(f"{path.name} is in the list of rasters twice. Name each file once.")
        seen.add(path.resolve())
        if was_found and any(path.samefile(other) for other in without):
            continue
        is_no_band = was_found and names_no_band(path.stem) and not mask_named(path.stem)
        opened = [] if is_no_band else open_file(path, stack, handles, 3, variable)
        if not opened or (was_found and MAP_TAG in opened[0].tags):
            skipped.append(path.name)
        else:
            files += opened
    return files


def _distance(piece: Piece, kind: CloudMask, mask: Piece, places: Places) -> tuple[float, ...]:
    own, other = piece.file.path, mask.file.path
    is_of_another_product = mask.product is not None and mask.product is not piece.product
    product_folder = os.path.commonprefix([str(own).partition("IMG_DATA")[0], str(other)])  # noqa: RUF071
    # B04_early and CLM_early have no date, and share only their ending.
    ending = os.path.commonprefix([own.stem[::-1], other.stem[::-1]])  # noqa: RUF071
    area = places.pixel_area(mask.file.grid)
    return is_of_another_product, MASKS.index(kind), -len(product_folder), area, -len(ending)


def _has_dark_pixels(piece: Piece) -> bool:
    values = piece.file.read([piece.band.number], piece.file.grid.middle(512))
    return bool(np.mean((values > 0) & (values < _DARKEST_WITH_OFFSET)) > 0.01)
