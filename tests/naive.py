"""Slow, obvious twins of what the engine computes."""

import numpy as np


def standardise(values, scale):
    spread = values.std(axis=0, ddof=1) if scale else np.ones(values.shape[1])
    return values.mean(axis=0), np.where(np.ptp(values, axis=0) == 0, np.inf, spread)


def nipals(X, Y, n_components, scale=True):
    """Textbook PLS with deflation of X: the weights, scores, loadings and target loadings, one column a component."""
    (x_mean, x_spread), (y_mean, y_spread) = standardise(X, scale), standardise(Y, scale)
    E, F = (X - x_mean) / x_spread, (Y - y_mean) / y_spread
    parts = []
    for _ in range(min(n_components, np.linalg.matrix_rank(E, tol=1e-11 * np.linalg.norm(E)))):
        w = np.linalg.svd(E.T @ F, full_matrices=False)[0][:, 0]
        t = E @ w
        p, q = E.T @ t / (t @ t), F.T @ t / (t @ t)
        E, F = E - np.outer(t, p), F - np.outer(t, q)
        parts.append((w, t, p, q))
    return [np.column_stack(part) for part in zip(*parts, strict=True)]


def coefficients(X, y, n_components, scale=True):
    """(columns, targets), for scaled columns and raw targets."""
    Y = y.reshape(len(y), -1)
    W, _, P, Q = nipals(X, Y, n_components, scale)
    return W @ np.linalg.solve(P.T @ W, Q.T) * standardise(Y, scale)[1]


def predict(X, y, X_new, n_components, scale=True):
    mean, spread = standardise(X, scale)
    return (X_new - mean) / spread @ coefficients(X, y, n_components, scale) + y.mean(axis=0)


def press(X, y, splits, n_components, scale=True):
    """Each fold's sum of squared errors, over all targets."""
    Y = y.reshape(len(y), -1)
    return np.array([((predict(X[a], Y[a], X[b], n_components, scale) - Y[b]) ** 2).sum() for a, b in splits])


def rmsecv(X, y, splits, n_components, scale=True):
    return np.sqrt(press(X, y, splits, n_components, scale).sum() / sum(len(test) for _, test in splits))


def interleaved(y, n_folds):
    """Folds by position after a stable sort by y."""
    fold = np.empty(len(y), int)
    fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]
