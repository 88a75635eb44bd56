import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupShuffleSplit, KFold
from sklearn.neighbors import KNeighborsRegressor
from toy_selectors import numbers, toy_data, toy_study

from bandpick import PLSDA, VIP, Dataset, KennardStone, StepwiseSelection
from bandpick.benchmarking.plan import outer_splits

X, y = toy_data()[:2]
GROUPS = np.arange(30) % 10


def replicate_scans(n_samples=30):
    """Three scans of each sample, whose target has nothing to do with its spectrum."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_samples), 3)
    scans = rng.normal(size=(n_samples, 60))[groups] + rng.normal(0, 0.01, (len(groups), 60))
    return scans, rng.normal(size=n_samples)[groups], groups


@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans())
def test_a_split_uses_every_row_once_and_keeps_groups_and_classes(seed, grouped, classes):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(21), rng.integers(1, 4, 21) if grouped else 1))
    labels = np.where(groups == 20, 9, groups % 3)  # one class has a single sample
    dataset = Dataset(rng.random((len(groups), 2)), labels, groups=groups if grouped else None, classes=classes)
    for train, test in outer_splits(dataset, None, 2, seed):
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert set(groups[train]).isdisjoint(groups[test])
        assert not classes or (set(labels[train]), set(labels[test])) == ({0, 1, 2, 9}, {0, 1, 2})


def test_replicates_show_no_skill_unless_the_users_own_splits_part_them(recwarn):
    scans, target, groups = replicate_scans()

    def share_of_variance(dataset, cv=None):
        result = toy_study(data=dataset, methods=VIP(), features=30, n_runs=8, cv=cv)
        return result.get_regression_data().mean(axis=None) / target.var()

    assert share_of_variance(Dataset(scans, target, groups=groups)) > 0.8
    assert not recwarn.list
    for cv in (None, 4):
        with pytest.warns(UserWarning, match="90 rows are 30 samples.*kept together"):
            assert share_of_variance(ungrouped := Dataset(scans, target), cv) > 0.8
    assert ungrouped.groups is None
    with pytest.warns(UserWarning, match="90 rows look like replicate scans.*groups="):
        assert share_of_variance(ungrouped, KFold(5, shuffle=True)) < 0.4


def test_scans_are_found_by_their_ids_beside_rows_without_a_class():
    ids, classes = np.arange(30) // 2, np.where(np.arange(30) < 2, None, np.array(["a", "b"])[np.arange(30) // 2 % 2])
    with pytest.warns(UserWarning, match="repeated ids|lack a target"):
        result = toy_study(data=Dataset(X, classes, ids=ids), methods=VIP())
    assert all(set(ids[2:][train]).isdisjoint(ids[2:][test]) for train, test in result.get_splits())


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored by KFold")
@pytest.mark.parametrize("selector", [SequentialFeatureSelector, StepwiseSelection])
def test_groups_stay_whole_in_the_inner_folds_of_any_selector(selector):
    class Watchful(KNeighborsRegressor):
        def predict(self, X):
            assert self.kneighbors(X)[0].min() > 0, "a scan of this sample was trained on"
            return super().predict(X)

    dataset = Dataset(X[GROUPS, :3], y[GROUPS], groups=GROUPS)
    assert toy_study(data=dataset, methods=selector(Watchful(1), cv=3), features=1).failures == []
    with pytest.warns(UserWarning, match="on both sides"):
        toy_study(data=dataset, methods=selector(Ridge(), cv=KFold(3)), features=1)


@pytest.mark.parametrize("labels", [np.array(["low", "high"]), np.array([10, 3]), np.array([False, True])])
def test_classes_are_judged_by_accuracy_with_their_own_labels(labels):
    classes = labels[(y > np.quantile(y, 0.6)).astype(int)]
    result = toy_study(data=Dataset(X, classes, classes=True), methods=VIP(), features=4)
    assert result.greater_is_better == {"accuracy_score": True}
    train, test = result.get_splits()[0]
    (full,) = result.get_predictions(method="full spectrum", sample=0)
    assert full.predicted.tolist() == PLSDA().fit(X[train], classes[train]).predict(X[test]).tolist()
    assert set(result.get_predictions(method="no model")[0].predicted) == {labels[0]}
    (found,) = result.get_predictions(method="VIP", sample=0)
    assert set(found.predicted) <= set(labels)
    assert result.get_regression_data(sample=0).iloc[0, 0] == pytest.approx(np.mean(found.predicted == classes[test]))


def test_quantities_and_classes_each_get_their_own_default_metric():
    result = toy_study(data=[toy_data(), Dataset(X, y > 1, "classes")])
    counts = result.to_frame().groupby("dataset")[["mean_squared_error", "accuracy_score"]].count()
    assert counts.loc[["toy", "classes"]].to_numpy().tolist() == [[4, 0], [0, 4]]


def test_several_targets_are_predicted_together():
    targets = np.column_stack([y, X[:, 6]])
    result = toy_study(data=Dataset(X, targets), methods=VIP())
    assert {found.predicted.shape for found in result.get_predictions()} == {(6, 2)}
    found = result.get_predictions(method="VIP")[0]
    expected = np.mean((found.predicted - targets[found.rows]) ** 2)
    assert result.get_regression_data().iloc[0, 0] == pytest.approx(expected)


def test_rows_without_a_target_are_dropped_and_counted():
    gappy = np.where(np.isin(np.arange(30), [0, 7]), np.nan, y)
    with pytest.warns(UserWarning, match="2 rows lack a target.*28 remain"):
        result = toy_study(data=(X, gappy, "toy", 0.7))
    rows = result.get_meta()["rows"]
    assert (result.get_meta()["n_dropped"], rows[:7].tolist()) == (2, [1, 2, 3, 4, 5, 6, 8])
    assert numbers(result) == numbers(toy_study(data=(X[rows], y[rows], "toy", 0.7)))
    with pytest.warns(UserWarning, match="lack a target"):
        result = toy_study(data=(X, gappy, "toy", 0.7), cv=[(range(10, 30), [6, 7, 8])])
    assert rows[result.get_splits()[0][1]].tolist() == [6, 8]


def test_a_fixed_test_set_is_tested_in_every_run_and_never_trained_on():
    dataset = Dataset(X, y, test=[3, 4, 5, 6])
    assert [test.tolist() for _, test in toy_study(data=dataset).get_splits()] == [[3, 4, 5, 6]] * 2
    with pytest.raises(ValueError, match="fixed test set"):
        toy_study(data=dataset, cv=3)


def test_cv_gives_a_run_for_each_of_its_splits():
    folds = toy_study(data=Dataset(X, y, groups=GROUPS), cv=5)
    assert folds.n_runs == 5
    assert sorted(row for _, test in folds.get_splits() for row in test) == list(range(30))
    np.testing.assert_equal(toy_study(cv=KennardStone(0.7)).get_splits(), list(KennardStone(0.7).split(X)))


def test_an_unseeded_splitter_follows_the_studys_seed_and_stays_unseeded():
    splitter, dataset = GroupShuffleSplit(2), Dataset(X, y, groups=GROUPS)
    assert numbers(toy_study(data=dataset, cv=splitter)) == numbers(toy_study(data=dataset, cv=splitter))
    assert splitter.random_state is None


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_splits_that_part_a_group_are_refused():
    with pytest.raises(ValueError, match="group '0' on both sides"):
        toy_study(data=Dataset(X, y, groups=GROUPS), cv=KFold(3))
