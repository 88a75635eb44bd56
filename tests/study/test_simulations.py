"""Small versions of benchmarks/simulations.py."""

import importlib
from pathlib import Path

import pytest

QUICK = {"sizes": (4, 8), "methods": "exchange, vip", "n_runs": 10, "model": "pls", "reference": "same"}


@pytest.fixture
def simulations(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("simulations")


def test_noise_shows_no_skill_though_the_naive_figure_does(simulations):
    silent, reported, naive = simulations.means(simulations.noise_trial, 4, **QUICK)
    assert silent == 1
    assert reported < 0
    assert naive > 0.4


def test_the_interval_covers_the_error_on_fresh_samples(simulations):
    covered, _, truth, reported, naive = simulations.means(simulations.coverage_trial, 10, 60, **QUICK)
    assert covered >= 0.8
    assert reported == pytest.approx(truth, rel=0.15)
    assert naive < 0.9 * truth


def test_replicates_show_no_skill_unless_they_are_taken_as_given(simulations):
    silent, skill = simulations.means(simulations.replicate_trial, 2, **QUICK)
    assert (silent, skill < 0) == (1, True)
    with pytest.warns(UserWarning, match="replicate"):
        assert simulations.replicate_trial(0, validation="given", **QUICK)[1] > 0.5
