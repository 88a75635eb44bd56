"""One fit of a ranking method serves all smaller sizes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from synthetic import spectra

from bandpick import CARS, MCUVE, SMC, UVE, VIP, Jackknife, SelectivityRatio, StepwiseSelection
from bandpick.recipes._selection import gives_all_sizes
from bandpick.selectors import METHODS, is_built_in, selector_named


@pytest.mark.parametrize("method", [VIP, MCUVE, UVE, Jackknife, SMC, SelectivityRatio])
@pytest.mark.parametrize("classes", [False, True])
def test_a_smaller_size_equals_a_fresh_fit(method, classes):
    X, y = spectra(40, 16, bands=(4, 11))
    X[:, [0, 7, 9]] = 1.0  # chosen last, and only if the size needs them
    y = np.array(list("abc"))[y.argsort().argsort() % 3] if classes else y
    X, options = pd.DataFrame(X).add_prefix("x"), {"mask": np.arange(16) != 2, "groups": np.arange(40) // 2}

    def fitted(size):
        return method(size, random_state=0).set_output(transform="pandas").fit(X, y, **options)

    largest = fitted(15)
    assert gives_all_sizes(largest)
    for size in 1, 6, 13:
        found, expected = largest._at_size(size), fitted(size)
        assert (found.get_params(), found.support_.tolist()) == (expected.get_params(), expected.support_.tolist())
        assert found.best_model_.get_params() == expected.best_model_.get_params()
        assert found.best_model_.feature_names_in_.tolist() == expected.best_model_.feature_names_in_.tolist()
        np.testing.assert_array_equal(found.best_model_.coef_, expected.best_model_.coef_)
    assert largest.support_.sum() == 15


def test_only_our_own_ranking_methods_claim_all_sizes():
    class Own(VIP):
        pass

    assert not gives_all_sizes(Own())
    assert not gives_all_sizes(CARS())


def test_only_a_plain_forward_search_gives_all_sizes():
    assert gives_all_sizes(StepwiseSelection("any", k_groups=3))
    assert not gives_all_sizes(StepwiseSelection("any", k_groups=3, floating=True))


@pytest.mark.parametrize("name", METHODS)
def test_a_subclass_is_not_built_in_whatever_its_module_is_called(name):
    selector = selector_named(name)
    assert is_built_in(selector)
    assert not is_built_in(type(name, (type(selector),), {"__module__": type(selector).__module__})())


def test_a_saved_selector_holds_no_training_rows():
    X, y = spectra(40)
    selector = VIP(1).fit(X, y)
    assert selector.transform(X).tobytes() not in pickle.dumps(selector)
    assert y.tobytes() not in pickle.dumps(selector)
