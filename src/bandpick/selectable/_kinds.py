"""What the sizes of a study count: single readings, groups of columns, or indices of two readings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from bandpick.criteria import Loss
from bandpick.data import Columns, bands_and_dates, dates_of
from bandpick.models.derived import check_kind
from bandpick.models.variation import ZEROED
from bandpick.selectable._devices import Device, Filters, Sensor
from bandpick.selectable._searches import BandsOnDates, FirstDates
from bandpick.selectors import DEFAULT_METHODS, StepwiseSelection, TaughtSearch, forward_search
from bandpick.selectors.indices import IndexSearch

SELECTIONS = ("dates", "bands", "both", "earliest", "columns")
_MOST_ENDS = 16  # last dates that are tried


@dataclass(frozen=True, eq=False)
class Bands:
    """Single readings of a device: channels, named features, filters or the bands of a sensor."""

    device: Device = field(default_factory=Device)
    columns_each: ClassVar = 1  # how many evenly spaced or random columns stand against one of them
    supply: ClassVar = "columns"  # what the largest size is the number of

    # Making the candidates

    def default_methods(self, columns: Columns) -> list[str] | None:
        """The names of the methods to try; None if `searches` has its own."""
        return [*DEFAULT_METHODS]

    def searches(self, selectors: dict[str, Any], models: Sequence[Any], criterion: Loss) -> dict[str, Any]:
        """The selectors that choose among these, by name. `selectors` are those that the study's methods name."""
        return selectors

    @property
    def labels(self) -> Sequence[Any] | None:
        """The group of each column, if columns are selected in groups."""
        return None

    @property
    def members(self) -> dict[Any, list[int]] | None:
        """The columns of each group, if columns are selected in groups."""
        return None

    def available(self, n_columns: int) -> int:
        """The largest size that so many columns allow."""
        return n_columns

    def count(self, columns: Sequence[int], size: int | None) -> int:
        """How many some columns make. They were selected for `size`, or are all there are if that is None."""
        return len(columns)

    @property
    def fixed_sizes(self) -> tuple[int, ...] | None:
        """The sizes that "auto" stands for, if they do not depend on how the errors fall."""
        return None

    # Words

    def noun(self, count: object = 1) -> str:
        """Such as "band", or "bands" for any other count."""
        return self.device.noun + ("" if count == 1 else "s")

    def counted(self, count: object) -> str:
        """Such as "5 bands"."""
        return f"{count} {self.noun(count)}"

    def whole(self, tuned: bool = False) -> str:
        """What a selection is compared with."""
        return f"the {'tuned ' * tuned}full spectrum"

    def in_words(self, columns: Sequence[int]) -> str | None:
        """What some columns are, if that is better said than by a list of their labels."""
        return None

    def unit(self, columns: Columns) -> str:
        """The unit of their labels, after a space; nothing if they have none."""
        return f" {columns.unit}" if columns.unit and columns.axis is not None else ""

    @property
    def times(self) -> dict[Any, float] | None:
        """The time of each, the earliest first, if each is one point in time."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnGroups(Bands):
    """Whole groups of columns, such as dates."""

    of_columns: Sequence[Any]  # the label of each column's group
    names: Sequence[str]  # of the columns
    supply = "groups"

    def default_methods(self, columns: Columns) -> None:
        return None

    def searches(self, selectors: dict[str, Any], models: Sequence[Any], criterion: Loss) -> dict[str, Any]:
        if not selectors:  # a forest has its own say in a search
            search = forward_search(models, criterion)
            selectors = {"Forward selection": search} if search.shortlist else {"TaughtSearch": TaughtSearch()}
        return {name: self._of_groups(name, selector) for name, selector in selectors.items()}

    def _of_groups(self, name: str, search: Any) -> Any:
        if isinstance(search, TaughtSearch):
            return clone(search).set_params(fgroups=[*self.of_columns])
        if isinstance(search, StepwiseSelection):
            return clone(search).set_params(fgroups=[*self.of_columns], k_groups=1, k_features=search._default_size())
        raise ValueError(
            f"{name} chooses single columns, not whole {self.noun(2)}. Leave out `methods`, or give a "
            "StepwiseSelection."
        )

    @property
    def labels(self) -> Sequence[Any]:
        return self.of_columns

    @cached_property
    def members(self) -> dict[Any, list[int]]:
        """Dates come in order of time, and other groups as the columns have them."""
        members: dict[Any, list[int]] = {}
        for column in np.argsort(self._dates, kind="stable").tolist():
            members.setdefault(self.of_columns[column], []).append(column)
        return members

    def available(self, n_columns: int) -> int:
        return len(self.members)

    def count(self, columns: Sequence[int], size: int | None) -> int:
        return len({self.of_columns[column] for column in columns})

    def noun(self, count: object = 1) -> str:
        return ("date" if self.times else "group") + ("" if count == 1 else "s")

    def whole(self, tuned: bool = False) -> str:
        return f"all {self.noun(2)}"

    def unit(self, columns: Columns) -> str:
        return ""

    @cached_property
    def times(self) -> dict[Any, float] | None:
        dated = {label: self._dates[c] for label, c in self.members.items() if not np.isnan(self._dates[c]).all()}
        if not dated or not all(np.ptp(times) == 0 for times in dated.values()):
            return None
        return {label: float(times[0]) for label, times in dated.items()}

    @cached_property
    def _dates(self) -> Any:
        return dates_of(self.names, self.of_columns)


@dataclass(frozen=True, eq=False, kw_only=True)
class Dates(ColumnGroups):
    """The dates of a time series, each with all its bands. A column without a date counts as one."""

    supply = "dates"

    def noun(self, count: object = 1) -> str:
        if len(self.times or ()) < len(self.members):
            return "date or other feature" if count == 1 else "dates and other features"
        return "date" if count == 1 else "dates"


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesBands(ColumnGroups):
    """The bands of a time series, each with all its dates."""

    supply = "bands"
    times = None

    def noun(self, count: object = 1) -> str:
        return "band" if count == 1 else "bands"


@dataclass(frozen=True, eq=False, kw_only=True)
class EarliestDates(ColumnGroups):
    """The first dates of a season. Columns without a date are known from the start."""

    supply = "dates"

    def searches(self, selectors: dict[str, Any], models: Sequence[Any], criterion: Loss) -> dict[str, Any]:
        if selectors:
            raise ValueError("`select` earliest takes the dates in their order, with no search. Leave out `methods`.")
        return {"Earliest": FirstDates(self._dates.tolist())}

    @property
    def fixed_sizes(self) -> tuple[int, ...]:
        return tuple(np.unique(np.linspace(1, self.available(0), _MOST_ENDS).round().astype(int)).tolist())

    def available(self, n_columns: int) -> int:
        return len(self.times or ())

    def count(self, columns: Sequence[int], size: int | None) -> int:
        return len({self.of_columns[column] for column in columns} & set(self.times or ()))

    def in_words(self, columns: Sequence[int]) -> str:
        return f"those up to {list(self.times or ())[self.count(columns, None) - 1]}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Layers(Bands):
    """Some bands on some dates, the same bands on each. A layer is one band on one date."""

    bands: Sequence[str]  # of each column
    dates: Sequence[str]
    supply = "layers"

    def default_methods(self, columns: Columns) -> None:
        return None

    def searches(self, selectors: dict[str, Any], models: Sequence[Any], criterion: Loss) -> dict[str, Any]:
        if selectors:
            raise ValueError("`select` both has its own search over bands and dates. Leave out `methods`.")
        return {"Forward selection": BandsOnDates(forward_search(models, criterion), [*self.bands], [*self.dates])}

    def noun(self, count: object = 1) -> str:
        return "layer" if count == 1 else "layers"

    def whole(self, tuned: bool = False) -> str:
        return "all bands on all dates"

    def in_words(self, columns: Sequence[int]) -> str:
        bands, dates = (", ".join(dict.fromkeys(of[column] for column in columns)) for of in (self.bands, self.dates))
        return f"{bands} on {dates}"


@dataclass(frozen=True, eq=False, kw_only=True)
class IndexPairs(Bands):
    """Indices of two readings. Indices may share a reading, so the columns do not tell how many there are."""

    kind: str
    columns_each = 2
    supply = "pairs of columns"

    def default_methods(self, columns: Columns) -> None:
        return None

    def searches(self, selectors: dict[str, Any], models: Sequence[Any], criterion: Loss) -> dict[str, Any]:
        check_kind(self.kind)
        if selectors:
            raise ValueError("`indices` has its own search over all pairs of bands. Leave out `methods`.")
        return {"IndexSearch": IndexSearch(1, self.kind)}

    def available(self, n_columns: int) -> int:
        return math.comb(n_columns, 2)

    def count(self, columns: Sequence[int], size: int | None) -> int:
        return size or len(columns)

    def noun(self, count: object = 1) -> str:
        return "index" if count == 1 else "indices"

    def formula(self, first: str, second: str) -> str:
        """The index of two bands."""
        return f"({first} - {second}) / ({first} + {second})" if self.kind == "ndi" else f"{first} / {second}"


def selectable_for(
    columns: Columns,
    *,
    fwhm: Any,
    centres: Any,
    sensor: Any,
    fgroups: Any,
    indices: str | None,
    select: str | None = None,
    **others: Any,
) -> Bands:
    """What a study with these settings selects. `fgroups` holds a label for each column."""
    device, names = _device(fwhm, centres, sensor, others), [str(label) for label in columns.labels]
    if select not in (None, "columns"):
        if device.is_simulated or indices is not None or fgroups is not None:
            raise ValueError(f"`select` {select} goes with no `fgroups`, `fwhm`, `sensor` or `indices`.")
        return _of_series(select, names)
    if fgroups is None:
        return Bands(device) if indices is None else IndexPairs(device, kind=indices)
    if device.is_simulated or indices is not None:
        raise ValueError("`fgroups` groups the columns as they are, so it goes with no `fwhm`, `sensor` or `indices`.")
    return ColumnGroups(of_columns=fgroups, names=names)


def default_selection(columns: Columns, settings: Mapping[str, Any]) -> str | None:
    """Dates, if the columns are a time series and no other setting says what is selected."""
    if any(settings[name] is not None for name in ("fgroups", "fwhm", "sensor", "indices")):
        return None
    if not columns.are_named or bands_and_dates(columns.labels.tolist()) is None:
        return None
    return "columns" if settings["methods"] else "dates"


def _of_series(select: str | None, names: list[str]) -> Bands:
    if (parts := bands_and_dates(names)) is None:
        raise ValueError(
            f"`select` {select} needs a time series, whose columns are named by band and date, such as ndvi_t05 or "
            f"B04_2017-02-16. These are named like {names[0]!r}. Rename them, or group them with `fgroups`."
        )
    bands, dates = parts
    if select == "both":
        return Layers(bands=bands, dates=dates)
    if select == "bands" and len(set(bands)) < 2:
        raise ValueError(f"The series has the one band {bands[0]!r}, so there is none to choose. Leave out `select`.")
    if select == "bands":
        return SeriesBands(of_columns=bands, names=names)
    return (Dates if select == "dates" else EarliestDates)(of_columns=dates, names=names)


def _device(fwhm: Any, centres: Any, sensor: Any, settings: Mapping[str, Any]) -> Device:
    simulation = {name: settings[name] for name in ("spectra", "tolerances", "noise", "zeroed") if name in settings}
    if sensor is not None:
        if fwhm is not None or centres is not None:
            raise ValueError("A sensor has its own centres and widths. Give either `sensor`, or `fwhm` and `centres`.")
        return Sensor(sensor=sensor, **simulation)
    if fwhm is not None:
        return Filters(fwhm=fwhm, centres=centres, **simulation)
    given = simulation | {"centres": centres, "zeroed": simulation.get("zeroed", ZEROED) != ZEROED}
    if name := next((name for name, value in given.items() if value), None):
        raise ValueError(f"`{name}` describes a filter device. Give its filters' width too, as `fwhm`, or a `sensor`.")
    return Device()
