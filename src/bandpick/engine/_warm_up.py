"""Load or compile the kernels ahead of time, so that no stopwatch runs meanwhile."""

from functools import cache

import numpy as np

from bandpick.engine._engine import Engine
from bandpick.engine._gram_form import LANES


@cache
def warm_up() -> None:
    """Run every kernel once, on a tiny problem."""
    X, rows = np.random.default_rng(0).random((8, 3)), np.arange(8)
    splits = [(rows[:4], rows[4:]), (rows[4:], rows[:4])]
    engine = Engine(X[:, :2], X[:, 2:], scale=True, error_weights=np.ones(1), splits=splits)
    table = np.tile(np.arange(2), (LANES, 1))
    engine.press(table, 1)
    engine.press(table[:1], 1)
    engine.fit(table, np.ones(LANES, np.intp))
