"""What the user asks of the bands, and how each model stands against that."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from bandpick._arrays import Floats
from bandpick.criteria import Loss, limits_by_target
from bandpick.data import Dataset
from bandpick.verdict._evidence import FULL, GUESS, TAIL, Estimate, Evidence
from bandpick.verdict._review import target_names
from bandpick.verdict._trial import Trial

_MARGINS = {False: 0.1, True: 0.03}  # for a quantity, and for classes
# Both were set on small draws from real spectra.
_FREEDOM = 3  # of a chance, at most: a few rare samples decide real errors, so surprises are common
_RECOVERY = 3  # bands that trail in the splits often catch up once they are chosen on all rows

Losses = Callable[[Evidence], Floats]


class Demand(NamedTuple):
    """Each model's cost against a `reference` model, or else its error, must be at most `bound`."""

    evidence: Evidence
    bound: float
    reference: int | None = None

    def excess(self, losses: Losses = Evidence.mean_loss) -> Estimate:
        """By how much each model exceeds the bound, on the scale where errors are compared by their difference."""
        loss, is_cost = losses(self.evidence), self.reference is not None
        estimate = (
            self.evidence.on_new_samples(loss) if self.reference is None else self.evidence.costs(self.reference, loss)
        )
        return Estimate(*(self._scaled(end, is_cost) - self._scaled(self.bound, is_cost) for end in estimate))

    def chance(self, losses: Losses = Evidence.mean_loss, *, refitted: bool = False) -> Floats:
        """The probability that each model is truly within the bound, or will be once it is `refitted` on all rows."""
        value, low, high = self.excess(losses)
        freedom, reach = self.evidence.n_groups - 1, np.where(value < 0, high - value, value - low)
        if refitted and self.reference == FULL and not self.evidence.classes:
            reach = reach * np.where(value > 0, _RECOVERY, 1)
        return stats.t.cdf(-value / np.maximum(reach, 1e-12) * stats.t.isf(TAIL, freedom), min(freedom, _FREEDOM))

    def _scaled(self, figure: Floats | float, is_cost: bool) -> Floats:
        return np.asarray(figure) if self.evidence.classes else np.log(np.maximum(np.add(figure, is_cost), 1e-300))


class Requirement(NamedTuple):
    """A margin against the full spectrum, a limit on the error, or both. Several targets have a limit each."""

    margin: float | None
    max_error: float | dict[str, float] | None = None

    @classmethod
    def of(cls, margin: float | None, max_error: float | dict[str, float] | None, dataset: Dataset) -> Self:
        """Checked against the data. Without a limit there is a default margin. Limits come in the targets' order."""
        if dataset.classes and margin == 1:
            raise ValueError("`margin` is a share of at most 1, not a percentage: for 1%, give 0.01.")
        if max_error is None:
            return cls(_MARGINS[dataset.classes] if margin is None else margin)
        limits = limits_by_target(max_error, target_names(dataset), dataset.classes)
        return cls(margin, limits if len(limits) > 1 else next(iter(limits.values())))

    def demands(self, trial: Trial, criterion: Loss) -> list[Demand]:
        """The first is always to beat the guess, which a weak full spectrum or a wide limit does not ensure."""
        evidence = trial.evidence(criterion)
        demands = [Demand(evidence, 0.0, GUESS)]
        if self.margin is not None:
            demands.append(Demand(evidence, self.margin, FULL))
        if isinstance(self.max_error, dict):
            limits = enumerate(self.max_error.values())
            demands += [Demand(trial.of_target(target).evidence(criterion), limit) for target, limit in limits]
        elif self.max_error is not None:
            demands.append(Demand(evidence, self.max_error))
        return demands
