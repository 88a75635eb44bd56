"""The study finds out by itself which rows belong together, and validates that way."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from synthetic import PLAIN, spectra

from bandpick import Advice, Dataset, StudySpec, recommend
from bandpick.study import Study
from bandpick.validation import Probe, ValidationDesign, _probe

AUTO = PLAIN | {"validation": "auto", "sizes": 3, "methods": "exchange"}
X, Y = spectra(120, 30, bands=(6, 17))
RNG = np.random.default_rng(0)
BLOCK = np.arange(120) // 12
# Each block has its own spectrum and its own level of the target, and nothing else links the two.
CONFOUNDED = RNG.normal(size=(10, 30))[BLOCK] + 0.2 * RNG.normal(size=(120, 30)), RNG.normal(size=10)[BLOCK] + 0.1 * Y
SHUFFLED = RNG.permutation(120)
EAST, NORTH = (RNG.uniform(0, 50, 10)[BLOCK] + RNG.normal(0, 0.1, 120) for _ in range(2))
DAYS = pd.date_range("2024-03-01", periods=120)


def rows_of(dataset, **settings):
    return Study(dataset, StudySpec(**settings))._rows


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"HarvestYear": 2000.0 + BLOCK}, "batches"),
        ({"herd": [f"H{block}" for block in BLOCK]}, "batches"),
        ({"measured": DAYS}, "time"),
        ({"scan_date": DAYS.strftime("%Y-%m-%d")}, "time"),
        ({"scanned": DAYS.strftime("%m/%d/%Y")}, "time"),
        ({"Date": DAYS.strftime("%d %b %Y")}, "time"),
        ({"lon": EAST, "lat": NORTH}, "places"),
        ({".geo": [f'{{"type":"Point","coordinates":[{x},{y}]}}' for x, y in zip(EAST, NORTH, strict=True)]}, "places"),
    ],
)
def test_a_signal_that_is_only_the_block_is_no_signal(fields, kind, tmp_path):
    dataset = Dataset(*CONFOUNDED, fields=fields).take(SHUFFLED)
    advice = Advice.load(recommend(dataset, **AUTO).store(tmp_path / "study"))
    assert (advice.validated_on, advice.outcome, advice.model) == (kind, "no_signal", None)
    assert {"batches": "new batches", "time": "later samples", "places": "new places"}[kind] in advice.headline
    assert rows_of(dataset, validation="given").validated_on == "samples"


def test_drift_shows_in_the_order_of_the_rows_and_a_period_is_never_interpolated():
    rng = np.random.default_rng(1)
    advice = recommend(Dataset(rng.normal(size=(120, 30)).cumsum(axis=0), rng.normal(size=120).cumsum()), **AUTO)
    assert advice.validated_on == "time"
    assert advice.outcome != "select"
    for train, test in advice.held_out.splits:
        assert train.max() < test.min() - 12 or train.min() > test.max() + 12
    assert sorted(np.concatenate([test for _, test in advice.held_out.splits])) == list(range(120))


@pytest.mark.parametrize(
    "fields",
    [
        {"integration_time": np.full(120, 50)},
        {"minutes": np.arange(120) / 4},
        {"shift": np.where(BLOCK < 5, "early", "late")},
        {"lon": RNG.uniform(0, 9, 120), "lat": RNG.uniform(0, 9, 120)},
    ],
)
def test_no_other_column_hides_a_drift(fields):
    rng = np.random.default_rng(1)
    walks = Dataset(rng.normal(size=(120, 30)).cumsum(axis=0), rng.normal(size=120).cumsum(), fields=fields)
    assert rows_of(walks).validated_on == "time"


def test_dilution_series_are_left_out_whole_and_are_no_drift():
    rng, series = np.random.default_rng(0), np.arange(120) // 8
    y = rng.uniform(0, 20, 15)[series] + 0.2 * (np.arange(120) % 8)
    readings = rng.normal(size=(15, 30))[series] + 0.1 * y[:, None] + rng.normal(0, 0.4, (120, 30))
    rows = rows_of(Dataset(readings, y))
    assert rows.validated_on == "batches"
    assert (pd.Series(rows.studied.batches).groupby(series).nunique() == 1).mean() > 0.8


def test_under_a_trend_the_guess_to_beat_is_the_nearest_period():
    y = np.arange(120.0) + RNG.normal(size=120)
    held_out = recommend(Dataset(X, y, batches=BLOCK), **AUTO).held_out
    held_out.splits = ValidationDesign(120, batches=BLOCK).folds_in_time()
    guessed = held_out._latest(recommend(Dataset(X, y), **AUTO).criterion)[0]
    assert guessed[[0, 119]] == pytest.approx([y[24:36].mean(), y[84:96].mean()])


@pytest.mark.parametrize("seed", range(10))
def test_no_false_alarm_from_sorting_or_from_a_batch_that_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    curved = np.exp(2 * Y / Y.std()) if seed % 2 else np.where(np.median(Y) < Y, "high", "low")
    dataset = Dataset(X, curved, fields={"batch": rng.integers(2 + seed, size=120)})
    for order in rng.permutation(120), np.argsort(Y), np.argsort(-Y):
        assert rows_of(dataset.take(order)).validated_on == "samples"


def test_a_variety_that_leaves_the_signal_is_no_batch_but_a_year_is():
    shifted = Y + 0.4 * Y.std() * RNG.normal(size=10)[BLOCK]
    marked = X + 0.1 * X.std() * RNG.normal(size=(10, 30))[BLOCK]
    kinds = [rows_of(Dataset(marked, shifted, fields={name: BLOCK})).validated_on for name in ("variety", "year")]
    assert kinds == ["samples", "batches"]


def test_batches_that_hold_whole_classes_are_named_and_not_left_out():
    rows = rows_of(Dataset(X, np.array(list("abc"))[BLOCK % 3], fields={"site": BLOCK % 3}))
    assert rows.validated_on == "samples"
    assert "'site' would remove whole classes" in rows.reasons[0]


SAMPLE = np.arange(120) // 3


@pytest.mark.parametrize(
    "naming",
    [
        {"ids": SAMPLE},
        *(
            {"ids": [form.format(one, scan % 3 + 1) for scan, one in enumerate(SAMPLE)]}
            for form in ("A{}_{}", "{} ({})")
        ),
        {"ids": [f"leaf-{one}{'abc'[scan % 3]}.spc" for scan, one in enumerate(SAMPLE)]},
        {"fields": {"SampleID": SAMPLE}},
        {"fields": {"oil": SAMPLE}},
    ],
)
def test_the_scans_of_a_sample_stay_together(naming):
    rows = rows_of(Dataset(X, np.array(["ill", "well"])[SAMPLE % 2], **naming).take(SHUFFLED))
    assert rows.validated_on == "groups"
    assert rows.studied.groups.tolist() == pd.factorize(SAMPLE[SHUFFLED])[0].tolist()


@pytest.mark.parametrize("form", ["S_{row}", "{kind}_{place}", "{kind}", "tray{block}_{well}"])
def test_names_that_only_count_or_give_the_class_are_no_samples(form):
    kinds = np.array(list("abcdef"))[RNG.permutation(120) % 6]
    ids = [
        form.format(row=n, kind=kind, place=list(kinds[:n]).count(kind), block=n // 12, well=n % 12)
        for n, kind in enumerate(kinds)
    ]
    assert rows_of(Dataset(X, kinds, ids=ids)).studied.groups is None


def test_identical_spectra_stay_together_within_declared_groups_too():
    rows = rows_of(Dataset(X[[*range(100), *range(20)]], Y, groups=np.arange(120) // 2))
    assert rows.studied.groups.tolist() == [*np.arange(100) // 2, *np.arange(20) // 2]


def test_copies_of_training_rows_are_no_test():
    with pytest.raises(ValueError, match="20 of the 20 rows of the test set are copies"):
        rows_of(Dataset(X[[*range(100), *range(20)]], Y, test=range(100, 120)))
    assert len(rows_of(Dataset(X[[*range(117), *range(3)]], Y, test=range(100, 120))).test.X) == 17


def test_rounded_copies_are_no_test_either_and_further_scans_are_pointed_out():
    with pytest.raises(ValueError, match="20 of the 20 rows of the test set are copies"):
        rows_of(Dataset(np.vstack([X[:100], X[:20].round(4)]), Y, test=range(100, 120)))
    ids = [f"A{one}_{row % 3 + 1}" for row, one in enumerate(SAMPLE)]
    rows = rows_of(Dataset(X, Y[SAMPLE], ids=ids, test=range(2, 120, 3)))
    assert "40 of the 40 test rows are the same samples" in rows.notes[0]


def test_two_batches_are_each_predicted_from_the_other():
    advice = recommend(Dataset(X, Y, batches=np.where(BLOCK % 2, "A", "B")), **AUTO)
    assert advice.merit_by_batch.index.tolist() == ["A", "B"]
    assert "on the other batch" in advice.headline


def test_the_probe_has_the_error_of_refitting_without_each_block(monkeypatch):
    monkeypatch.setattr(_probe, "_PENALTIES", [0.01])
    probe, kernel, y = Probe(X, Y[:, None], np.arange(120)), _probe._kernel(X), Y - Y.mean()
    residuals = []
    for out in (block == BLOCK for block in range(10)):
        model = KernelRidge(0.01, kernel="precomputed").fit(kernel[~out][:, ~out], y[~out])
        residuals += [*y[out] - model.predict(kernel[out][:, ~out])]
    assert probe.rise(BLOCK).over_guess == pytest.approx(np.sqrt(np.mean(np.square(residuals))) / y.std())
