"""Forward selection beside mlxtend's, on the same data and folds. Both must pick the same columns."""

import numpy as np
import pandas as pd
from common import data_folder, in_turns, report, tidy
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier

from bandpick import ForwardFeatureGroupSelection


def compare(what, estimator, X, y, n_steps, *, at_least, repeats, fgroups=None, **options):
    members = None if fgroups is None else [np.flatnonzero(fgroups == group).tolist() for group in np.unique(fgroups)]
    ours = ForwardFeatureGroupSelection(estimator, k_groups=n_steps, fgroups=fgroups, **options)
    theirs = SequentialFeatureSelector(estimator, n_steps, feature_groups=members, **options)
    our_time, their_time = in_turns(lambda: ours.fit(X, y), lambda: theirs.fit(X, y), rounds=repeats)
    assert ours.k_feature_idx_ == theirs.k_feature_idx_
    assert np.isclose(ours.k_score_, theirs.k_score_, rtol=1e-9, atol=0)
    note = f"{our_time:.3g} s against {their_time:.3g} s"
    report(f"Stepwise, {what}: times mlxtend's speed", their_time / our_time, at_least=at_least, note=note)


def main(small=False):
    """`small` only checks that the script runs."""
    repeats = 1 if small else 3
    spectra, others = tidy("gasoline")
    X = spectra.to_numpy()[:, :: 40 if small else 1]
    options = {"scoring": "neg_mean_squared_error", "at_least": 200, "repeats": repeats}
    compare("Ridge, 3 columns of gasoline", Ridge(alpha=1e-4), X, others["octane"].to_numpy(), 3, **options)

    table = pd.read_csv(data_folder() / "modis.csv")
    bands = table.filter(regex=r"_t0[1-4]$" if small else r"_t\d\d$")
    dates, folds = np.array([name[-3:] for name in bands]), PredefinedSplit(table["location_group"] % 5)
    options = {"fgroups": dates, "cv": folds, "scoring": "accuracy", "at_least": 10, "repeats": repeats}
    compare("LDA, 4 dates of MODIS", LinearDiscriminantAnalysis(), bands, table["label"], 4, **options)

    X, y = load_wine(return_X_y=True)
    options = {"scoring": "accuracy", "at_least": 1, "repeats": repeats}
    compare("k-nearest neighbours, 8 columns of wine", KNeighborsClassifier(4), X, y, 1 if small else 8, **options)


if __name__ == "__main__":
    main()
