"""What a file gave, before it is known to make a `Dataset`."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import as_texts
from bandpick.data._dataset import Dataset
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST
from bandpick.data._messages import Decision, listed
from bandpick.data._same_sample import same_sample
from bandpick.data._series import gaps_by_date

_CONTENT = ("name", "X", "axis", "unit", "feature_names", "y", "classes", "target_names", "fields", "notes", "legend")


@dataclass
class Reading:
    """The content of a `Dataset`, in which any feature may be missing, and an account of how it was read."""

    name: str
    X: Floats
    axis: Floats | None
    unit: str | None
    feature_names: list[str] | None
    y: Any
    classes: bool
    target_names: list[str] | None
    fields: pd.DataFrame
    notes: list[str]  # for the verdict and the report
    source: str  # for messages
    labels: list[str]  # of the features, as the file writes them
    decisions: list[Decision]
    describe_gap: Callable[[int, int], str]  # given its row and feature
    other_columns: Callable[[], Iterable[dict[str, Any]]] = list
    legend: Any = None
    origin: Any = None  # of a scene

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        labels = as_texts(dataset.columns.labels).tolist()
        options = {text: option for option, text in (dataset.origin.decisions if dataset.origin else ())}
        return cls(
            **{name: getattr(dataset, name) for name in _CONTENT},
            source=dataset.name,
            origin=dataset.origin,
            labels=labels,
            decisions=[Decision(options.get(note), note) for note in dataset.notes],
            describe_gap=lambda row, feature: f"{dataset.name}, sample {row + 1} ({labels[feature]!r}) has no value",
        )

    def dataset(self) -> Dataset:
        """Refuse gaps in spectra, and count those in named features."""
        if self.feature_names is None:
            check_complete(self.X, self.describe_gap)
        elif self.origin is None and (missing := np.isnan(self.X)).any():  # a scene's clouds are no surprise
            warnings.warn(
                f"{self.source} has no value in {missing.sum():,} of its {missing.size:,} cells of features. These "
                f"gaps are in {missing.any(axis=1).sum():,} of the {len(missing):,} samples, and in "
                f"{listed(np.array(self.labels)[missing.any(axis=0)], 5)}. They were read as NaN.",
                stacklevel=3,
            )
        dataset = Dataset(**{name: getattr(self, name) for name in _CONTENT})
        dataset.origin = self.origin
        return dataset

    def _role(self, label: str) -> Any:
        return self.fields[label].to_numpy() if label in self.fields else None

    ids = property(lambda self: self._role(IDS))
    groups = property(lambda self: self._role(GROUPS))
    batches = property(lambda self: self._role(BATCHES))
    test = property(lambda self: self._role(TEST))


def check_complete(X: Floats, describe_gap: Callable[[int, int], str]) -> None:
    if (missing := np.isnan(X)).any():
        more = f", the first of {missing.sum()} such cells" if missing.sum() > 1 else ""
        raise ValueError(
            f"{describe_gap(*divmod(int(missing.argmax()), X.shape[1]))}{more}. Fill it in, remove the sample, or "
            "leave the feature out with `ignore` or `axis_range`."
        )


def overview(reading: Reading) -> dict[str, Any]:
    """Describe a reading in values that JSON can hold. Samples are counted from 1."""
    X, labels, missing = reading.X, reading.labels, np.isnan(reading.X)
    replicates = None if missing.any() else _undeclared_scans(reading.dataset())
    kind = "named columns" if reading.axis is None else "columns on the axis"
    decisions = [
        *reading.decisions,
        Decision("features", f"The features are {len(labels)} {kind}, from {labels[0]!r} to {labels[-1]!r}."),
    ]
    if reading.target_names:
        decisions.append(Decision("classes", f"The target holds {'classes' if reading.classes else 'quantities'}."))
    return {
        "source": reading.source,
        "notes": [decision.text for decision in decisions],
        "decisions": [decision._asdict() for decision in decisions],
        "n_samples": len(X),
        "n_features": len(labels),
        "axis": None if reading.axis is None else reading.axis.tolist(),
        "unit": reading.unit,
        "features": labels,
        "min": None if missing.all() else float(np.nanmin(X)),
        "max": None if missing.all() else float(np.nanmax(X)),
        "first_values": [None if np.isnan(value) else float(value) for value in X[0, :5]],
        "n_missing": int(missing.sum()),
        "first_missing": reading.describe_gap(*divmod(int(missing.argmax()), len(labels))) if missing.any() else None,
        "gaps_by_date": reading.origin.clouds if reading.origin else gaps_by_date(X, reading.feature_names),
        "ids": None if reading.ids is None else reading.ids.tolist(),
        "targets": reading.target_names,
        "classes": reading.classes,
        "n_groups": None if reading.groups is None else len(set(reading.groups)),
        "other_columns": list(reading.other_columns()),
        "likely_replicates": replicates,
    }


def _undeclared_scans(dataset: Dataset) -> list[list[int]]:
    """The rows, counted from 1, of each sample that a study would keep together although the groups do not."""
    groups, samples = pd.Series(dataset.design.samples), same_sample(dataset).numbers
    is_joined = groups.groupby(samples).transform("nunique") > 1
    return [(rows.index + 1).tolist() for _, rows in groups[is_joined].groupby(samples[is_joined])]
