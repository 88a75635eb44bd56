"""What a file gave, before it is known to make a `Dataset`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self

import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import as_texts
from bandpick.data._dataset import Dataset
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST
from bandpick.data._messages import Decision


@dataclass
class Reading:
    """The content of a `Dataset`, in which any feature may be missing, and an account of how it was read."""

    name: str
    source: str  # for messages
    X: Floats
    labels: list[str]  # of the features, as the file writes them
    axis: Floats | None
    unit: str | None
    feature_names: list[str] | None
    y: Any
    classes: bool
    target_names: list[str] | None
    fields: pd.DataFrame
    notes: list[str]  # for the verdict and the report
    legend: Any
    origin: Any = field(default=None, kw_only=True)

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        content = {name: getattr(dataset, name) for name in _CONTENT}
        return cls(
            source=dataset.name, labels=as_texts(dataset.columns.labels).tolist(), origin=dataset.origin, **content
        )

    def dataset(self) -> Dataset:
        dataset = Dataset(**{name: getattr(self, name) for name in _CONTENT})
        dataset.origin = self.origin
        return dataset

    def _role(self, label: str) -> Any:
        return self.fields[label].to_numpy() if label in self.fields else None

    ids = property(lambda self: self._role(IDS))
    groups = property(lambda self: self._role(GROUPS))
    batches = property(lambda self: self._role(BATCHES))
    test = property(lambda self: self._role(TEST))

    def decisions(self) -> list[Decision]:
        """Return what was decided before the features and targets were taken."""
        options = {text: option for option, text in (self.origin.decisions if self.origin else ())}
        return [Decision(options.get(note), note) for note in self.notes]

    def place_of(self, row: int, feature: int) -> str:
        """Describe where a value is in the file."""
        return f"{self.source}, sample {row + 1} ({self.labels[feature]!r})"

    def other_columns(self) -> Iterable[dict[str, Any]]:
        """Describe the columns of the file that are not features."""
        return []


_CONTENT = [item.name for item in fields(Reading) if item.name not in ("source", "labels", "origin")]
