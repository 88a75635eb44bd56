"""The full-spectrum model that teaches the searches and the models of a study."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from bandpick._arrays import Floats
from bandpick.data import Dataset


@dataclass(frozen=True, eq=False)
class Teacher:
    """A blend, which is fitted to the raw training rows of each split, and further spectra to be taught on.

    Attributes
    ----------
    blend : estimator
    unlabelled : Dataset or None
        Rows without a target. None of them is a scan of a labelled sample.
    labelled_batches : ndarray or None
        The batch of each row that splits are made of.
    """

    blend: Any
    unlabelled: Dataset | None = None
    labelled_batches: Any = None

    def unlabelled_for(self, training: Dataset) -> Floats | None:
        """The unlabelled rows of the batches that are not held out, and with no gaps unless `training` has some."""
        if (rows := self.unlabelled) is None:
            return None
        allowed = np.isnan(training.X).any() | ~np.isnan(rows.X).any(axis=1)
        if self.labelled_batches is not None:
            held_out = np.setdiff1d(self.labelled_batches, np.asarray(training.batches))
            allowed &= ~np.isin(np.asarray(rows.batches), held_out)
        return rows.X[allowed] if allowed.any() else None


def takes_lesson(estimator: Any) -> bool:
    """Whether the `fit` of a selector or model, or of a pipeline's last step, names the argument `lesson`."""
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return "lesson" in inspect.signature(last.fit).parameters
