"""Validate the recipes of a study in rounds: more bands while they help, then more splits while they matter."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from bandpick.benchmarking.plan import Plan, case_of, warn_of_replicates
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
_RUNS = (15, 25, 35)  # the later ones only for a close call
_MANY_SAMPLES, _RUNS_IF_MANY = 800, (5, 15)  # with which the splits matter little

_MostRuns: TypeAlias = dict[tuple[str, Any], int]  # as in `Plan`


class Rounds:
    """The splits of a study, and the sizes that each round adds."""

    def __init__(self, spec: StudySpec, lineup: Lineup, selectors: dict[str, Any], validated_on: str) -> None:
        self._spec, self._lineup, self._selectors = spec, lineup, selectors
        self._validated_on = validated_on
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
        runs, lineup, whole = self._runs(running), self._lineup, self._whole_plan()
        requirement = Requirement(self._spec.margin, self._spec.max_error)
        with executing(whole, running, N_FOLDS, check_verdict_possible) as executor:
            plan = self._first_pass(executor, whole, runs[0])
            for n_runs in runs:
                self.n_runs = n_runs
                held_out = self._further_passes(executor, self._first_runs(plan, n_runs))
                judgement = judge(held_out, lineup.criterion, requirement, lineup.selectable)
                if not judgement.decision.is_close:
                    break
        return judgement

    def _whole_plan(self) -> Plan:
        """Every recipe at every size on every split. A study runs only a part of it."""
        spec, lineup, name = self._spec, self._lineup, self._lineup.dataset.name
        sizes = [size for in_round in self._sizes for size in in_round]
        recipes, metrics = lineup.recipes(self._selectors, sizes[-1]), [lineup.criterion.as_function()]
        arguments = {
            "preprocessing": spec.preprocessing,
            "device": lineup.device,
            "model": spec.model,
            "validated_on": self._validated_on,
        }
        scores = self._stability_scores()
        return Plan({name: self._case}, {name: recipes}, self._selectors, sizes, metrics, scores, self.seed, arguments)

    def _first_pass(self, executor: Executor, whole: Plan, n_runs: int) -> Plan:
        """The plan with the sizes that help, in which candidates that are behind get no further runs."""
        lineup, compared = self._lineup, self._only_compared()
        has_passes = lineup.dataset.batches is None

        def validate(sizes: list[int], most_runs: _MostRuns) -> HeldOut:
            plan = self._first_runs(replace(whole, sizes=sizes, most_runs=most_runs, scores=[]), N_FOLDS)
            return HeldOut(executor.complete(plan, "sizes", has_passes * (n_runs - N_FOLDS) * len(sizes)))

        # What is there for comparison gets only the last size of each round.
        (sizes, *further), gains = self._sizes, list[bool]()
        between = [size for in_round in self._sizes for size in in_round[:-1]] if further else []
        most_runs: _MostRuns = dict.fromkeys(product([RANDOM_BANDS, *compared], between), 0)
        # Such methods also wait until the sizes are known, so that their fits share their first steps.
        waiting = dict.fromkeys(product(compared, whole.sizes), 0)
        for latest in further:
            sizes = sizes + latest
            has_helped, is_behind = self._progress(latest, validate(sizes, most_runs | waiting))
            gains.append(has_helped)
            patience = 2 if is_behind else 1  # rounds in a row without a gain
            if len(gains) >= patience and not any(gains[-patience:]):
                break
        if compared:  # one that leads at the end of a round gets that round's other sizes too
            errors = self._errors(validate(sizes, most_runs))
            for method, in_round in product(compared, self._sizes):
                if self._leads(Contender(method, in_round[-1]), errors):
                    for size in in_round[:-1]:
                        del most_runs[method, size]
        if self._spec.sizes == "auto" and has_passes:
            behind = left_behind(validate(sizes, most_runs), lineup.criterion, lineup.selectable, standard_errors=1)
            most_runs |= dict.fromkeys(behind, N_FOLDS)
        return replace(whole, sizes=sizes, most_runs=most_runs)

    def _further_passes(self, executor: Executor, plan: Plan) -> HeldOut:
        """A leader may have been lucky in the first pass, so a candidate that is no longer behind gets all runs too."""
        while True:
            held_out = HeldOut(executor.complete(plan))
            stopped = {one for one in held_out.contenders if held_out.was_stopped(one)}
            behind = left_behind(held_out, self._lineup.criterion, self._lineup.selectable, 0) if stopped else []
            if not (resumed := stopped.difference(behind)):
                return held_out
            plan = replace(plan, most_runs={one: most for one, most in plan.most_runs.items() if one not in resumed})

    def _only_compared(self) -> list[str]:
        """The methods that a default study runs only to compare the first one with."""
        is_default = list(self._spec.methods or ()) == list(DEFAULT_METHODS)
        return [*DEFAULT_METHODS[1:]] if is_default and len(self._sizes) > 1 else []

    def _first_runs(self, plan: Plan, n_runs: int) -> Plan:
        """With batches there is only one pass, and all of its splits are kept."""
        splits = self._case.splits[: n_runs if self._lineup.dataset.batches is None else None]
        return replace(plan, cases={self._lineup.dataset.name: replace(self._case, splits=splits)})

    def _progress(self, sizes: list[int], held_out: HeldOut) -> tuple[bool, bool]:
        """Whether the best of these sizes clearly beats all smaller ones, and whether all trail the reference."""
        errors, criterion = self._errors(held_out), self._lineup.criterion
        latest = self._lowest(errors, lambda one: one.size in sizes)
        earlier = self._lowest(errors, lambda one: one.size not in sizes)
        gain, full = _CLEAR_GAIN[criterion.for_classes], errors[Contender(FULL_SPECTRUM)]
        return latest < criterion.limit(earlier, -gain), min(latest, earlier) > criterion.limit(full, gain)

    def _leads(self, own: Contender, errors: dict[Contender, float]) -> bool:
        """Whether it clearly beats all other candidates with no more bands."""
        criterion = self._lineup.criterion
        others = self._lowest(errors, lambda one: one != own and (one.size or 0) <= (own.size or 0))
        return errors.get(own, np.inf) < criterion.limit(others, -_CLEAR_GAIN[criterion.for_classes])

    def _lowest(self, errors: dict[Contender, float], counts: Callable[[Contender], bool]) -> float:
        """The lowest error of some candidates."""
        return min((errors[one] for one in errors if one.method in self._selectors and counts(one)), default=np.inf)

    def _errors(self, held_out: HeldOut) -> dict[Contender, float]:
        criterion = self._lineup.criterion
        return {one: criterion.error(held_out.dataset.y, held_out.predictions(one)) for one in held_out.contenders}

    def _runs(self, running: Running) -> tuple[int, ...]:
        """A finished study keeps its splits when only its requirement changes."""
        if self._spec.n_runs or self._lineup.dataset.batches is not None:
            return (self._spec.n_runs or _RUNS[0],)
        runs = _RUNS if self._lineup.dataset.design.n_samples < _MANY_SAMPLES else _RUNS_IF_MANY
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

    def _stability_scores(self) -> list[StabilityScore]:
        lineup, offered = self._lineup, self._case.candidates.columns
        if offered.are_named or lineup.selectable.labels:
            return [NogueiraScore()]
        width = np.mean(lineup.device[0].fwhm_) if lineup.device else 0
        return [NogueiraScore(), ToleranceScore(region_radius(offered.labels, width))]
