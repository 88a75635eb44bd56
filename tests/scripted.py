"""Selectors whose choices are known, for tests of what is done with a benchmark's results."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from bandpick import benchmark


class Scripted(SelectorMixin, BaseEstimator):
    """Takes the first of `columns`, or random ones. It fails at the sizes in `fails_at`, or on odd seeds if `flaky`."""

    def __init__(self, columns=None, fails_at=(), flaky=False, message="no luck", k=2, random_state=None):
        self.columns = columns
        self.fails_at = fails_at
        self.flaky = flaky
        self.message = message
        self.k = k
        self.random_state = random_state

    def fit(self, X, y):
        if self.k in self.fails_at or (self.flaky and self.random_state % 2):
            raise RuntimeError(self.message)
        order = self.columns or np.random.default_rng(self.random_state).permutation(X.shape[1])
        self.n_features_in_ = X.shape[1]
        self.support_ = np.isin(np.arange(X.shape[1]), order[: self.k])
        return self

    def _get_support_mask(self):
        return self.support_


def run(data, features, methods, n_runs=6, **options):
    """A quiet, seeded benchmark of {name: selector}."""
    named = [(selector, name) for name, selector in methods.items()]
    with warnings.catch_warnings(action="ignore"):
        return benchmark(data, features, named, n_runs, random_state=0, error_log_file=None, verbose=False, **options)


def interrupted(data, features, methods, store, after):
    """Start a benchmark in `store`, and press Ctrl-C when the first method has been fitted `after` times."""
    calls = iter(range(after))

    class Impatient(Scripted):
        def fit(self, X, y):
            if next(calls, None) is None:
                raise KeyboardInterrupt
            return super().fit(X, y)

    first = next(iter(methods))
    try:
        run(data, features, methods | {first: Impatient(**methods[first].get_params())}, store=store)
    except KeyboardInterrupt:
        return
    raise AssertionError("The benchmark finished.")
