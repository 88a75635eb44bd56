"""The engine beside its peers, for speed.py: 5 folds, 10 components, distinct random subsets, set-up included."""

import contextlib
import io
import time
from functools import partial

import numpy as np
from common import in_turns
from ikpls.fast_cross_validation.numpy import PLS as FastCrossValidation
from ikpls.numpy import PLS as ImprovedKernel
from n4m.roles import PLSRegression as Nirs4all
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold, cross_val_score

from bandpick import PLSScorer

N_SUBSETS, N_SAMPLED, N_COMPONENTS = 2000, 5, 10


def random_subsets(n_subsets, size, n_columns):
    subsets = np.sort(np.random.default_rng(0).random((n_subsets, n_columns)).argsort()[:, :size])
    assert len(np.unique(subsets, axis=0)) == n_subsets
    return subsets


def ours(X, y, subsets):
    return PLSScorer(X, y, PLSRegression(N_COMPONENTS), KFold(5)).score(subsets).fold_mse


def scikit_learn(X, y, subsets):
    model = PLSRegression(N_COMPONENTS)
    return [-cross_val_score(model, X[:, subset], y, cv=5, scoring="neg_mean_squared_error") for subset in subsets]


def by_folds(predict, X, y, subsets):
    def error(X, train, test):
        return np.mean((predict(X[train], y[train], X[test]).reshape(y[test].shape) - y[test]) ** 2)

    splits = list(KFold(5).split(X))
    return [[error(X[:, subset], *split) for split in splits] for subset in subsets]


def ikpls(algorithm, X, y, new):
    return ImprovedKernel(algorithm).fit(X, y, N_COMPONENTS).predict(new, n_components=N_COMPONENTS)


def nirs4all(X, y, new):
    return Nirs4all(n_components=N_COMPONENTS).fit(X, y).predict(new)


def ikpls_fast(algorithm, X, y, subsets):
    def error(measured, predicted):
        return np.mean((predicted[-1] - measured) ** 2)

    fold = np.concatenate([np.full(len(test), number) for number, (_, test) in enumerate(KFold(5).split(X))])
    run = partial(FastCrossValidation(algorithm).cross_validate, n_jobs=1, verbose=0)
    with contextlib.redirect_stdout(io.StringIO()):
        return [list(run(X[:, subset], y, N_COMPONENTS, fold, error).values()) for subset in subsets]


PEERS = {
    "scikit-learn": [scikit_learn],
    "ikpls": [way for n in (1, 2) for way in (partial(by_folds, partial(ikpls, n)), partial(ikpls_fast, n))],
    "nirs4all-methods": [partial(by_folds, nirs4all)],
}


def compare(X, y, size):
    """The seconds per subset of the engine, and of each peer in its fastest way. All must give the same errors."""
    subsets = random_subsets(N_SUBSETS, size, X.shape[1])
    sample, errors, ways = subsets[:N_SAMPLED], ours(X, y, subsets), [way for some in PEERS.values() for way in some]
    for way in ways:
        np.testing.assert_allclose(errors[:N_SAMPLED], way(X, y, sample), rtol=1e-6)
    works = partial(ours, X, y, subsets), *(partial(way, X, y, sample) for way in ways)
    own, *times = in_turns(*works, rounds=4, clock=time.process_time)
    each = dict(zip(ways, np.array(times) / N_SAMPLED, strict=True))
    return own / N_SUBSETS, [min(each[way] for way in some) for some in PEERS.values()]
