"""The features of labelled pixels: a scene's bands, or their composites in each season."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.data._columns import Columns
from bandpick.data._messages import Decision
from bandpick.data._seasons import Period, View, adjustment_to, season_statistics
from bandpick.data._series import gaps_by_date
from bandpick.data.scenes._origin import Area, viewed
from bandpick.data.scenes._pixels import LabelledPixels, is_no_data_mark
from bandpick.data.scenes._scene import Scene
from bandpick.data.scenes._years import Season, composites


class Features:
    """Reads them, and leaves out the pixels and the columns without data. Gaps stay in a time series.

    Attributes
    ----------
    X, columns
        The values that remain, and what they are.
    has_data : ndarray
        Which of the labelled pixels remain.
    views, record, sample, clouds, decisions
        As in `Origin`.
    """

    def __init__(
        self, scene: Scene, bands: Indices, labelled: LabelledPixels, seasons: list[Season], period: Period
    ) -> None:
        self._scene, self._labelled, self.decisions = scene, labelled, list[Decision]()
        self._places = np.divmod(labelled.pixels, scene.grid.width)
        self._of_season = np.zeros(len(labelled.pixels), int) if labelled.seasons is None else labelled.seasons
        self._views, self.columns = [View.of_bands(bands)], scene.columns_of(bands)
        if period := period or ("month" if seasons else None):
            names, self._views = composites(scene, bands, seasons, period)
            self.columns = Columns(len(names), names=names)
            self._describe_periods(period, seasons)
        self.X = np.empty((len(labelled.pixels), self.columns.count))
        for number, view in enumerate(self._views):
            own = self._of_season == number
            self.X[own] = viewed(scene, view, self._places[0][own], self._places[1][own])
        self._blank_out_marks()
        self.clouds = gaps_by_date(self.X, self.columns.names)
        self._drop_gaps()
        if not period and self.columns.count == scene.columns.count:
            self.columns = scene.columns
        meanings = {layer.band: layer.meaning for layer in scene.layers if layer.meaning}
        self.record: dict[str, Any] = {"units": scene.units, "level": scene.level, "period": period, "bands": meanings}
        self.sample: Floats | None = None
        area = self._sample_area(seasons)
        self.record["area"] = area and area._asdict()
        names_of_seasons: list[Any] = [season.name for season in seasons]
        self.views = dict(zip(names_of_seasons or [None], self._views, strict=True))

    @property
    def notes(self) -> list[str]:
        return [decision.text for decision in self.decisions]

    def _describe_periods(self, period: Period, seasons: list[Season]) -> None:
        each = "month" if period == "month" else f"period of {period} days"
        text = f"Each feature is the median of a band's clear values in one {each}."
        if seasons:
            text += f" The {len(seasons)} seasons, {', '.join(season.name for season in seasons)}, are the batches."
        self.decisions.append(Decision("period", text))

    def _blank_out_marks(self) -> None:
        """A pixel that is 0 or -9999 in every band has no data, whether or not its file says so."""
        X = self.X
        is_blank = (X[:, :1] == X).all(axis=1) & is_no_data_mark(X[:, 0])
        if X.shape[1] > 2 and is_blank.any():
            text = f"Pixels that are {X[is_blank.argmax(), 0]:g} in every band were taken to have no data."
            self.decisions.append(Decision("nodata", text))
            X[is_blank] = np.nan

    def _drop_gaps(self) -> None:
        gaps: Any = np.isnan(self.X)
        measured = np.all([~gaps[self._of_season == number].all(axis=0) for number in range(len(self._views))], axis=0)
        is_series = self._scene.has_dates
        self.has_data = kept = ~gaps[:, measured].all(axis=1) if is_series else ~gaps[:, measured].any(axis=1)
        if not measured.any() or not kept.any():
            raise ValueError(
                "Every labelled pixel lacks data in some band. Check `nodata` and `masks`, or drop bands with `ignore`."
            )
        notes = []
        if not measured.all():
            cloudy = [when for when, share in self.clouds.items() if share == 1]
            names = ", ".join(cloudy) if cloudy else self.columns.text(np.flatnonzero(~measured))
            notes.append(f"{'Dates' if cloudy else 'Bands'} without data at any labelled pixel were left out: {names}.")
        if not kept.all():
            where = "on any date" if is_series else "in one or more bands"
            notes.append(f"{(~kept).sum():,} labelled pixel(s) with no data {where} were left out.")
        self.decisions += [Decision(None, text) for text in notes]
        self.X, self._of_season = self.X[np.ix_(kept, measured)], self._of_season[kept]
        self.columns = self.columns.take(np.flatnonzero(measured))
        self._views = [view.take(np.flatnonzero(measured)) for view in self._views]

    def _sample_area(self, seasons: list[Season]) -> Area | None:
        """Read the lattice by which later seasons are compared with the first, and adjust those that are here."""
        scene = self._scene
        area = Area.around(scene.grid, *self._places)
        is_dated = scene.has_dates and any(one.time for one in scene.layers)
        if not (is_dated and self._labelled.classes) or (lattice := area.lattice(scene.grid)) is None:
            return None
        self.sample, *later = (viewed(scene, view, *lattice) for view in self._views)
        first, y = self._of_season == 0, self._labelled.y[self.has_data].iloc[:, 0]
        for number, sample in enumerate(later, 1):
            if adjustment := adjustment_to(season_statistics(self.sample, self.X[first], y[first]), sample):
                own = self._of_season == number
                self.X[own] = self.X[own] * adjustment[0] + adjustment[1]
                self._views[number] = self._views[number]._replace(adjustment=adjustment)
                text = f"The season {seasons[number].name} was adjusted to the means and spreads of {seasons[0].name}."
                self.decisions.append(Decision(None, text))
        return area
