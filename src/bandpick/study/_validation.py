"""Validate the recipes of a study: on which splits, at which sizes, and how far to go when sizes are automatic."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Split
from bandpick.benchmarking import DataHandler, NogueiraScore, ToleranceScore, plan
from bandpick.benchmarking.run import execute
from bandpick.data import Columns
from bandpick.models import check_count
from bandpick.recipes import WHOLE_SENSOR
from bandpick.study._design import Design
from bandpick.validation import InterleavedKFold
from bandpick.verdict import Judgement, Units, check_verdict_possible, judge, region_radius

N_FOLDS = 5
# Automatic sizes are tried one block after the other, for as long as the last block has clearly lowered the error.
_BLOCKS = ((1, 2, 3, 4), (5, 6, 8), (10, 13), (16, 20), (25, 30), (40, 50), (70, 100))
_CLEAR_GAIN = {False: 0.03, True: 0.005}  # a share of the error for a quantity, and a difference for classes


@dataclass
class RepeatedFolds:
    """A splitter. More passes only add splits, so a stored study can be extended."""

    n_passes: int
    random_state: int | None = None

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        folds = InterleavedKFold(N_FOLDS, shuffle=True, random_state=np.random.RandomState(self.random_state))
        for _ in range(self.n_passes):
            yield from folds.split(X, y, groups)


def validate(
    design: Design, sizes: Any, margin: float, n_runs: int, seed: int, store: Path | None, **running: Any
) -> tuple[DataHandler, Judgement, list[str]]:
    """The records of every recipe on every split, the judgement on them, and notes on the sizes."""
    lineup = design.lineup
    dataset, steps = lineup.dataset, [*lineup.device, *(lineup.preprocessing or ())]
    cv = RepeatedFolds(math.ceil(check_count("n_runs", n_runs) / N_FOLDS)) if dataset.batches is None else None
    case, origins = plan.lay_out(dataset, dataset, [], steps, cv, n_runs, seed)
    if case.candidates is not dataset and case.candidates.axis is None:
        raise ValueError("The preprocessing makes new columns that have no place on the axis, so they are no bands.")
    if design.settings["fgroups"] and not np.array_equal(origins, np.arange(dataset.X.shape[1])):
        raise ValueError("`fgroups` groups the columns as they are, so the preprocessing must not drop or move any.")
    blocks, notes = _blocks(sizes, design.units, len(origins))
    plan.warn_about(case)
    metrics, scores = plan.checked_metrics(None, [dataset]), _stability_scores(design, case.candidates.columns)
    settings = plan.described(
        design.selectors, lineup.preprocessing or (), lineup.device, design.settings["model"], cv, running["timeout"]
    )
    if design.settings["sensor"] is not None:
        settings["further_baselines"] = [WHOLE_SENSOR]

    results, counts = None, []
    for block in blocks:
        counts += block
        recipes = {dataset.name: design.recipes(counts[-1])}
        state = plan.new_state({dataset.name: case}, recipes, list(counts), metrics, scores, seed, settings)
        results = execute(
            state, recipes, metrics, scores, store=store, earlier=results, on_failure=check_verdict_possible, **running
        )
        judgement = judge(results, lineup.criterion, margin, design.units)
        if len(counts) > len(block) and not _has_helped(block, judgement, design):
            break
    assert results is not None
    return results, judgement, notes


def _blocks(sizes: Any, units: Units, n_columns: int) -> tuple[list[list[int]], list[str]]:
    """The sizes to try, in blocks, without those that there are too few columns for."""
    available, kind = units.available(n_columns), units.name
    if isinstance(sizes, str) and sizes.lower() == "auto":
        blocks = [[size for size in block if size <= available] for block in _BLOCKS]
        return [block for block in blocks if block], []
    listed = sizes if np.iterable(sizes) and not isinstance(sizes, str) else [sizes]
    counts = sorted({check_count("Each of sizes", size) for size in listed})
    fitting = [count for count in counts if count <= available]
    if not fitting:
        raise ValueError(f"sizes must hold a number of bands from 1 to {available}, the number of {kind}.")
    return [fitting], [] if fitting == counts else [f"Sizes above {available}, the number of {kind}, were left out."]


def _has_helped(block: list[int], judgement: Judgement, design: Design) -> bool:
    """Whether the best candidate of the latest block is clearly better than the best of all smaller sizes."""
    criterion = design.lineup.criterion
    latest, earlier = (
        min(row.get("error", np.inf) for row in judgement.candidates if (row["size"] in block) == is_latest)
        for is_latest in (True, False)
    )
    return bool(criterion.cost(latest, earlier) < -_CLEAR_GAIN[criterion.for_classes])


def _stability_scores(design: Design, offered: Columns) -> list[Any]:
    if offered.are_named or design.settings["fgroups"]:
        return [NogueiraScore()]
    width = np.mean(design.lineup.device[0].fwhm_) if design.lineup.device else 0
    return [NogueiraScore(), ToleranceScore(region_radius(offered.labels, width))]
