import numpy as np
from scripted import Scripted
from synthetic import PLAIN, spectra

from bandpick import Dataset, recommend


def study(dataset, **options):
    return recommend(dataset, 1, [Scripted([0])], **PLAIN | options)


def test_a_band_that_loses_a_class_does_not_pass_however_wide_the_margin():
    y = np.repeat(["oak", "pine", "yew"], [140, 140, 20])
    X = np.random.default_rng(0).normal(size=(300, 2)) + 12 * np.c_[y == "oak", y == "yew"]
    advice = study(Dataset(X, y), model="lda", margin=0.15)  # the one band cannot tell the 20 yews from the pines
    assert advice.cost_interval[1] < 0.15
    assert (advice.outcome, advice.chance) == ("keep_full_spectrum", 0)
    assert advice.headline.endswith("or loses a class.")


def test_groups_are_counted_beside_the_samples():
    advice = study(Dataset(*spectra(40, 6, bands=(1,)), groups=np.arange(40) // 2))
    assert "With only 40 rows in 20 groups, the intervals are rough." in advice.notes


def test_evenly_spaced_bands_that_beat_the_search_are_named():
    X = np.random.default_rng(0).normal(size=(40, 3))
    advice = study(Dataset(X, X[:, 1] + 0.1 * X[:, 2], axis=[900, 950, 1000], unit="nm"), max_error=5)
    assert advice.notes[-1].endswith("so the search added nothing. They are 950 nm.")


def test_the_verdict_itself_names_a_small_class_that_loses_much_with_selected_bands():
    y = np.repeat(["oak", "pine", "yew"], [300, 300, 8])
    X = np.random.default_rng(0).normal(size=(608, 2)) + 12 * np.c_[y == "oak", y == "yew"]
    X[-5:, 0] = -12  # so the one band recognises five of the eight yews
    advice = study(Dataset(X, y), model="forest")
    assert advice.outcome == "select"
    assert "falls from 100% to 62% for 'yew' (8 rows). If each class" in " ".join(advice.verdict)
