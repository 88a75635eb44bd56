"""The corrected forms of the spectra that the members of a blend are fitted to."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats, varies
from bandpick.models._names import step_named

LEAST_CHANNELS = 20  # for a derivative over 11 of them
_WIDE_WINDOW = 25


class View(NamedTuple):
    """Some preprocessing steps, whether the columns are autoscaled after them, and whether parts are fitted alone."""

    steps: Sequence[Any]
    is_scaled: bool = True
    has_windows: bool = False

    def fitted(self, X: Floats, y: Any) -> tuple["View", Floats]:
        """A fitted copy, and the corrected rows."""
        steps = copy.deepcopy(self.steps)
        for step in steps:
            X = np.asarray(step.fit(X.copy(), y).transform(X.copy()), dtype=float)
        return self._replace(steps=steps), X

    def corrected(self, X: Floats) -> Floats:
        for step in self.steps:
            X = np.asarray(step.transform(X.copy()), dtype=float)
        return X


@dataclass(frozen=True, eq=False)
class Corrected:
    """A fitted view, and the mean and the factors that centre and scale its columns."""

    view: View
    mean: Floats
    factors: Floats

    @classmethod
    def of(cls, view: View, X: Floats, y: Any) -> tuple["Corrected", Floats]:
        """It also gives the scaled rows."""
        view, corrected = view.fitted(X, y)
        mean, used = corrected.mean(axis=0), varies(corrected, related=bool(view.steps))
        factors = used / np.where(used & view.is_scaled, corrected.std(axis=0), 1)
        return cls(view, mean, factors), (corrected - mean) * factors

    def scaled(self, X: Floats) -> Floats:
        return (self.view.corrected(X) - self.mean) * self.factors


def views_for(corrections: Any, X: Floats, *, is_spectrum: bool) -> list[View]:
    """What the argument `corrections` stands for. The spectra as they are come first."""
    views = [View([])]
    for entry in () if corrections is None else _listed(corrections):
        if isinstance(entry, str) and entry == "auto":
            views += _usual(X) if is_spectrum and X.shape[1] >= LEAST_CHANNELS else []
        else:
            views.append(_view(_listed(entry)))
    return views


def _usual(X: Floats) -> list[View]:
    window = min(_WIDE_WINDOW, X.shape[1] // 8 * 2 + 1)
    names = [["d2"], ["snv", "d1"], ["snv", "d2"], ["baseline", "snv"]]
    smooth = [_view([f"d{order}:{window}"])._replace(has_windows=True) for order in (1, 2)]
    unscaled = [_view([name])._replace(is_scaled=False) for name in ("d1", "d2", f"d2:{window}")]
    views = [*smooth, *map(_view, names), *unscaled]
    return [*views, _view(["absorbance"])] if X.min() > 0 else views


def _view(steps: Sequence[Any]) -> View:
    if wrong := [step for step in steps if not isinstance(step, str) and not hasattr(step, "transform")]:
        raise ValueError(f"`corrections` must hold preprocessing steps or their names, not {wrong[0]!r}.")
    return View([step_named(step) if isinstance(step, str) else step for step in steps])


def _listed(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]
