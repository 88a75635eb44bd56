"""`StudySpec`: all that decides a study's result, apart from its data."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from bandpick._labels import id_text
from bandpick._lists import listed
from bandpick._plain import from_plain, to_plain
from bandpick.models import check_count, check_number
from bandpick.models.sensors import sensor_table
from bandpick.models.variation import ZEROED, checked_tolerances, paired_tables
from bandpick.selectable import SELECTIONS
from bandpick.selectors import selector_named
from bandpick.validation import N_FOLDS

Auto = Literal["auto"]
_MOST_ZEROED = 50


def _setting(default: Any, tidy: Callable[[Any], Any] = lambda value: value, *, fits: bool = True) -> Any:
    """A field. `tidy` checks any value but None, and brings all spellings of it into one form.

    Unless it `fits`, it changes only how the validated models are judged or described.
    """
    return field(default=default, metadata={"tidy": tidy, "fits": fits})


def _or_auto(tidy: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def either(value: Any) -> Any:
        only = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
        return "auto" if isinstance(only, str) and only.lower() == "auto" else tidy(value)

    return either


def _names_or_objects(argument: str, spelling: Callable[[str], str] = str.lower) -> Callable[[Any], list[Any]]:
    """They stay a list, since a tuple of a selector and a name would be one named selector."""

    def tidy(value: Any) -> list[Any]:
        items: list[Any] = []
        value = list(value) if isinstance(value, tuple) and argument != "methods" else value  # only methods take names
        for item in listed(value, argument, may_be_empty=argument == "preprocessing"):
            items += map(spelling, item.replace(",", " ").split()) if isinstance(item, str) else [item]
        return items

    return tidy


def _sizes(sizes: Any) -> tuple[int, ...]:
    return tuple(sorted({check_count("Each of `sizes`", size) for size in listed(sizes, "sizes")}))


def _margin(margin: Any) -> float:
    if (margin := check_number("`margin`", margin, 0, low_allowed=True)) > 1:
        raise ValueError(f"`margin` is a share of at most 1, not a percentage: for {margin:g}%, give {margin / 100:g}.")
    return margin


def _limits(limit: Any) -> float | dict[str, float]:
    if isinstance(limit, Mapping):
        return {str(target): check_number("Each of `max_error`", value, 0) for target, value in limit.items()}
    return check_number("`max_error`", limit, 0)


def _numbers(values: Any) -> tuple[float, ...]:
    try:
        return tuple(np.ravel(np.asarray(values, dtype=float)).tolist())
    except (TypeError, ValueError):
        raise ValueError(f"`fwhm` and `centres` must hold numbers, not {values!r}.") from None


def _widths(fwhm: Any) -> float | tuple[float, ...]:
    return widths[0] if len(widths := _numbers(fwhm)) == 1 else widths


def _zeroed(count: Any) -> int:
    if (count := check_count("`zeroed`", count, 0)) > _MOST_ZEROED:
        raise ValueError(f"`zeroed` may be at most {_MOST_ZEROED} samples, since more gain less than 1%.")
    return count


def _one_of(argument: str, *choices: str) -> Callable[[Any], str]:
    def tidy(value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"`{argument}` must be {' or '.join(map(repr, choices))}, not {value!r}.")
        return value

    return tidy


@dataclass(frozen=True, eq=False)
class StudySpec:
    """The settings of a study. Its fields are the arguments of `recommend` that decide the result.

    `StudySpec(**spec.settings)` is the same study again, also after a round trip through JSON. Where a field is None,
    the study chooses by its data, and `Advice.settings` has its choice.

    Examples
    --------
    >>> StudySpec(sizes=[10, 5], methods="cars, vip").settings["methods"]
    ['CARS', 'VIP']
    """

    sizes: tuple[int, ...] | Auto = _setting("auto", _or_auto(_sizes))
    methods: list[Any] | None = _setting(
        None, _names_or_objects("methods", lambda name: type(selector_named(name)).__name__)
    )
    margin: float | None = _setting(None, _margin, fits=False)
    random_state: int | None = _setting(None, lambda seed: check_count("`random_state`", seed, 0))
    n_runs: int | None = _setting(None, lambda count: N_FOLDS * math.ceil(check_count("`n_runs`", count) / N_FOLDS))
    model: Sequence[Any] = _setting(("auto",), _names_or_objects("model"))
    max_error: float | dict[str, float] | None = _setting(None, _limits, fits=False)
    validation: Literal["auto", "given"] = _setting("auto", _one_of("validation", "auto", "given"))
    reference: Literal["same", "tuned"] = _setting("tuned", _one_of("reference", "same", "tuned"))
    metric: str | None = _setting(None)
    preprocessing: Sequence[Any] | Auto = _setting((), _or_auto(_names_or_objects("preprocessing")))
    fwhm: float | tuple[float, ...] | Auto | None = _setting(None, _or_auto(_widths))
    centres: tuple[float, ...] | None = _setting(None, _numbers)
    noise: float | None = _setting(None, lambda noise: check_number("`noise`", noise, 0, low_allowed=True))
    sensor: str | pd.DataFrame | None = _setting(None, sensor_table)
    tolerances: dict[str, float | str] | None = _setting(None, checked_tolerances)
    zeroed: int = _setting(ZEROED, _zeroed)
    spectra: Literal["absorbance", "light"] | None = _setting(None, _one_of("spectra", "absorbance", "light"))
    standards: list[pd.DataFrame] | None = _setting(None, paired_tables)
    select: str | None = _setting(None, _one_of("select", *SELECTIONS))
    fgroups: Any = _setting(None)
    indices: Literal["ndi", "ratio"] | None = _setting(None, _one_of("indices", "ndi", "ratio"))
    exclude: tuple[str, ...] = _setting(
        (), lambda ids: tuple(dict.fromkeys(map(id_text, listed(ids, "exclude", may_be_empty=True))))
    )
    target_unit: str | None = _setting(None, str, fits=False)
    product: str | None = _setting(None, str, fits=False)
    instrument: str | None = _setting(None, str, fits=False)
    reference_method: str | None = _setting(None, str, fits=False)

    def __post_init__(self) -> None:
        for one in fields(self):
            value = from_plain(getattr(self, one.name))
            object.__setattr__(self, one.name, one.default if value is None else one.metadata["tidy"](value))

    @property
    def settings(self) -> dict[str, Any]:
        """The fields as JSON can hold them."""
        return {
            name: to_plain(list(value) if isinstance(value, tuple) else value) for name, value in vars(self).items()
        }

    @classmethod
    def fitted_part(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Those of some `settings` that decide which models are validated."""
        return {one.name: settings.get(one.name) for one in fields(cls) if one.metadata["fits"]}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StudySpec) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash(repr(self.settings))
