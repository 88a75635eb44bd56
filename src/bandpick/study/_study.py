"""`Study`: a specification applied to a data set. Whatever cannot work is refused before any work starts."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bandpick._labels import plain
from bandpick.benchmarking.run import Running
from bandpick.benchmarking.store import Writer
from bandpick.criteria import criterion_for
from bandpick.data import Dataset, bands_and_dates, label_text
from bandpick.export import unexportable
from bandpick.models import FilterBank
from bandpick.models.sensors import holds_absorbances
from bandpick.models.variation import Standards, typical_device
from bandpick.recipes import FULL_SPECTRUM, Lineup, Memo, models_of, selectors_of, steps_of
from bandpick.selectable import default_selection, selectable_for
from bandpick.selectors import group_labels, groups_by_pattern, with_metric
from bandpick.study._advice import Advice
from bandpick.study._rounds import Rounds
from bandpick.study._rows import divide
from bandpick.study._spec import StudySpec
from bandpick.verdict import Requirement, conclude, screen

_SINGLE_COLUMNS = (
    "Single columns were selected, and each may need an image of another date. For whole dates, leave out methods "
    "(--methods) and select (--select)."
)


class Study:
    """The rows, the recipes and the rounds of validation that `spec` means for `dataset`.

    Attributes
    ----------
    dataset, studied : Dataset
        As given, and the rows that are validated on.
    spec : StudySpec
        With every choice that was left open filled in, so that equal studies have equal specifications.
    """

    def __init__(self, dataset: Dataset, spec: StudySpec) -> None:
        self.dataset, self._rows = dataset, divide(dataset, spec.exclude, spec.validation)
        self.studied, self.validated_on = self._rows.studied, self._rows.validated_on
        self.spec = completed(spec, self.studied)
        self._notes = [*self._rows.notes]
        self._lineup = lineup = self._lined_up()
        named = selectors_of(self.spec.methods) if self.spec.methods else {}
        searches = lineup.selectable.searches(named, lineup.models, lineup.criterion)
        self._selectors = {name: with_metric(search, lineup.criterion) for name, search in searches.items()}
        self._rounds = Rounds(self.spec, lineup, self._selectors, self.validated_on)
        self._notes += self._rounds.notes

    def run(self, running: Running) -> Advice:
        """Validate the recipes, pick one by a fixed rule, and fit it on all rows."""
        faults = screen(self._rows.kept)
        judgement = self._rounds.run(running)
        (method, size), rows, seed = judgement.winner, self._rows, self._rounds.seed
        recipes = self._lineup.recipes(self._selectors, size)
        with threadpool_limits(1):  # as in the splits, so that the number of cores changes no choice
            memo: Memo = {}
            shipped = recipes[method].with_size(size).fit(rows.studied, seed, memo)
            reference = recipes[FULL_SPECTRUM].fit(rows.studied, seed, memo)
            settings = self.spec.settings | {"n_runs": self._rounds.n_runs}
            findings = conclude(judgement, shipped, reference, rows.test, settings, rows.reasons, faults + self._notes)
        state = judgement.held_out.state
        state.annotation = {"advice": findings.stored()}
        if running.store:
            with Writer(running.store) as writer:
                writer.annotate(state.annotation)
        return Advice(judgement.held_out, findings, shipped.pipeline)

    def _lined_up(self) -> Lineup:
        spec, (kept, dataset, test, *_) = self.spec, self._rows
        criterion, selectable = (
            criterion_for(spec.metric, dataset.classes),
            selectable_for(dataset.columns, **vars(spec)),
        )
        # A selector's own PLS has the settings that it searched with, and is fitted already.
        models = [None] if list(spec.model) == ["pls"] else models_of(spec.model, dataset, criterion)
        steps = None if spec.preprocessing == "auto" else tuple(steps_of(spec.preprocessing, "`preprocessing`"))
        if steps is None and not selectable.device.is_evenly_spaced:
            raise ValueError("`preprocessing` auto needs evenly spaced channels or filters. Name the steps, or none.")
        if any(isinstance(step, FilterBank) for step in steps or ()):
            raise ValueError(
                "Give filters as fwhm and centres, not as preprocessing, which the full spectrum gets too."
            )
        if names := unexportable([*(steps or ()), *(one for one in models if one is not None)]):
            warnings.warn(f"{', '.join(names)} cannot be exported, so this study may give no model file.", stacklevel=4)
        device, units, notes = selectable.device.built(dataset, steps or ())
        standards = Standards.of(spec.standards, dataset.columns) if spec.standards else None
        has_gaps, is_tuned = test is not None and bool(np.isnan(test.X).any()), spec.reference == "tuned"
        lineup = Lineup(
            dataset,
            criterion,
            models,
            device,
            steps,
            is_tuned,
            selectable,
            has_gaps,
            self._rows.unlabelled,
            units,
            standards,
        )
        self._notes += notes
        if spec.select == "columns" and (parts := bands_and_dates(dataset.columns.names or [])):
            self._notes += [_SINGLE_COLUMNS] * (len(set(parts[1])) < len(parts[1]))
        if lineup.gap_filler is not None:
            self._notes.append(
                f"{np.isnan(kept.X).mean():.1%} of the values are missing. The model fills a gap by interpolation in "
                "time between the columns that it keeps, or with the column's mean where that is not possible."
            )
        return lineup


def completed(spec: StudySpec, dataset: Dataset) -> StudySpec:
    """Fill in the defaults that depend on the data or on other settings."""
    spec = replace(spec, fgroups=None if spec.fgroups is None else _group_of_each_column(spec.fgroups, dataset))
    spec = replace(spec, select=spec.select or default_selection(dataset.columns, vars(spec)))
    selectable = selectable_for(dataset.columns, **vars(spec))
    requirement = Requirement.of(spec.margin, spec.max_error, dataset)
    return replace(
        spec,
        margin=requirement.margin,
        max_error=requirement.max_error,
        sizes=(selectable.fixed_sizes or "auto") if spec.sizes == "auto" else spec.sizes,
        methods=spec.methods or selectable.default_methods(dataset.columns),
        metric=criterion_for(spec.metric, dataset.classes).key,
        **(_simulation(spec, dataset) if selectable.device.is_simulated else {"noise": 0.0}),
    )


def _simulation(spec: StudySpec, dataset: Dataset) -> dict[str, Any]:
    """Zeroing subtracts from a quantity, and units that are all alike need none."""
    device = typical_device(dataset.X, spec.tolerances, spec.noise)
    return device | {
        "zeroed": spec.zeroed if any(device["tolerances"].values()) and not dataset.classes else 0,
        "spectra": spec.spectra or ("absorbance" if holds_absorbances(dataset.X) else "light"),
    }


def _group_of_each_column(fgroups: Any, dataset: Dataset) -> list[Any]:
    """As a number or as text."""
    names = dataset.feature_names or dataset.columns.labels.tolist()
    if isinstance(fgroups, str):
        fgroups = groups_by_pattern(fgroups, [label_text(name) for name in names])
    labels = group_labels(fgroups, names)
    if len(set(labels)) < 2:
        raise ValueError("`fgroups` puts all columns in one group, so there is nothing to choose.")
    are_numbers = all(isinstance(label, int | float | np.number) for label in labels)
    return np.array(labels).tolist() if are_numbers else [str(plain(label)) for label in labels]
