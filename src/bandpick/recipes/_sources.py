"""Which inputs of some fitted transformers a few of their outputs are computed from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models import KnowsSources
from bandpick.recipes._preparation import through


def sources(steps: Sequence[Any], inputs: Floats, columns: Indices) -> Indices:
    """The columns of `inputs` that `columns` of the output of `steps` depend on."""
    if not all(isinstance(step, KnowsSources) for step in steps):
        return _probed(steps, inputs, columns)
    needed = np.isin(np.arange(through(steps, inputs).shape[1]), columns)
    for step in reversed(steps):
        needed = step._sources(needed)
    return np.flatnonzero(needed)


def _probed(steps: Sequence[Any], rows: Floats, columns: Indices) -> Indices:
    """For any transformer: the channels that change `columns` of the output when they are disturbed."""
    expected = through(steps, rows)[:, columns]
    tolerance = 1e-9 * np.abs(expected).max(axis=0)
    disturbance = np.random.default_rng(0).uniform(0.5, 2, rows.shape) * np.abs(rows).max()

    def matters(disturbed: Mask) -> bool:
        try:
            outputs = (through(steps, rows + sign * disturbance * disturbed)[:, columns] for sign in (1, -1))
            return not all((np.abs(output - expected) <= tolerance).all() for output in outputs)
        except ValueError:  # the transformer refuses such values, so they cannot be shown to be harmless
            return True

    channels = np.arange(rows.shape[1])
    needed: list[int] = []
    blocks, budget = [channels], 500
    while blocks:  # halve each block that matters; once the budget is spent, what is left counts as needed
        block = blocks.pop(0)
        budget -= 1
        if budget < 0 or matters(np.isin(channels, block)):
            if budget < 0 or len(block) == 1:
                needed.extend(block)
            else:
                blocks.extend(np.array_split(block, 2))
    return np.sort(np.array(needed, dtype=np.intp))
