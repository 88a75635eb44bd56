"""What the columns of a table are: positions on an axis, names or plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick.data._cell_text import NumberFormat
from bandpick.data._dates import same_times
from bandpick.data._labels import axis_families, folded, unit_in

SAME_POSITION = 0.05  # of the smallest step on the axis; files round positions differently


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns of a table. Where there are both an axis and names, the axis is what they are known by."""

    count: int
    axis: Floats | None = None
    unit: str | None = None
    names: list[str] | None = None

    @classmethod
    def of_labels(cls, labels: Any) -> Self:
        """Read a frame's column labels by the same rule as a file's header. Pandas' default numbering says nothing."""
        index = pd.Index(labels)
        if index.equals(pd.RangeIndex(len(index))):
            return cls(len(index))
        names, positions = [str(label) for label in index], positions_of(index)
        if np.isnan(positions).any():
            return cls(len(index), names=names)
        if np.isfinite(_numbers(names)).all():
            return cls(len(index), positions)
        return cls(len(index), positions, unit_in(names[0]), names)

    @property
    def labels(self) -> NDArray[Any]:
        """What each column is called: its position on the axis, or else its name, or else its number."""
        if self.axis is not None:
            return np.asarray(self.axis, dtype=float)
        return np.arange(self.count) if self.names is None else np.array(self.names, dtype=object)

    @property
    def are_named(self) -> bool:
        """Whether they are named features, which have no neighbours."""
        return self.axis is None and self.names is not None

    @property
    def are_labelled(self) -> bool:
        """Whether another table's columns can be matched to them by their labels."""
        return self.axis is not None or self.names is not None

    def take(self, columns: Indices) -> Self:
        """Return some of the columns, in the order given."""
        axis = None if self.axis is None else np.asarray(self.axis)[columns]
        return type(self)(len(columns), axis, self.unit, self.names and [self.names[column] for column in columns])

    def text(self, columns: Indices) -> str:
        """Describe sorted `columns`, with three or more neighbours on an axis as a range: '900, 1100-1108 nm'."""
        labels, parts = self.labels, []
        for run in np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1):
            texts = [label_text(label) for label in labels[run]]
            in_order = not self.are_named and abs(np.sign(np.diff(labels[run])).sum()) == len(run) - 1
            parts += [f"{texts[0]}-{texts[-1]}"] if len(run) > 2 and in_order else texts
        return ", ".join(parts) + (f" {self.unit}" if self.unit and self.axis is not None else "")

    def locate(self, wanted: Indices, offered: Any) -> Indices:
        """Return where each of the `wanted` columns stands among the `offered` labels of another table."""
        offered = pd.Index(offered)
        matches = self._matches_by_name(wanted, offered) if self.are_named else self._matches_on_axis(wanted, offered)
        if self.are_named and offered.dtype.kind == "f" and np.isfinite(axis := positions_of(self.names)).all():
            matches = type(self)(self.count, axis)._matches_on_axis(wanted, offered)  # such as band 1 (500 nm)
        counts = np.array([len(match) for match in matches])
        if (counts == 0).any():
            parts = self.text(wanted[counts == 0]).split(", ")
            raise ValueError(
                f"The data lack {(counts == 0).sum()} of the {len(wanted)} channels that the model needs: "
                f"{', '.join(parts if len(parts) <= 10 else [*parts[:10], 'and more'])}. "
                f"Their columns are labelled from {offered[0]} to {offered[-1]}."
            )
        if (counts > 1).any():
            label = label_text(self.labels[wanted][counts > 1][0])
            raise ValueError(f"Several columns match the channel {label}. Keep one.")
        return np.concatenate(matches)

    def _matches_on_axis(self, wanted: Indices, offered: pd.Index) -> list[Indices]:
        labels, positions = self.labels, positions_of(offered)
        tolerance = SAME_POSITION * np.diff(np.sort(labels)).min(initial=np.abs(labels).max())
        return [np.flatnonzero(np.abs(positions - position) <= tolerance) for position in labels[wanted]]

    def are_among(self, wanted: Indices, offered: Any) -> bool:
        """Return whether another table has all the `wanted` ones of these named columns."""
        return all(map(len, self._matches_by_name(wanted, pd.Index(offered))))

    def _matches_by_name(self, wanted: Indices, offered: pd.Index) -> list[Indices]:
        """Letter case and spacing count only where they tell two columns apart, and the spelling of a date never."""
        exact = np.array([str(label) for label in offered], dtype=object)
        loose = np.array([folded(label_text(label)) for label in offered], dtype=object)
        own = [folded(name) for name in self.labels]
        respelled = {} if set(loose) >= {own[column] for column in wanted} else same_times(self.names or [], [*exact])
        matches = [np.flatnonzero(exact == respelled.get(name, name)) for name in self.labels[wanted]]
        return [
            match if len(match) or own.count(own[column]) > 1 else np.flatnonzero(loose == own[column])
            for column, match in zip(wanted, matches, strict=True)
        ]


def positions_of(labels: Any) -> Floats:
    """Return the position on the axis that each label stands for, such as 1020 for `1020 nm` or `X1020`; NaN for a
    name.
    """
    texts = [str(label) for label in labels]
    positions = _numbers(texts)
    if np.isnan(positions).any():
        for family in axis_families(texts, NumberFormat("."))[:1]:
            positions = np.array([family.get(column, np.nan) for column in range(len(texts))])
    return positions


def label_text(label: Any) -> str:
    """Return a position with no more digits than files give it, or a name as it is."""
    return f"{label:.7g}" if isinstance(label, float) else str(label)


def _numbers(texts: Sequence[str]) -> Floats:
    cells = np.array(texts, dtype=object)
    is_number = np.isfinite(pd.to_numeric(cells, errors="coerce"))
    return np.where(is_number, cells, np.nan).astype(float)  # pandas' own parser may be off in the last digit
