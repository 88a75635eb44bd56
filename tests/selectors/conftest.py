import numpy as np
import pytest


@pytest.fixture
def data():
    """Column 4 matters most, then 0, then 2."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    return X, 4 * X[:, 4] + 2 * X[:, 0] + X[:, 2] + 0.1 * rng.normal(size=40)
