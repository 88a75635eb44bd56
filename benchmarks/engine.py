"""The engine beside scikit-learn and ikpls: 5 folds, 10 components, distinct random subsets, set-up included."""

import contextlib
import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from common import guide_spectra, in_turns, report, seconds
from ikpls.fast_cross_validation.numpy import PLS as FastCrossValidation
from ikpls.numpy import PLS as ImprovedKernel
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold, cross_val_score

from bandpick import PLSScorer

N_SUBSETS, N_SAMPLED, N_COMPONENTS = 2000, 10, 10
TARGETS = {20: (1000, 100), 80: (200, 30), 350: (50, 10)}


def random_subsets(n_subsets, size, n_columns):
    subsets = np.sort(np.random.default_rng(0).random((n_subsets, n_columns)).argsort()[:, :size])
    assert len(np.unique(subsets, axis=0)) == n_subsets
    return subsets


def ours(X, y, subsets, n_jobs=1):
    return PLSScorer(X, y, PLSRegression(N_COMPONENTS), KFold(5), n_jobs=n_jobs).score(subsets).fold_mse


def scikit_learn(X, y, subsets):
    model = PLSRegression(N_COMPONENTS)
    return [-cross_val_score(model, X[:, subset], y, cv=5, scoring="neg_mean_squared_error") for subset in subsets]


def ikpls_by_folds(algorithm, X, y, subsets):
    def error(X, train, test):
        model = ImprovedKernel(algorithm).fit(X[train], y[train], N_COMPONENTS)
        return np.mean((model.predict(X[test], n_components=N_COMPONENTS).ravel() - y[test]) ** 2)

    splits = list(KFold(5).split(X))
    return [[error(X[:, subset], *split) for split in splits] for subset in subsets]


def ikpls_fast(algorithm, X, y, subsets):
    def error(measured, predicted):
        return np.mean((predicted[-1] - measured) ** 2)

    fold = np.concatenate([np.full(len(test), number) for number, (_, test) in enumerate(KFold(5).split(X))])
    run = partial(FastCrossValidation(algorithm).cross_validate, n_jobs=1, verbose=0)
    with contextlib.redirect_stdout(io.StringIO()):
        return [list(run(X[:, subset], y, N_COMPONENTS, fold, error).values()) for subset in subsets]


def operations(n_samples, size):
    """Of the two products a component, for 5 folds, on the data or on their cross-products, whichever has fewer."""
    return min(5 * N_COMPONENTS * 4 * n_samples * size, (n_samples + 5 * N_COMPONENTS * 4) * size**2)


def products(square, n_threads):
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(np.matmul, [square] * 8, [square] * 8))


def main():
    X, y = guide_spectra()
    square = np.random.default_rng(0).random((1000, 1000))
    report("`dgemm`, GFLOP/s", 2 / seconds(lambda: square @ square, 10))
    peers = [scikit_learn, *(partial(way, algorithm) for way in (ikpls_by_folds, ikpls_fast) for algorithm in (1, 2))]
    for size, (over_scikit_learn, over_ikpls) in TARGETS.items():
        subsets = random_subsets(N_SUBSETS, size, X.shape[1])
        sample, errors = subsets[:N_SAMPLED], ours(X, y, subsets)
        for peer in peers:
            np.testing.assert_allclose(errors[:N_SAMPLED], peer(X, y, sample), rtol=1e-6)
        own, *theirs = in_turns(partial(ours, X, y, subsets), *(partial(peer, X, y, sample) for peer in peers))
        own, theirs = own / N_SUBSETS, np.array(theirs) / N_SAMPLED
        note = f"{1e6 * own:.0f} µs a subset, {operations(len(X), size) / own / 1e9:.0f} GFLOP/s"
        report(f"{size} columns: times scikit-learn's speed", theirs[0] / own, at_least=over_scikit_learn, note=note)
        note = f"ikpls {1e3 * theirs[1:].min():.1f} ms, scikit-learn {1e3 * theirs[0]:.1f} ms"
        report(f"{size} columns: times ikpls's speed", theirs[1:].min() / own, at_least=over_ikpls, note=note)

    subsets = random_subsets(5 * N_SUBSETS, 80, X.shape[1])
    batch = partial(ours, X, y, subsets)
    one, two, *blas = in_turns(batch, partial(batch, n_jobs=2), *(partial(products, square, n) for n in (1, 2)))
    note = f"`dgemm` on two threads: {blas[0] / blas[1]:.2f}"
    report("Speed of two threads over one, 10,000 subsets of 80", one / two, at_least=1.7, note=note)


if __name__ == "__main__":
    main()
