"""`Trial`: what several models predicted for rows that they had not seen, in a validation or on a test set."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from bandpick._arrays import Indices, Mask
from bandpick.criteria import CRITERIA, Loss
from bandpick.validation import LEAST_BATCHES, ValidationDesign, standard_error
from bandpick.verdict._evidence import FULL, Evidence

_LEAST_CORRELATION = 0.3  # that is of any use
_CLEARLY = 1.645  # standard errors


class Trial(NamedTuple):
    """The first two models are the full spectrum and the guess."""

    measured: NDArray[Any]
    predicted: NDArray[Any]  # by model, pass and row, and by target if there are several
    folds: Indices  # by pass and row
    design: ValidationDesign
    population: NDArray[Any]  # the targets whose standard deviations put several on one scale
    in_time: bool = False  # whether the batches are periods

    def of_target(self, target: int) -> Self:
        """The trial of one of several targets."""
        one = {name: getattr(self, name)[..., target] for name in ("measured", "predicted", "population")}
        return self._replace(**one)

    def evidence(self, criterion: Loss) -> Evidence:
        """The models' losses, with all that their intervals rest on."""
        losses = np.array([criterion.losses(self.measured, one, self.population) for one in self.predicted])
        unsteady = 0.0 if criterion.for_classes else np.array([self._unsteady_share(one) for one in self.predicted])
        design, known = self.design, (criterion, unsteady, self._samples(criterion))
        by_sample = None if design.units is design.samples else Evidence(losses, self.folds, design.samples, *known)
        return Evidence(losses, self.folds, design.units, *known, by_sample, design.n_batches * self.in_time)

    def follows_the_target(self, tail: float) -> bool:
        """Whether the full spectrum ranks new samples rightly, though an outlier or a whole batch may be far off."""
        if self.measured.ndim > 1:
            return False
        design, table = self.design, pd.DataFrame({"measured": self.measured, "predicted": self.predicted[FULL, 0]})
        if design.units is design.samples:
            samples = table.groupby(design.samples).mean()
            reach = stats.norm.isf(tail) / np.sqrt(max(len(samples) - 3, 1))  # on Fisher's scale
            return bool(samples.corr("spearman").iloc[0, 1] > np.tanh(np.arctanh(_LEAST_CORRELATION) + reach))
        rows = table.groupby(design.units)
        correlations = rows.corr(min_periods=3)["measured"].xs("predicted", level=1).dropna().to_numpy()
        if len(correlations) < LEAST_BATCHES:
            return False
        reach = stats.t.isf(tail, len(correlations) - 1) * standard_error(correlations)
        return bool(correlations.mean() - reach > _LEAST_CORRELATION)

    def loses_a_class(self, recall: float) -> Mask:
        """Which models clearly recognise less of some class than the full spectrum does, by more than `recall`."""
        right = (self.predicted == self.measured).mean(axis=1)
        lost = (
            pd.DataFrame((right[FULL] - right).T).groupby([self.measured, self.design.samples]).mean().groupby(level=0)
        )
        count = lost.size().to_numpy()[:, None]
        variance = lost.var(ddof=0).to_numpy() / count + 2 / count**2  # with a made-up disagreement each way
        return (lost.mean().to_numpy() - _CLEARLY * np.sqrt(variance) > recall).any(axis=0)

    def _samples(self, criterion: Loss) -> Indices:
        """The number of independent samples: in each class where classes count alike, and otherwise in all."""
        y, samples = self.measured, self.design.samples
        if criterion.per_class:
            return np.array([len(np.unique(samples[y == label])) for label in np.unique(y)])
        return np.array([samples.max() + 1])

    def _unsteady_share(self, predicted: NDArray[Any]) -> float:
        """How much of a model's squared error is the variance of its predictions from pass to pass."""
        if len(predicted) == 1:
            return 0.0
        y, squares = self.measured, CRITERIA["rmse"].losses
        variance = squares(predicted.mean(axis=0), predicted, y).mean() * len(predicted) / (len(predicted) - 1)
        return float(variance / (squares(y, predicted).mean() or 1))
