"""Synthetic data for the tests."""

import numpy as np


def spectra(n_samples=60, n_columns=80, bands=(20, 55), noise=0.002, seed=0):
    """Smooth, collinear spectra: broad interferents and a baseline, plus one narrow peak at each of `bands`.

    The target is the sum of the narrow peaks' heights, so a model needs every band.
    """
    rng = np.random.default_rng(seed)
    axis = np.arange(n_columns)

    def peaks(centres, width):
        return np.exp(-0.5 * ((axis - np.asarray(centres)[:, None]) / width) ** 2)

    heights = rng.uniform(0, 1, (n_samples, len(bands)))
    interferents = rng.uniform(0, 0.1, (n_samples, 3)) @ peaks(np.array([0.1, 0.5, 0.9]) * n_columns, n_columns / 5)
    baseline = 0.5 + axis / n_columns + rng.normal(0, 0.01, (n_samples, 1))
    X = 0.3 * heights @ peaks(bands, 1.5) + interferents + baseline + rng.normal(0, noise, (n_samples, n_columns))
    return X, heights.sum(axis=1) + rng.normal(0, 0.01, n_samples)


# The cheapest study: plain PLS on both sides, and the rows as they are.
PLAIN = {"model": "pls", "reference": "same", "validation": "given", "n_runs": 5, "random_state": 0, "verbose": False}
