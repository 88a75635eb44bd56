"""The field `scene` of a model's document, checked."""

from typing import Any, NamedTuple, Self

from bandpick._arrays import Floats
from bandpick.data.scenes import UNITS, Area
from bandpick.export.steps import count, numbers

MOST_SMOOTHING = 99


class SceneRecord(NamedTuple):
    """What a model knows of the scene that it was fitted to. docs/model-format.md describes the fields."""

    units: str | None
    level: str | None
    period: int | str | None
    masks: bool
    nodata: float | None
    date_order: str | None
    bands: dict[str, str]
    area: Area | None
    season: Floats | None
    damping: float
    smooth: int

    @classmethod
    def of(cls, document: dict[str, Any]) -> Self:
        """Read it. A model that was fitted to a table has none, and gets the defaults."""
        try:
            entry = dict(document.get("scene") or {})
            period, area, season = entry.get("period"), entry.get("area"), entry.get("season")
            return cls(
                entry.get("units") and UNITS[UNITS.index(entry["units"])],
                entry.get("level"),
                period if period in (None, "month") else count("period", period, 2, 183),
                bool(entry.get("masks", True)),
                None if entry.get("nodata") is None else float(entry["nodata"]),
                entry.get("date_order") and str(entry["date_order"]),
                dict(entry.get("bands", {})),
                area and Area(area["crs"], numbers("bounds", area["bounds"], (4,)).tolist()),
                None if season is None else numbers("season", season, (len(document["channels"]), None)),
                abs(float(numbers("damping", entry.get("damping", 0), ()))),
                count("smooth", entry.get("smooth", 1), 1, MOST_SMOOTHING),
            )
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(f"The model's field scene is damaged: {error}. Export it again.") from None
