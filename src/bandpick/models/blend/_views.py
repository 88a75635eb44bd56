"""The corrected forms of the spectra that the members of a blend are fitted to."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._names import step_named

LEAST_CHANNELS = 20  # for a derivative over 11 of them
_WIDE_WINDOW = 25


class View(NamedTuple):
    """Some preprocessing steps, and whether the columns are autoscaled after them."""

    steps: Sequence[Any]
    is_scaled: bool = True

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


def views_for(corrections: Any, X: Floats, *, is_spectrum: bool) -> list[View]:
    """What the argument `corrections` stands for. The spectra as they are come first."""
    views = [View([])]
    for entry in [corrections] if isinstance(corrections, str) else corrections or ():
        if isinstance(entry, str) and entry == "auto":
            views += _usual(X) if is_spectrum and X.shape[1] >= LEAST_CHANNELS else []
        else:
            views.append(_view(entry if isinstance(entry, list | tuple) else [entry]))
    return views


def _usual(X: Floats) -> list[View]:
    window = min(_WIDE_WINDOW, X.shape[1] // 8 * 2 + 1)
    names = [[f"d1:{window}"], [f"d2:{window}"], ["d2"], ["snv", "d1"], ["snv", "d2"], ["baseline", "snv"]]
    unscaled = [_view([name])._replace(is_scaled=False) for name in ("d1", "d2", f"d2:{window}")]
    views = [*map(_view, names), *unscaled]
    return [*views, _view(["absorbance"])] if X.min() > 0 else views


def _view(steps: Sequence[Any]) -> View:
    return View([step_named(step) if isinstance(step, str) else step for step in steps])
