"""Make a curved model one whose bias a unit can subtract.

Zeroing corrects the predictions, not the readings. A unit's mean error must therefore move all its predictions by the
same amount, as it does in a linear model. So the model is fitted again, on rows that have such errors, and whose
targets have moved with them along its overall slope.
"""

import copy
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data import Dataset
from bandpick.models.blend import Lesson

_SHARE = 0.5  # of the errors' true size, since the full size would spread the kernels thin


def with_mean_errors(
    model: Any, X: Floats, rows: Dataset, lesson: Lesson, errors: Floats
) -> tuple[Floats, Dataset, Lesson]:
    """The columns `X`, the `rows` and the `lesson` that `model` was fitted to, each row moved by its `errors`."""
    both, errors = np.vstack([X, lesson.X]), _SHARE * errors
    slopes = np.linalg.lstsq(both - both.mean(axis=0), model.predict(both).reshape(len(both), -1))[0]
    (X, taught), (changes, taught_changes) = (np.split(one, [len(X)]) for one in (both + errors, errors @ slopes))
    moved = copy.copy(rows)
    moved.y = rows.y + changes.reshape(np.shape(rows.y))  # type: ignore[arg-type]
    return X, moved, lesson._replace(X=taught, predicted=lesson.predicted + taught_changes)
