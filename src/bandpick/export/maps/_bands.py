"""Make what a model needs from the bands of a scene: in its units, and for its times of the season."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandpick.data import Offered, View, adjustment_to, season_view, unit_in
from bandpick.data.scenes import REFLECTANCE, STORED, UNITS, Scene, viewed
from bandpick.export._season import Adjustment
from bandpick.export.maps._record import SceneRecord

_PROBED, _SURVEYED = 5, 32  # pixels per side, to tell the units and to see which times are clear
_FAR_BETTER = 2  # times nearer to the calibration
_UNIT_WORDS = dict(zip(UNITS, ("reflectances", "10,000 times their reflectance", "they are stored"), strict=True))


class Inputs(NamedTuple):
    """How a scene gives a model's inputs."""

    view: View
    are_readings: bool  # of the model's filters
    notes: list[str]
    adjustment: Adjustment | None = None

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return them for the bands that the view reads. Both run along the first axis."""
        values = self.view.apply(values)
        return values if self.adjustment is None else self.adjustment.apply(values)


def inputs_for(model: Any, record: SceneRecord, scene: Scene, axis: Any, adjust: bool) -> Inputs:
    """Match the bands, and set the units in which the scene is read."""
    if axis is not None and len(axis) != scene.columns.count:
        raise ValueError(f"`axis` has {len(axis)} entries, but the scene has {scene.columns.count} bands.")
    if record.level and scene.level and record.level != scene.level:
        raise ValueError(f"The model takes {record.level}, but the scene holds {scene.level}. Get the other product.")
    names = [_names(layer, record) for layer in scene.layers]
    labels, years = _labels(model, scene, names) if axis is None else axis, None
    try:
        if record.period and axis is None:
            raise ValueError("It takes composites of dated rasters.")
        places, are_readings = model._matcher.locate(labels, scene.columns.count)
        view = View.of_bands(places)
    except ValueError as error:
        offered = [
            Offered({name.casefold() for name in own}, layer.time or np.nan)
            for own, layer in zip(names, scene.layers, strict=True)
        ]
        try:
            view, years = season_view(model._columns.names or [], model._program.channels, offered, record.period)
        except LookupError as lack:
            cause = f"It has no single series of the band {lack}." if lack.args else error
            raise ValueError(f"The scene's bands do not fit the model. {cause}") from None
        are_readings = False
    if labels is None and model._columns.are_labelled:
        warnings.warn(
            f"The scene's {scene.columns.count} bands have no wavelengths or names, so they were taken to be the "
            "model's, in its order. Check that they are.",
            stacklevel=4,
        )
    is_its_own = years is None or (years == 0 and record.period and all(one.sources for one in view.columns))
    if not is_its_own:
        sample = scene.values_at(view.inputs, *scene.grid.lattice(_SURVEYED))
        view.require_served(sample.T, model.channels)
    notes = [decision.text for decision in scene.decisions if decision.option == "masks"]
    notes += _set_units(model, record, scene, view, are_readings)
    if is_its_own:
        return Inputs(view, are_readings, notes)
    adjustment, note = _adjustment(model, record, scene, view) if adjust else (None, "")
    moved = "The scene has other dates than the model, so its clear images were interpolated to the model's times of "
    notes.append(f"{moved}the season.{note} The validated error may not hold for it.")
    return Inputs(view, are_readings, notes, adjustment)


def _names(layer: Any, record: SceneRecord) -> set[str]:
    """Return what the model may call a band. Where both know what it measures, that counts, and not its number."""
    if layer.meaning is None:
        return layer.other_names
    same = {name for name, meaning in record.bands.items() if meaning == layer.meaning}
    return same | {layer.meaning} | (layer.other_names - set(record.bands))


def _labels(model: Any, scene: Scene, names: list[set[str]]) -> Any:
    """Return the scene's labels in the model's terms."""
    columns = scene.columns
    if not model._columns.are_named:
        if columns.axis is not None and columns.unit == "nm":
            return columns.axis * (1e-3 if unit_in(model.unit or "") == "µm" else 1)
        return columns.labels if columns.are_labelled else None
    # A band's name depends on the other files: one date alone is `B04`, and among others `B04_2017-02-16`.
    wanted, labels = set(model._columns.names), []
    for own, layer, label in zip(names, scene.layers, scene.columns_of(np.arange(len(names))).labels, strict=True):
        known = (own | {f"{name}_{layer.date}" for name in own}) & wanted
        labels.append(max(sorted(known), key=len, default=label if layer.band in own else f"{label} ({layer.meaning})"))
    return labels if columns.are_labelled or wanted & set(labels) else None


def _set_units(model: Any, record: SceneRecord, scene: Scene, view: View, are_readings: bool) -> list[str]:
    """Unless both state reflectances, the model's own units are those that bring some pixels near its calibration."""
    if (natural := scene.units) is None or record.units == natural == REFLECTANCE:
        return []
    distances, expected = {}, record.units or STORED
    for units in UNITS if model.has_range else ():
        scene.units = units
        pixels = viewed(scene, view, *scene.grid.lattice(_PROBED))
        check = model._program.run(pixels, are_inputs=are_readings, check=True).check
        ratios = (check.distances / check.known.limits).max(axis=1)[~check.blank]
        distances[units] = np.median(ratios) / (_FAR_BETTER if units == expected else 1) if len(ratios) else 0
    scene.units = min(distances, key=lambda units: (distances[units], units != expected), default=expected)
    return [] if scene.units == natural else [f"The bands were read as {_UNIT_WORDS[scene.units]}, as the model needs."]


def _adjustment(model: Any, record: SceneRecord, scene: Scene, view: View) -> tuple[Adjustment | None, str]:
    if record.area is None or record.season is None:
        return None, ""
    if (lattice := record.area.lattice(scene.grid)) is None:
        return None, " It does not cover the area of the study, so it could not be adjusted to the study's season."
    if adjustment_to(record.season, sample := viewed(scene, view, *lattice)) is None:
        return None, ""
    adjustment = Adjustment.of(model._program, record.season, sample, record.damping)
    return adjustment, " Each was adjusted to the mean and spread that the area had then."
