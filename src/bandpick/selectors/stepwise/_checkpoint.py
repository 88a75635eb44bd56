"""The file from which a killed search resumes."""

import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from bandpick._arrays import Split, spread
from bandpick._files import write_whole
from bandpick._fingerprint import fingerprint
from bandpick.scoring import NO_COLUMNS, Problem, RefitScorer
from bandpick.selectors.stepwise._digests import plain_digest
from bandpick.selectors.stepwise._inputs import draw_splits
from bandpick.selectors.stepwise._layout import Layout
from bandpick.selectors.stepwise._search import Step

FORMAT, VERSION = "bandpick-stepwise", 2
_MOST_CONFIRMED = 8  # steps that are scored again


class Checkpoint:
    """The steps made so far, with digests of all that they depend on. The size and the stop rule change no step.

    Plain values have the same digest in every release. The fingerprints of code, such as the estimator, compare only
    within one edition of bandpick. A file of another edition must instead give its scores again.
    """

    def __init__(
        self,
        path: Any,
        problem: Problem,
        layout: Layout,
        splitter: Any,
        groups: Any,
        *,
        forward: bool,
        floating: bool,
        shortlist: int | None,
    ) -> None:
        self._path = Path(path)
        drawn = _as_lists(problem.splits)
        # Folds that cannot be drawn again are stored, and it is their splitter that must be the same.
        repeatable = drawn == _as_lists(draw_splits(splitter, problem.X, problem.y, groups))
        folds = problem.splits if repeatable else (re.sub(r"\s+at\s+0x\w+", "", repr(splitter)), groups)
        settings = {
            "data": (problem.X, problem.y),
            "estimator": clone(problem.estimator, safe=False),
            "scoring": problem.criterion.scoring,
            "folds": folds,
            "fit parameters": sorted(problem.fit_params.items()),
            "feature groups": (layout.units, layout.fixed),
            "direction": (forward, floating),
            **({"shortlist": shortlist} if shortlist else {}),
        }
        plain = {name: plain_digest(value) for name, value in settings.items()}
        digests = {name: plain[name] or fingerprint(value) for name, value in settings.items()}
        header = {"format": FORMAT, "version": VERSION, "edition": fingerprint(Checkpoint), "digests": digests}
        self._content: dict[str, Any] = {**header, "splits": None if repeatable else drawn, "steps": [], "failures": []}
        try:
            if self._path.exists():
                self._content = self._read()
            stored = self._content["digests"]
            changed = [name for name in digests | stored if stored.get(name) != digests.get(name)]
            is_same_edition = self._content.get("edition") == header["edition"]
            if certain := [name for name in changed if is_same_edition or plain.get(name, "dropped")]:
                raise self._another_search(", ".join(certain))
            self.steps = _steps(self._content["steps"], np.full(len(layout.units), not forward), len(drawn))
            self.errors = {tuple(failure["columns"]): failure["reason"] for failure in self._content["failures"]}
            splits = [(np.array(train), np.array(test)) for train, test in self._content["splits"] or drawn]
        except (LookupError, TypeError, json.JSONDecodeError, UnicodeDecodeError):
            raise ValueError(f"{self._path} is damaged, or is no stepwise checkpoint. Name another file.") from None
        self.problem = replace(problem, splits=splits)
        if changed and not self._scores_recur(layout):
            raise self._another_search(" or ".join(changed))
        self._content |= header
        self._write()  # a path that cannot be written fails now, not after the first step

    def add(self, step: Step, errors: dict[tuple[int, ...], str]) -> None:
        scores = None if np.isnan(step.merit) else step.fold_scores.tolist()
        self._content["steps"].append({"unit": step.unit, "added": step.added, "scores": scores})
        self._content["failures"] = [{"columns": columns, "reason": reason} for columns, reason in errors.items()]
        self._write()

    def _read(self) -> dict[str, Any]:
        content = json.loads(self._path.read_bytes())
        if content["format"] != FORMAT:
            raise KeyError(FORMAT)
        if content["version"] > VERSION:
            raise ValueError(
                f"{self._path} has checkpoint version {content['version']}, and this bandpick reads up to {VERSION}. "
                "Upgrade bandpick, or name another file."
            )
        return content

    def _scores_recur(self, layout: Layout) -> bool:
        """Whether this search gives the stored scores to some steps, from the first to the last."""
        scored = [step for step in self.steps if not np.isnan(step.merit)]
        if not scored:
            return not self.steps
        steps = [scored[i] for i in spread(range(len(scored)), _MOST_CONFIRMED)]
        subsets = [layout.columns(step.chosen) for step in steps]
        stored = np.array([step.fold_scores for step in steps])
        scorer = RefitScorer(self.problem, n_jobs=1)
        scores = scorer.judge(NO_COLUMNS, subsets).fold_scores
        if np.allclose(scores, stored, rtol=1e-6, atol=1e-12 * np.abs(stored).max()):
            return True
        # An estimator without a seed does not repeat its own scores either.
        noise = np.abs(scorer.judge(NO_COLUMNS, subsets).fold_scores - scores).max()
        if not np.abs(scores - stored).max() <= 4 * noise:
            return False
        warnings.warn(
            f"{self._path} is from another release, and the estimator has no seed, so its scores agree only roughly. "
            "The search goes on. If you have changed the estimator, delete the file and start again.",
            stacklevel=4,
        )
        return True

    def _another_search(self, differences: str) -> ValueError:
        return ValueError(
            f"{self._path} belongs to another search, which differs in: {differences}. "
            "Name another file, or delete this one to start again."
        )

    def _write(self) -> None:
        write_whole(self._path, json.dumps(self._content))


def _as_lists(splits: Any) -> list[Split]:
    return [(train.tolist(), test.tolist()) for train, test in splits]


def _steps(records: list[dict[str, Any]], inside: np.ndarray, n_folds: int) -> list[Step]:
    steps = []
    for record in records:
        unit, added = record["unit"], record["added"]
        scores = np.array(record["scores"] or [np.nan] * n_folds)
        if scores.shape != (n_folds,) or (unit is not None and inside[unit] == added):
            raise LookupError(record)
        if unit is not None:
            inside[unit] = added
        steps.append(Step(unit, added, np.flatnonzero(inside), float(scores.mean()), scores))
    return steps
