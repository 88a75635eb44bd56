"""Small versions of benchmarks/simulations.py."""

import importlib
from pathlib import Path

import pytest

QUICK = {"sizes": (4, 8), "methods": "exchange, vip", "n_runs": 10}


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


def test_grouped_replicates_show_no_skill_and_ungrouped_ones_get_a_warning(simulations):
    silent, warned, skill = simulations.means(simulations.replicate_trial, 2, grouped=True, **QUICK)
    assert (silent, warned) == (1, 0)
    assert skill < 0
    _, warned, skill = simulations.replicate_trial(0, grouped=False, **QUICK)
    assert warned
    assert skill > 0.5
