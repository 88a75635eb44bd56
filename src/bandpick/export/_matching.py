"""Find the columns that a model needs among those of a user's table."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick._wording import joined
from bandpick.data import Columns, Dataset, Offered, dated, days_of, label_text, positions_of, season_view
from bandpick.models.sensors import SENSORS

_SAME_CENTRE = 0.05  # of a filter's width


@dataclass(frozen=True)
class Matcher:
    """A table holds the `needed` ones of `columns` or, for a model with `filters`, a device's readings."""

    columns: Columns
    needed: Indices
    filters: pd.DataFrame | None
    accepts_gaps: bool

    def values(self, X: Any, axis: Any, readings: bool | None) -> tuple[Floats, bool]:
        """Return the numbers that the model needs from `X`, and whether they are readings."""
        if isinstance(X, Dataset):
            self.check_unit(X.unit)
            by_name = X.axis is None or (X.feature_names and self.columns.are_named)
            X, axis = X.X, (X.feature_names if by_name else X.axis) if axis is None else axis
        if np.ndim(X) != 2 or 0 in np.shape(X):
            raise ValueError(
                f"The data must have one row per sample and one column per channel, but their shape is {np.shape(X)}."
            )
        table = pd.DataFrame(X, copy=False)
        if axis is not None and len(axis) != table.shape[1]:
            raise ValueError(f"axis has {len(axis)} entries, but the data have {table.shape[1]} columns.")
        if axis is not None:
            table = table.set_axis(list(axis), axis=1)
        if (retimed := _at_own_times(self.columns, self.needed, table)) is not None:
            return self.numbers(pd.DataFrame(retimed), np.arange(len(self.needed)), False), False
        places, readings = self.locate(labels_of(table) if axis is None else axis, table.shape[1], readings)
        if axis is None and self.columns.axis is not None:
            self.check_unit(Columns.of_labels(table.columns[places[:1]]).unit)
        return self.numbers(table, places, readings), readings

    def numbers(self, table: pd.DataFrame, places: Indices, readings: bool) -> Floats:
        """Return the located columns as numbers that the model can use."""
        # In one memory order, so that the order of a file's columns does not change the last digit.
        try:
            values = np.ascontiguousarray(table.iloc[:, places].to_numpy(dtype=float, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(f"The columns that the model needs must hold numbers: {error}.") from None
        if (wrong := np.isinf(values) if self.accepts_gaps else ~np.isfinite(values)).any():
            row, column = np.argwhere(wrong)[0]
            labels = self._filters["centre"].to_numpy() if readings else self.columns.labels[self.needed]
            raise ValueError(f"Row {row} (counted from 0) holds {values[row, column]} at {label_text(labels[column])}.")
        return values

    def check_unit(self, unit: str | None) -> None:
        """Warn if a table's axis has another unit than the model's."""
        if unit and self.columns.unit and unit.casefold() != self.columns.unit.casefold():
            warnings.warn(f"The model's axis is in {self.columns.unit}, but the data's is in {unit}.", stacklevel=5)

    def locate(self, labels: Any, n_columns: int, readings: bool | None = None) -> tuple[Indices, bool]:
        """Return the places of the channels, or else of the readings, and which of the two.

        `readings` can insist on one.
        """
        if readings:
            return self._locate_readings(labels, n_columns), True
        try:
            return self._locate_channels(labels, n_columns), False
        except ValueError as error:
            if self.filters is None or readings is not None:
                raise
            if not self._look_like_readings(labels, n_columns):
                raise ValueError(f"{error} If they are the readings of the model's filters, set `readings`.") from None
        return self._locate_readings(labels, n_columns), True

    @property
    def _filters(self) -> pd.DataFrame:
        if self.filters is None:
            raise ValueError("This model has no filters, so it takes spectra and no readings.")
        return self.filters

    def _locate_channels(self, labels: Any, n_columns: int) -> Indices:
        if labels is not None and self.columns.are_labelled:
            return self.columns.locate(self.needed, labels)
        if n_columns == self.columns.count:
            return self.needed
        if n_columns == len(self.needed):
            return np.arange(n_columns)
        raise ValueError(
            f"The data have {n_columns} columns that cannot be matched by their labels. The model takes all its "
            f"{self.columns.count} channels, or only the {len(self.needed)} that it needs."
        )

    def _locate_readings(self, labels: Any, n_columns: int) -> Indices:
        matches = self._reading_matches(labels)
        if _one_each(matches):
            return np.concatenate(matches)
        centres = joined(self._filters["centre"], 10, label_text)
        if n_columns != len(self._filters):
            raise ValueError(
                f"The model needs the readings of {len(self._filters)} filters, not {n_columns}. Label the columns by "
                f"the filters' centres ({centres}), or give exactly these readings in this order."
            )
        if labels is not None:
            self._check_order(labels, matches)
        in_order = all(place in match for place, match in enumerate(matches))
        if labels is not None and self._are_on_axis(labels) and not in_order:
            warnings.warn(
                f"The columns are not labelled by the filters' centres ({centres}), and are taken in that order.",
                stacklevel=6,
            )
        return np.arange(n_columns)

    def _check_order(self, labels: Any, matches: list[Indices]) -> None:
        """Refuse to go by position if a label says that its column is another filter, or another band of the sensor."""
        filters = self._filters
        own = [*map(band_key, filters["name"])] if "name" in filters else []
        sensors = ({*map(band_key, table["band"])} for table in SENSORS.values())
        known = set(own).union(*(bands for bands in sensors if own and bands.issuperset(own)))
        for place, label in enumerate(labels):
            is_elsewhere = place not in matches[place] and any(place in match for match in matches)
            if is_elsewhere or (band_key(label) in known and band_key(label) != own[place]):
                wanted = filters["name"].tolist() if own else [*map(label_text, filters["centre"])]
                raise ValueError(
                    f"The column {label_text(label)!r} stands where the model expects the reading of {wanted[place]}. "
                    f"Label the columns {', '.join(wanted[:10])}{', ...' * (len(wanted) > 10)}."
                )

    def named_readings(self, labels: Any) -> list[Indices] | None:
        """For each filter the one column that has its name, if each has one. Spelling counts only where it must."""
        if self.filters is None or "name" not in self.filters:
            return None
        for key in (str, band_key):
            offered = np.array([*map(key, labels)], dtype=object)
            if _one_each(matches := [np.flatnonzero(offered == key(name)) for name in self.filters["name"]]):
                return matches
        return None

    def _reading_matches(self, labels: Any) -> list[Indices]:
        """Find for each filter the columns that are labelled by its name, or else by its centre."""
        labels, filters = [] if labels is None else labels, self._filters
        if matches := self.named_readings(labels):
            return matches
        positions = positions_of(labels)
        gaps = (np.abs(positions - centre) / fwhm for centre, fwhm in filters[["centre", "fwhm"]].to_numpy())
        return [np.flatnonzero(gap <= np.fmin.reduce(gap, initial=_SAME_CENTRE)) for gap in gaps]

    def _are_on_axis(self, labels: Any) -> bool:
        positions, axis = positions_of(labels), self.columns.axis
        return axis is not None and bool(((axis.min() <= positions) & (positions <= axis.max())).any())

    def _look_like_readings(self, labels: Any, n_columns: int) -> bool:
        """A spectrum that lacks some channels has a column at each centre too, but also others within the filters."""
        if labels is None:
            return n_columns == len(self._filters)
        if not _one_each(matches := self._reading_matches(labels)):
            return False
        others = np.delete(positions_of(labels), np.concatenate(matches))
        centres, widths = self._filters[["centre", "fwhm"]].to_numpy().T
        return not (np.abs(others[:, None] - centres) <= widths).any()


def _at_own_times(columns: Columns, needed: Indices, table: pd.DataFrame) -> Floats | None:
    """Return the `needed` of a model's columns, by the time of the season; None if the table has no such series."""
    labels = [str(label) for label in table.columns]
    if not columns.are_named or columns.are_among(needed, labels):
        return None
    bands = (found.band if (found := dated(label)) else label for label in labels)
    try:
        offered = [Offered({band.casefold()}, day) for band, day in zip(bands, days_of(labels)[0], strict=True)]
        view, _ = season_view(columns.names or [], needed, offered, None)
        values = table.iloc[:, view.inputs].to_numpy(dtype=float, na_value=np.nan).T
    except (LookupError, TypeError, ValueError):
        return None
    view.require_served(values, columns.labels[needed].tolist())
    warnings.warn(
        "The data have other dates than the model, so they were interpolated to the model's times of the season. The "
        "validated error may not hold for them.",
        stacklevel=5,
    )
    return view.apply(values).T


def band_key(name: Any) -> str:
    """What all spellings of a band's name share: "Band 04" is "SR_B4" and "b4", and "Red edge" is "red_edge"."""
    letters = re.sub(r"[\W_]", "", str(name).casefold()).replace("nearinfrared", "nir")
    return re.sub(r"^(sr)?b(and)?0*(?=\d)", "b", letters)


def _one_each(matches: list[Indices]) -> bool:
    return all(len(match) == 1 for match in matches) and len(set(np.concatenate(matches))) == len(matches)


def labels_of(table: pd.DataFrame) -> Any:
    """Return the labels of the columns, or None where they are only pandas' default numbering."""
    return None if table.columns.equals(pd.RangeIndex(table.shape[1])) else table.columns
