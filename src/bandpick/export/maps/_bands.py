"""Find the bands that a model needs among those of a scene."""

import warnings
from typing import Any

import numpy as np

from bandpick._arrays import Indices
from bandpick.data.scenes import Scene

_PER_NANOMETRE = {"µm": 1e-3, "μm": 1e-3, "um": 1e-3}  # scenes give their wavelengths in nanometres


def needed_bands(model: Any, scene: Scene, axis: Any) -> tuple[Indices, bool]:
    """Return the bands to read, in the model's order, and whether they are the readings of the model's filters."""
    count = scene.columns.count
    if axis is not None and len(axis) != count:
        raise ValueError(f"`axis` has {len(axis)} entries, but the scene has {count} bands.")
    labels = _labels(model, scene) if axis is None else axis
    try:
        located = model._matcher.locate(labels, count)
    except ValueError as error:
        raise ValueError(f"The scene's bands do not fit the model. {error}") from None
    if labels is None and model._columns.are_labelled:
        warnings.warn(
            f"The scene's {count} bands have no wavelengths or names, so they were taken to be the model's, in its "
            "order. Check that they are.",
            stacklevel=4,
        )
    return located


def _labels(model: Any, scene: Scene) -> Any:
    """Return the scene's labels in the model's terms."""
    columns = scene.columns
    if model._columns.are_named:
        # A band's name depends on the other files: one date alone is `B04`, and among others `B04_2017-02-16`.
        wanted = set(model._columns.names)
        aliases = [
            {*layer.other_names, *(f"{name}_{layer.date}" for name in layer.other_names)} for layer in scene.layers
        ]
        known = [max(sorted(names & wanted), key=len, default=None) for names in aliases]
        if not columns.are_labelled and not any(known):
            return None
        return [alias or own for alias, own in zip(known, scene.columns_of(np.arange(len(known))).labels, strict=True)]
    if columns.axis is not None and columns.unit == "nm":
        return columns.axis * _PER_NANOMETRE.get(model.unit, 1)
    return columns.labels if columns.are_labelled else None
