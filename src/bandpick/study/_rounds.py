"""Validate the recipes of a study, in rounds: automatic sizes go on for as long as more bands help."""

from typing import Any

import numpy as np

from bandpick.benchmarking.plan import Plan, case_of, warn_of_replicates
from bandpick.benchmarking.results import NogueiraScore, StabilityScore, ToleranceScore
from bandpick.benchmarking.run import Running, execute
from bandpick.recipes import Lineup, target_of
from bandpick.study._spec import StudySpec
from bandpick.verdict import HeldOut, Judgement, check_verdict_possible, judge, region_radius

_AUTOMATIC_SIZES = ((1, 2, 3, 4), (5, 6, 8), (10, 13), (16, 20), (25, 30), (40, 50), (70, 100))
_CLEAR_GAIN = {False: 0.03, True: 0.005}  # a share of the error for a quantity, and a difference for classes


class Rounds:
    """The splits of a study, and the sizes that each round adds."""

    def __init__(self, spec: StudySpec, lineup: Lineup, selectors: dict[str, Any]) -> None:
        self._spec, self._lineup, self._selectors = spec, lineup, selectors
        self.seed, self.notes = spec.random_state or 0, list[str]()
        dataset, steps = lineup.dataset, [*lineup.device, *(lineup.preprocessing or ())]
        if (np.asarray(dataset.y) == np.asarray(dataset.y)[0]).all(axis=0).any():
            raise ValueError("The target is constant, so there is nothing to predict.")
        splits = dataset.design.outer_folds(dataset.X, target_of(dataset), spec.n_runs, self.seed)
        self._case, offered = case_of(dataset, steps, splits, self.seed)
        if self._case.candidates is not dataset and self._case.candidates.axis is None:
            raise ValueError(
                "The preprocessing makes new columns that have no place on the axis, so they are no bands."
            )
        if lineup.selectable.labels and not np.array_equal(offered, np.arange(dataset.X.shape[1])):
            raise ValueError(
                "`fgroups` groups the columns as they are, so the preprocessing must not drop or move any."
            )
        self._sizes = self._sizes_by_round(lineup.selectable.available(len(offered)))
        warn_of_replicates(self._case)

    def run(self, running: Running) -> Judgement:
        """The judgement on the records of every recipe on every split."""
        lineup, state, sizes = self._lineup, None, list[int]()
        for latest in self._sizes:
            sizes += latest
            state = execute(self._plan(sizes), running, state, check_verdict_possible)
            judgement = judge(HeldOut(state), lineup.criterion, self._spec.margin, lineup.selectable)
            if sizes != latest and not self._has_helped(latest, judgement):
                break
        return judgement

    def _plan(self, sizes: list[int]) -> Plan:
        lineup, name = self._lineup, self._lineup.dataset.name
        recipes, metrics = lineup.recipes(self._selectors, sizes[-1]), [lineup.criterion.as_function()]
        arguments = {"preprocessing": self._spec.preprocessing, "device": lineup.device, "model": self._spec.model}
        scores = self._stability_scores()
        return Plan(
            {name: self._case}, {name: recipes}, self._selectors, [*sizes], metrics, scores, self.seed, arguments
        )

    def _sizes_by_round(self, available: int) -> list[list[int]]:
        """Without those that there are too few columns for."""
        asked, supply = self._spec.sizes, self._lineup.selectable.supply
        rounds = [asked] if isinstance(asked, tuple) else _AUTOMATIC_SIZES
        fitting = [[size for size in sizes if size <= available] for sizes in rounds]
        if not any(fitting):
            raise ValueError(f"`sizes` must hold a number of bands from 1 to {available}, the number of {supply}.")
        if isinstance(asked, tuple) and asked[-1] > available:
            self.notes.append(f"Sizes above {available}, the number of {supply}, were left out.")
        return [sizes for sizes in fitting if sizes]

    def _has_helped(self, sizes: list[int], judgement: Judgement) -> bool:
        """Whether the best candidate of these sizes is clearly better than the best of all smaller ones."""
        criterion = self._lineup.criterion
        latest, earlier = (
            min(row.get("error", np.inf) for row in judgement.candidates if (row["size"] in sizes) == is_latest)
            for is_latest in (True, False)
        )
        return bool(criterion.cost(latest, earlier) < -_CLEAR_GAIN[criterion.for_classes])

    def _stability_scores(self) -> list[StabilityScore]:
        lineup, offered = self._lineup, self._case.candidates.columns
        if offered.are_named or lineup.selectable.labels:
            return [NogueiraScore()]
        width = np.mean(lineup.device[0].fwhm_) if lineup.device else 0
        return [NogueiraScore(), ToleranceScore(region_radius(offered.labels, width))]
