"""Validate the recipes of a study in rounds: more bands while they help, then more splits while they matter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bandpick.benchmarking.plan import Plan, case_of, warn_of_replicates
from bandpick.benchmarking.records import BenchmarkState
from bandpick.benchmarking.results import NogueiraScore, StabilityScore, ToleranceScore
from bandpick.benchmarking.run import Executor, Running, executing
from bandpick.benchmarking.store import read, stored_seed
from bandpick.recipes import FULL_SPECTRUM, RANDOM_BANDS, Lineup, target_of
from bandpick.selectors import DEFAULT_METHODS
from bandpick.study._spec import StudySpec
from bandpick.validation import N_FOLDS
from bandpick.verdict import (
    Contender,
    HeldOut,
    Judgement,
    Requirement,
    check_verdict_possible,
    judge,
    left_behind,
    region_radius,
)

_AUTOMATIC_SIZES = ((1, 2, 3, 4), (5, 6, 8), (10, 13), (16, 20), (25, 30), (40, 50), (70, 100))
_CLEAR_GAIN = {False: 0.03, True: 0.005}  # a share of the error for a quantity, and a difference for classes
_CARS = "CARS"
_RUNS = (15, 25, 35)  # the later ones only for a close call
_MANY_SAMPLES, _RUNS_IF_MANY = 800, (5, 15)  # with which the splits matter little


class Rounds:
    """The splits of a study, and the sizes that each round adds."""

    def __init__(self, spec: StudySpec, lineup: Lineup, selectors: dict[str, Any], validated_on: str) -> None:
        self._spec, self._lineup, self._selectors = spec, lineup, selectors
        self._arguments: dict[str, Any] = {  # all plans hold this very dict
            "preprocessing": spec.preprocessing,
            "device": lineup.device,
            "model": spec.model,
        }
        self._arguments["validated_on"] = validated_on
        self.seed, self.notes = spec.random_state or 0, list[str]()
        dataset, steps = lineup.dataset, [*lineup.device, *(lineup.preprocessing or ())]
        self.n_runs, design = spec.n_runs or _RUNS[-1], dataset.design
        if validated_on == "time":
            splits = design.folds_in_time()
        else:
            splits = design.outer_folds(dataset.X, target_of(dataset), self.n_runs, self.seed)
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
        if spec.validation == "given":
            warn_of_replicates(self._case)

    def run(self, running: Running) -> Judgement:
        """The judgement on the records of every recipe on every split.

        Which candidates are tried, and which go on after the first pass, does not depend on the requirement. So a
        stored study serves any requirement.
        """
        runs, lineup = self._runs(running), self._lineup
        sizes, cases = [size for some in self._sizes for size in some], {lineup.dataset.name: self._case}
        recipes = {lineup.dataset.name: lineup.recipes(self._selectors, sizes[-1])}
        metrics, scores = [lineup.criterion.as_function()], self._stability_scores()
        whole = Plan(cases, recipes, self._selectors, sizes, metrics, scores, self.seed, self._arguments)
        requirement = Requirement(self._spec.margin, self._spec.max_error)
        with executing(whole, running, N_FOLDS, check_verdict_possible) as executor:
            sizes = self._first_pass(executor, replace(whole, scores=[]), runs[0])
            for self.n_runs in runs:
                state = executor.complete(self._part(whole, sizes, self.n_runs))
                judgement = judge(HeldOut(state), lineup.criterion, requirement, lineup.selectable)
                if not judgement.decision.is_close:
                    break
        return judgement

    def _first_pass(self, executor: Executor, whole: Plan, n_runs: int) -> list[int]:
        """Add sizes while they help, and stop the candidates that are behind. It gives the sizes that were tried."""
        has_passes = self._lineup.dataset.batches is None

        def validate() -> BenchmarkState:
            n_ahead = has_passes * (n_runs - N_FOLDS) * len(sizes)
            return executor.complete(self._part(whole, sizes, N_FOLDS), "sizes", n_ahead)

        (sizes, *further), gains = self._sizes, list[bool]()
        compares = further and list(self._spec.methods or ()) == list(DEFAULT_METHODS)
        between = [size for some in self._sizes for size in some[:-1]]
        self._skip(RANDOM_BANDS, between if further else [])
        if compares:  # CARS comes last, so that its fits share their first steps
            self._skip(_CARS, whole.sizes)
        for latest in further:
            sizes = sizes + latest
            has_helped, is_behind = self._progress(latest, validate())
            gains.append(has_helped)
            if not any(gains[-2 if is_behind else -1 :]) and len(gains) > is_behind:
                break
        if compares:  # it gets the last size of each round, and the others only if it leads there
            self._skip(_CARS, between)
            errors = self._errors(validate())
            trails = [some for some in self._sizes if not self._cars_leads(some[-1], errors)]
            self._skip(_CARS, [size for some in trails for size in some[:-1]])
        if self._spec.sizes == "auto" and has_passes:
            self._stop(left_behind(HeldOut(validate()), self._lineup.criterion, self._lineup.selectable))
        return sizes

    def _part(self, whole: Plan, sizes: list[int], n_runs: int) -> Plan:
        splits = self._case.splits[: n_runs if self._lineup.dataset.batches is None else None]
        return replace(whole, cases={self._lineup.dataset.name: replace(self._case, splits=splits)}, sizes=sizes)

    def _skip(self, method: str, sizes: Sequence[Any]) -> None:
        self._arguments["skipped"] = self._arguments.get("skipped", {}) | {method: [*sizes]}

    def _cars_leads(self, size: int, errors: dict[Contender, float]) -> bool:
        """Whether at this size it clearly beats all other candidates with no more bands."""
        errors, criterion = errors.copy(), self._lineup.criterion
        own = errors.pop(Contender(_CARS, size), np.inf)
        others = [error for one, error in errors.items() if one.method in self._selectors and (one.size or 0) <= size]
        return own < criterion.limit(min(others, default=np.finfo(float).max), -_CLEAR_GAIN[criterion.for_classes])

    def _errors(self, state: BenchmarkState) -> dict[Contender, float]:
        held_out, criterion = HeldOut(state), self._lineup.criterion
        return {one: criterion.error(held_out.dataset.y, held_out.predictions(one)) for one in held_out.contenders}

    def _stop(self, behind: list[Contender]) -> None:
        sizes = {method: [one.size for one in behind if one.method == method] for method, _ in behind}
        self._arguments["stopped"] = {"after": N_FOLDS, "sizes": sizes}

    def _runs(self, running: Running) -> tuple[int, ...]:
        """A finished study keeps its splits when only its requirement changes."""
        if self._spec.n_runs or self._lineup.dataset.batches is not None:
            return (self._spec.n_runs or _RUNS[0],)
        runs = _RUNS if self._lineup.dataset.design.samples.max() + 1 < _MANY_SAMPLES else _RUNS_IF_MANY
        if running.store and running.store.exists() and stored_seed(running.store) is not None:
            then = read(running.store).annotation.get("advice", {}).get("settings", {})
            if StudySpec.fitted_part(then | {"n_runs": None}) == StudySpec.fitted_part(self._spec.settings):
                return (max(then["n_runs"], runs[0]),)
        return runs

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

    def _progress(self, sizes: list[int], state: BenchmarkState) -> tuple[bool, bool]:
        """Whether the best of these sizes clearly beats all smaller ones, and whether all trail the reference."""
        errors, criterion = self._errors(state), self._lineup.criterion
        latest, earlier = (
            min(
                (
                    error
                    for one, error in errors.items()
                    if one.method in self._selectors and (one.size in sizes) == new
                ),
                default=np.finfo(float).max,
            )
            for new in (True, False)
        )
        gain, full = _CLEAR_GAIN[criterion.for_classes], errors[Contender(FULL_SPECTRUM)]
        return latest < criterion.limit(earlier, -gain), min(latest, earlier) > criterion.limit(full, gain)

    def _stability_scores(self) -> list[StabilityScore]:
        lineup, offered = self._lineup, self._case.candidates.columns
        if offered.are_named or lineup.selectable.labels:
            return [NogueiraScore()]
        width = np.mean(lineup.device[0].fwhm_) if lineup.device else 0
        return [NogueiraScore(), ToleranceScore(region_radius(offered.labels, width))]
