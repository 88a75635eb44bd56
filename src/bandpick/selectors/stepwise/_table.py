"""A search on a table from a file, with a named estimator and the choices that the command line makes for its user."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline

from bandpick._arrays import Mask
from bandpick.criteria import CRITERIA
from bandpick.models import model_named, model_names
from bandpick.selectors.stepwise._inputs import plain_splitter, tags_of
from bandpick.selectors.stepwise._metrics import sfs_metrics_to_dataframe
from bandpick.selectors.stepwise._plot import moves_of
from bandpick.selectors.stepwise._selector import StepwiseSelection
from bandpick.selectors.stepwise._stop import AnyOf, Plateau, Rule, TargetScore, TimeBudget


@dataclass(frozen=True)
class TableSearch:
    """The options of `bandpick stepwise`, under their names there."""

    pattern: str | None
    estimator: str | None
    keep: int | str
    direction: str
    floating: bool
    shortlist: int | None
    fixed: tuple[str, ...]
    scoring: str | None
    folds: int
    patience: int | None
    tolerance: float
    stop_at: float | None
    max_seconds: float | None
    checkpoint: Path | None
    jobs: int
    seed: int
    quiet: bool

    def run(self, table: Any) -> tuple[StepwiseSelection, dict[str, Any]]:
        """The fitted selector, and what it found as plain values. A fixed test set is scored once, at the end."""
        names = list(table.labels)
        fgroups = names if self.pattern is None else groups_by_pattern(self.pattern, names, "pattern")
        fixed = self._fixed(names, fgroups)
        if isinstance(self.keep, int) and self.keep > (free := len(set(np.delete(fgroups, fixed)))):
            raise ValueError(f"`keep` asks for {self.keep} groups, but there are {free} to choose from.")
        train, test = _rows(table)
        estimator = self.estimator or ("lda" if table.classes else "ridge")
        scoring = self.scoring or ("accuracy" if table.classes else "neg_root_mean_squared_error")
        if scoring not in get_scorer_names():
            raise ValueError(f"`scoring` {scoring!r} is unknown. Choose from: {', '.join(get_scorer_names())}.")
        if estimator not in model_names(table.classes):
            kind, remedy = ("classes", "") if table.classes else ("numbers", ", or say `classes` if they are labels")
            raise ValueError(
                f"The target holds {kind}, which {estimator} cannot predict. Choose another `estimator`{remedy}."
            )
        gaps = int(np.isnan(table.X[train | test]).sum())
        selector = StepwiseSelection(
            self._ready(model_named(estimator, table.classes, stand_in=True), gaps),
            direction=self.direction,
            floating=self.floating,
            shortlist=self.shortlist,
            k_groups=self.keep,
            fgroups=fgroups,
            fixed_features=fixed,
            scoring=scoring,
            cv=self._splitter(table),
            custom_early_stop=self._rule(),
            checkpoint=self.checkpoint,
            verbose=not self.quiet,
            n_jobs=self.jobs,
        )

        def target(rows: Mask) -> Any:
            return table.y[rows].astype(str) if table.classes else table.y[rows]

        groups = table.groups if table.batches is None else table.batches
        selector.fit(table.X[train], target(train), names, None if groups is None else groups[train])
        summary = {"estimator": estimator, "scoring": scoring, **_found(selector), "test_score": None}
        if test.any():
            X = selector.transform(table.X)
            model = self._ready(_model_to_test(estimator, table.classes, scoring), gaps).fit(X[train], target(train))
            summary["test_score"] = _number(get_scorer(scoring)(model, X[test], target(test)))
        return selector, summary

    def _fixed(self, names: list[str], fgroups: list[str]) -> list[int]:
        if unknown := [name for name in self.fixed if name not in names + fgroups]:
            raise ValueError(f"`fixed` names {unknown[0]!r}, which is neither a feature column nor a group.")
        return [i for i, both in enumerate(zip(names, fgroups, strict=True)) if set(both) & set(self.fixed)]

    def _ready(self, model: Any, gaps: int) -> Any:
        """The model with the seed, and after an imputer if it needs one."""
        if "random_state" in model.get_params():
            model.set_params(random_state=self.seed)
        if not gaps or tags_of(model).input_tags.allow_nan:
            return model
        warnings.warn(f"{gaps} missing value(s) are filled with the training rows' median.", stacklevel=1)
        return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), model)

    def _splitter(self, table: Any) -> Any:
        """Shuffled, because files are often sorted. Batches are left out one at a time."""
        if table.batches is not None:
            if table.groups is not None and pd.Series(table.batches).groupby(table.groups).nunique().max() > 1:
                raise ValueError("Some groups of rows lie in several batches. Give either `group` or `batch`.")
            return LeaveOneGroupOut()
        if self.folds > (n_samples := len(table.X) if table.groups is None else len(set(table.groups))):
            raise ValueError(f"`folds` asks for {self.folds} folds, but there are only {n_samples} samples.")
        return plain_splitter(self.folds, stratified=table.classes, grouped=table.groups is not None, seed=self.seed)

    def _rule(self) -> Rule | None:
        usual = 3 if self.direction == "forward" and isinstance(self.keep, str) else 0
        patience = usual if self.patience is None else self.patience
        rules: list[Rule] = [Plateau(self.tolerance, patience)] if patience else []
        if self.stop_at is not None:
            rules.append(TargetScore(self.stop_at))
        if self.max_seconds is not None:
            rules.append(TimeBudget(self.max_seconds))
        return AnyOf(*rules) if rules else None


def groups_by_pattern(pattern: str, names: list[str], argument: str = "fgroups") -> list[str]:
    """Each column's group: what the pattern's brackets match, or all that it matches. Other columns stand alone."""
    try:
        matches = [re.search(pattern, name) for name in names]
    except re.error as error:
        raise ValueError(f"`{argument}` is no regular expression ({error}). An example: t[0-9]+$") from None
    labels = [match and "_".join(filter(None, match.groups() or [match[0]])) for match in matches]
    alone = [name for name, label in zip(names, labels, strict=True) if not label]
    if len(alone) == len(names):
        raise ValueError(f"`{argument}` matches no column. The names begin: {', '.join(names[:5])}.")
    if alone:
        message = f"`{argument}` does not match {len(alone)} column(s), such as {alone[0]}. Each is a group by itself."
        warnings.warn(message, stacklevel=2)
    return [label or name for name, label in zip(names, labels, strict=True)]


def as_text(summary: dict[str, Any]) -> str:
    """Format a summary as readable text."""
    steps = pd.DataFrame(summary["steps"])
    steps.columns = ["step", "features", summary["scoring"], "std. error"]
    steps["step"] = steps["step"].str.ljust(steps["step"].str.len().max())
    steps[""] = np.where(steps["features"] == len(summary["columns"]), "<- kept", "")
    lines = [
        *(line.rstrip() for line in steps.to_string(index=False, float_format="{:.4g}".format).splitlines()),
        "",
        f"The search ended because {summary['stop_reason']}.",
        f"Keep {len(summary['groups'])} group(s): {', '.join(summary['groups'])}",
        *([f"Fixed: {', '.join(summary['fixed'])}"] if summary["fixed"] else []),
        f"Score with {summary['estimator']}: {summary['score']:.4g} (optimistic: the same folds chose the groups)",
    ]
    if summary["test_score"] is not None:
        lines.append(f"Score on the test set: {summary['test_score']:.4g}")
    return "\n".join(lines)


def _model_to_test(name: str, classes: bool, scoring: str) -> Any:
    """The named model, tuned for the score. A score such as roc_auc needs the probabilities of its stand-in."""
    metric = next((key for key, loss in CRITERIA.items() if loss.scoring == scoring), None)
    return model_named(name, classes, metric, stand_in=classes and metric is None)


def _rows(table: Any) -> tuple[Mask, Mask]:
    """The rows with a target: those to search on, and those to test on."""
    labelled = ~pd.isna(table.y).reshape(len(table.y), -1).any(axis=1)
    if not labelled.all():
        warnings.warn(f"{np.count_nonzero(~labelled)} row(s) have no target and are left out.", stacklevel=2)
    test = labelled & (False if table.test is None else table.test)
    train = labelled & ~test
    if table.groups is not None and (shared := set(table.groups[train]) & set(table.groups[test])):
        raise ValueError(f"{len(shared)} group(s) of rows lie on both sides of `test`. Put each on one side.")
    return train, test


def _found(selector: StepwiseSelection) -> dict[str, Any]:
    table = sfs_metrics_to_dataframe(selector)
    steps = [
        {"move": move, "n_features": row.n_features, "score": row.avg_score, "std_err": row.std_err}
        for move, row in zip(moves_of(table), table.itertuples(), strict=True)
    ]
    return {
        "steps": steps,
        "stop_reason": selector.stop_reason_,
        "groups": list(selector.k_group_labels_),
        "fixed": [selector._column_names[column] for column in selector.fixed_features],
        "columns": list(selector.k_feature_names_),
        "score": selector.k_score_,
    }


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
