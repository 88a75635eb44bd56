"""What the fast paths share: each gives scores with a margin for rounding, and close cases are refitted."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.scoring._interface import Merits
from bandpick.scoring._refit import Problem, RefitScorer
from bandpick.scoring._updates import Forms, System, forms

EXACT = 1e-10  # a relative margin that is too small to matter, a tenth of the tolerance for ties
NEAR = 1e-8  # scores this close, relatively, may count as tied
TRUSTED_ERROR = 1e-2  # the bounds are of first order, and say nothing beyond this
KEPT_VALUES = 30_000_000  # folds are prepared once if they fit in this many values, and otherwise at each step

Truth = TypeVar("Truth")


class Shortcut(ABC):
    """A scorer that picks the same winner, with the same score, as `general`."""

    def __init__(self, general: RefitScorer) -> None:
        self._general = general

    @abstractmethod
    def estimate(self, base: Indices, units: Sequence[Indices], remove: bool) -> tuple[Floats, Floats]:
        """Scores (n_units, n_folds), and a bound on each one's error, which is infinite if unknown."""

    def judge(self, base: Indices, units: Sequence[Indices], *, remove: bool = False) -> Merits:
        """Score `base` plus (or minus) each unit. Only a candidate that surely loses keeps an inexact score."""
        with np.errstate(all="ignore"):
            scores, margins = self.estimate(base, units, remove)
            merit, margin = scores.mean(axis=1), margins.mean(axis=1)

        def refit(which: Indices) -> None:
            if len(which):
                merit[which], scores[which] = self._general.judge(base, [units[i] for i in which], remove=remove)
                margin[which] = 0

        refit(np.flatnonzero(~np.isfinite(merit) | ~np.isfinite(margin)))
        floor = np.fmax.reduce(merit - margin)
        contenders = np.flatnonzero(merit + margin >= floor - NEAR * abs(floor))
        negligible = EXACT * abs(floor) if len(contenders) == 1 else 0
        refit(contenders[margin[contenders] > negligible])
        return Merits(merit, scores)


class UpdateShortcut(Shortcut, Generic[Truth]):
    """A fast path for a model whose output on a fold is a form of `_updates`."""

    def __init__(self, general: RefitScorer) -> None:
        super().__init__(general)
        self._problem: Problem = general.problem
        self._columns = np.ascontiguousarray(self._problem.X.T, dtype=float)
        self._precision = precision_of(self._problem.X, self._problem.y)
        self._kept: list[tuple[System, Truth]] = []

    @abstractmethod
    def prepare(self, train: Indices, test: Indices) -> tuple[System, Truth]:
        """A fold's system, and what its forms are compared with."""

    @abstractmethod
    def assess(self, batch: Forms, truth: Truth) -> tuple[Floats, Floats]:
        """Each candidate's score on the fold, and its margin."""

    def estimate(self, base: Indices, units: Sequence[Indices], remove: bool) -> tuple[Floats, Floats]:
        scores, margins = np.full((2, len(units), len(self._problem.splits)), np.inf)
        for fold, (system, truth) in enumerate(self._folds()):
            for batch in forms(system, base, units, remove, self._precision):
                scores[batch.candidates, fold], margin = self.assess(batch, truth)
                margins[batch.candidates, fold] = np.where(batch.error < TRUSTED_ERROR, margin, np.inf)
        return scores, margins

    def _folds(self) -> Iterator[tuple[System, Truth]]:
        for fold, split in enumerate(self._problem.splits):
            prepared = self._kept[fold] if fold < len(self._kept) else self.prepare(*split)
            if fold == len(self._kept) and (fold + 1) * self._columns.size <= KEPT_VALUES:
                self._kept.append(prepared)
            yield prepared


def precision_of(*arrays: np.ndarray) -> float:
    """The epsilon that an estimator may work in: scikit-learn keeps single precision where it is given."""
    return float(max(np.finfo(array.dtype if array.dtype.kind == "f" else float).eps for array in arrays))
