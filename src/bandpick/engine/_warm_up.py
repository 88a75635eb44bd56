"""Load or compile the kernels ahead of time, so that no stopwatch runs meanwhile."""

from functools import cache

import numpy as np

from bandpick.engine._engine import Engine, Neighbourhood
from bandpick.engine._projections import projection_chains


@cache
def warm_up() -> None:
    """Run every kernel once, on a tiny problem."""
    X, rows = np.random.default_rng(0).random((8, 21)), np.arange(8)
    splits = [(rows[:4], rows[4:]), (rows[4:], rows[:4])]
    engine = Engine(X[:, 1:], X[:, :1], scale=True, error_weights=np.ones(1), splits=splits)
    base, singles = np.arange(8, 20), np.arange(8).reshape(8, 1)
    engine.press(singles, 1)  # the Gram form
    engine.press(singles[:1], 1)  # the data form
    engine.press(np.hstack([np.tile(base, (8, 1)), singles]), 1, Neighbourhood(base, singles, False))  # the kernel form
    engine.fit(singles, np.ones(8, np.intp))
    projection_chains(X, 2, 1)
