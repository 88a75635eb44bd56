"""Adjust another season of a scene to the one that a model was fitted to."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data import Dataset, season_statistics
from bandpick.export._program import Program

_DAMPINGS = (1.0, 0.3, 0.1, 0.03)  # variances of the change from year to year, in those of an input
_AFFORDABLE, _ENOUGH_ROWS = 0.03, 3000  # the rise of the error rate in the model's own season


class Adjustment(NamedTuple):
    """Brings the inputs of another season to the model's own."""

    before: Floats  # the means
    matrix: Floats
    after: Floats

    @classmethod
    def of(cls, program: Program, statistics: Floats, sample: Floats, damping: float) -> "Adjustment":
        """Give a sample of the area the means and the deviations in `statistics`.

        Small differences between dates are mostly those of one year's weather and haze. With `damping`, each principal
        component of the calibration therefore shrinks as in a Wiener filter for noise of that variance.
        """
        table = pd.DataFrame(sample)
        before, spreads = table.mean().fillna(0).to_numpy(), table.std().to_numpy()
        matrix = np.diag(np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0))
        if damping and (known := program.range) is not None:
            matrix = matrix @ known.axes.T * (known.variances / (known.variances + damping)) @ known.axes
        spreads = (np.nan_to_num(table.dropna(how="all").to_numpy() - before) @ matrix).std(axis=0)
        gains = np.divide(statistics[:, 1], spreads, out=np.zeros(len(spreads)), where=spreads > 0)
        return cls(before, matrix * gains, statistics[:, 0])

    def apply(self, values: Floats) -> Floats:
        """The inputs run along the first axis. A gap gets the mean, unless all of a sample's inputs are missing."""
        adjusted = np.nan_to_num(values.T - self.before) @ self.matrix + self.after
        return np.where(np.isnan(values).all(axis=0), np.nan, adjusted.T)


def describe_season(document: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Return what it takes to adjust another season of a scene, in terms of the inputs as the model has filled them.

    The damping is the strongest that costs little in the model's own season. A model of several years needs none.
    """
    sample, program = dataset.origin.sample, Program(document)
    if sample is None or sample.shape[1] != dataset.X.shape[1] or not document["classes"] or document["filters"]:
        return {}
    sample = sample[:, program.channels]
    sample, X = (program.completed(X) for X in (sample[~np.isnan(sample).all(axis=1)], dataset.X[:, program.channels]))
    if not np.isfinite(statistics := season_statistics(sample, X, dataset.y)).all():
        return {}
    rows = slice(None, None, len(X) // _ENOUGH_ROWS + 1)
    truth = pd.Index(document["classes"]).get_indexer(pd.Index(np.asarray(dataset.y)[rows]))

    def error(damping: float) -> float:
        adjusted = Adjustment.of(program, statistics, sample, damping).apply(X[rows].T).T
        return float(np.mean(program.run(adjusted).prediction.argmax(axis=1) != truth))

    limit = error(0) + _AFFORDABLE
    affordable = (damping for damping in _DAMPINGS if len(dataset.origin.views) == 1 and error(damping) <= limit)
    return {"season": statistics.tolist(), "damping": next(affordable, 0.0)}
