"""The findings of a study as attributes and tables."""

import copy
from collections import Counter
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick._plain import from_plain
from bandpick.benchmarking import DataHandler
from bandpick.benchmarking.records import Cell, Stability
from bandpick.criteria import CRITERIA
from bandpick.data import bands_and_dates, dates_of
from bandpick.export import ExportedModel
from bandpick.recipes import FULL_SPECTRUM, NO_MODEL
from bandpick.selectable import selectable_for
from bandpick.verdict._decision import recommends_full
from bandpick.verdict._findings import Findings, Merit
from bandpick.verdict._held_out import Contender, HeldOut
from bandpick.verdict._profiles import Profile, class_profiles
from bandpick.verdict._requirement import Requirement
from bandpick.verdict._review import target_names

_DAY_ONE = date(1900, 1, 1).toordinal()  # smaller times are steps, or days of any year
_SELECTED = ("fwhm", "centres", "noise", "tolerances", "zeroed", "spectra", "sensor", "select", "fgroups", "indices")


class Assessment:
    """Every figure that the words and the report show. `Advice` adds those, and documents these attributes."""

    def __init__(self, held_out: HeldOut, findings: Findings) -> None:
        self.held_out, found = held_out, findings
        self.findings, self.results, self.dataset = findings, DataHandler(held_out.state), held_out.dataset
        self.settings: dict[str, Any] = copy.deepcopy(found.settings)
        self.versions: dict[str, str] = self.results.settings["versions"]
        self.criterion = CRITERIA[found.settings["metric"]]
        selected = {name: from_plain(found.settings.get(name)) for name in _SELECTED}
        self.selectable = selectable_for(self.dataset.columns, **selected)
        self.outcome, self.method, self.n_bands = found.outcome, found.method, found.n_bands
        self.model_name, self.reference_name = found.model_name, found.reference_name
        self.n_components, self.validated_on = found.n_components, held_out.validated_on
        self.chance, self.samples_needed = found.chance, found.samples_needed
        self.requirement = Requirement(self.settings["margin"], self.settings["max_error"])

        candidates = pd.DataFrame(found.candidates).sort_values(["n_bands", "error"], ignore_index=True)
        is_best = (candidates["method"] == found.method) & (candidates["size"] == found.size)
        self.candidates = candidates.drop(columns="size").assign(best=is_best, size=candidates["size"])
        self.baselines, self.band_table = pd.DataFrame(found.baselines), pd.DataFrame(found.bands)
        self.bands, self.columns = self.band_table["band"].to_numpy(copy=True), np.array(found.columns)
        self.channels = self.dataset.columns.labels[found.channels]
        self.channels_text = self.dataset.columns.text(np.array(found.channels))
        offered = held_out.offered.columns.labels
        self.indices = None if found.pairs is None else [tuple(offered[pair].tolist()) for pair in found.pairs]

        self.error_name = ("relative " if self.dataset.n_targets > 1 else "") + self.criterion.name
        self.error, self.naive_error = found.error, found.naive_error
        self.error_interval = found.error_interval[0], found.error_interval[1]
        references = {row["method"]: row["error"] for row in found.baselines}
        self.full_error, self.mean_error = references[FULL_SPECTRUM], references[NO_MODEL]
        self.cost, low, high = (candidates.loc[is_best, name].item() for name in ("cost", "cost_low", "cost_high"))
        self.cost_interval = low, high
        self.test_error, self.full_test_error = found.test_error, found.full_test_error

        self.merit = self._merit_table(found.merit, "set")
        self.merit_by_batch = self._merit_table(found.merit_by_batch, "batch") if found.merit_by_batch else None
        self.merit_by_class = pd.DataFrame(found.merit_by_class).set_index("class") if found.merit_by_class else None
        self.outliers = pd.DataFrame(found.outliers, columns=["id", "row", "kind", "size"])
        errors = pd.DataFrame(found.unit_errors, columns=["source", "unzeroed", "zeroed"])
        self.tolerance_errors, self.transfer = errors.set_index("source").astype(float), found.transfer

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of the first pass, with one row per sample and target.

        The columns are `row` (of `dataset`), `id`, `target`, `measured`, `predicted` and `full_spectrum`.
        """
        contenders = Contender(self.method, self.findings.size), Contender(FULL_SPECTRUM)
        own, full = (self.held_out.predictions(one)[0] for one in contenders)
        names, n_rows = target_names(self.dataset), len(self.dataset.X)
        rows = np.tile(np.arange(n_rows), len(names))
        where = {"row": rows, "id": np.asarray(self.dataset.ids)[rows], "target": np.repeat(names, n_rows)}
        values = {"measured": self.dataset.y, "predicted": own, "full_spectrum": full}
        return pd.DataFrame(where | {name: np.asarray(table).ravel(order="F") for name, table in values.items()})

    @property
    def held_out_error(self) -> float:
        """That of the best candidate, before it is corrected for having been picked."""
        return float(self.candidates.loc[self.candidates["best"], "error"].item())

    @property
    def expected_cost(self) -> float:
        """The cost of `error`, which allows for the picking, against `full_error`."""
        return self.criterion.cost(self.error, self.full_error)

    @property
    def allowed_error(self) -> float:
        """The largest error that meets the requirement. Several targets' limits are pooled as their errors are."""
        margin, limit = self.requirement
        allowed = [] if margin is None else [self.criterion.limit(self.full_error, margin)]
        if isinstance(limit, dict):
            y = np.asarray(self.dataset.y)
            allowed.append(self.criterion.error(y, y + list(limit.values())))
        elif limit is not None:
            allowed.append(limit)
        return min(allowed)

    @cached_property
    def class_profiles(self) -> list[Profile]:
        """The quartiles of each class through the season, for each band of a time series."""
        return class_profiles(self.dataset)

    @cached_property
    def gap_shares(self) -> dict[Any, float]:
        """The share of the values that are missing, for each group of columns."""
        shares = np.isnan(self.dataset.X).mean(axis=0)
        return {group: float(shares[columns].mean()) for group, columns in (self.selectable.members or {}).items()}

    @property
    def is_one_season(self) -> bool:
        """Whether the columns have dates of the calendar, so that all rows were measured in the same year or years."""
        names = self.dataset.feature_names or []
        return bool(names) and bands_and_dates(names) is not None and bool(np.nanmin(dates_of(names)) > _DAY_ONE)

    @property
    def recommends_full(self) -> bool:
        """Whether the model to use is that of the full spectrum, which a verdict of an earlier release lacks."""
        return recommends_full(self.outcome, self.selectable) and bool(self.findings.full_merit)

    @property
    def recommended_error(self) -> float:
        """The held-out error of the model to use."""
        return self.full_error if self.recommends_full else self.held_out_error

    @property
    def expected(self) -> tuple[float, float, float]:
        """The error of the model to use on new samples, and the ends of its interval."""
        if self.recommends_full and (ends := self.findings.full_error_interval):
            return self.full_error, ends[0], ends[1]
        return self.error, *self.error_interval

    @property
    def recommended_test_error(self) -> float | None:
        """That of the model to use on the test set."""
        return self.full_test_error if self.recommends_full else self.test_error

    @cached_property
    def recommended_model(self) -> ExportedModel | None:
        """The model that the verdict recommends, if there is one and it can be exported."""
        document = self.findings.full_model if self.recommends_full else self.findings.model
        if document is None or self.outcome == "no_signal":
            return None
        return ExportedModel.from_document(document, "The study's model")

    @property
    def recommended_column(self) -> str:
        """The column of `predictions`, and the field of the test set, that belongs to the model to use."""
        return "full_spectrum" if self.recommends_full else "predicted"

    @cached_property
    def targets(self) -> pd.DataFrame:
        """For each quantity: the range of its reference values, and the model to use on held-out rows.

        95 % of its results lie `within` so much of the reference value. That and its `error` allow for the picking.
        """
        contender = Contender(FULL_SPECTRUM) if self.recommends_full else Contender(self.method, self.findings.size)
        Y = np.reshape(np.asarray(self.dataset.y), (len(self.dataset.X), -1))
        predicted = self.held_out.predictions(contender).reshape(-1, *Y.shape)
        allowance = 1 if self.recommends_full else self.error / self.held_out_error
        within = allowance * np.quantile(
            abs(predicted - Y), min(0.95 * (1 + 1 / len(Y)), 1), axis=(0, 1), method="higher"
        )
        error = [allowance * self.criterion.error(y, predicted[..., target]) for target, y in enumerate(Y.T)]
        columns = {"low": Y.min(axis=0), "high": Y.max(axis=0), "error": error, "within": within}
        return pd.DataFrame(columns, target_names(self.dataset))

    @cached_property
    def confusions(self) -> dict[str, pd.DataFrame]:
        """For the first pass and the test set: how many rows of each class (rows) went to each class (columns)."""
        column, test = self.recommended_column, dict[str, Any](self.findings.test or {})
        sets = {"validation": (self.predictions["measured"].tolist(), self.predictions[column].tolist())}
        if test:
            sets["test set"] = test["measured"], test[column]
        classes = sorted({label for sides in sets.values() for side in sides for label in side})
        tables = {name: pd.crosstab(*map(pd.Series, sides)) for name, sides in sets.items()}
        return {name: table.reindex(index=classes, columns=classes, fill_value=0) for name, table in tables.items()}

    def size_compared(self, method: str) -> int:
        """The best candidate's size, or else the nearest at which a method was tried."""
        tried = [size for size in self.held_out.sizes if self.held_out.was_tried(Contender(method, size))]
        return min(tried, key=lambda size: abs(size - self.findings.size), default=self.findings.size)

    @property
    def compared_elsewhere(self) -> list[str]:
        """The methods that were not tried at the best candidate's size."""
        return [method for method in self.held_out.methods if self.size_compared(method) != self.findings.size]

    def shares_chosen(self, method: str) -> Floats | None:
        """How often a method chose each band or group at `size_compared`; None if it always failed."""
        members = self.selectable.members or {column: [column] for column in range(self.held_out.offered.X.shape[1])}
        selections = [*map(set, self.held_out.selections(Contender(method, self.size_compared(method))))]
        chosen = [[columns[0] in selection for columns in members.values()] for selection in selections]
        return np.mean(chosen, axis=0) if chosen else None

    def typical_columns(self, method: str, size: int) -> tuple[int, ...]:
        """Of the selections that a candidate made in the splits, the one that agrees most with the others."""
        selections = self.held_out.selections(Contender(method, size))
        votes = Counter(column for columns in selections for column in columns)
        return max(selections, key=lambda columns: sum(votes[one] for one in columns) / len(columns), default=())

    def stability(self, method: str) -> list[Stability]:
        """Each stability score of a method at `size_compared`."""
        state, size = self.held_out.state, self.size_compared(method)
        return [state.stability_of(Cell(self.dataset.name, method, size, metric)) for metric in state.stability_metrics]

    @property
    def mean_spectrum(self) -> Floats:
        """The mean of each column that the methods chose from."""
        return self.held_out.offered.X.mean(axis=0)

    @property
    def failure_counts(self) -> Counter[tuple[Any, ...]]:
        """How many splits failed, for each method, size and cause."""
        return Counter((one["method"], one["features"], one["type"], one["message"]) for one in self.results.failures)

    def _merit_table(self, merits: list[Merit], rows: str) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples([(one["target"], one["rows"]) for one in merits], names=["target", rows])
        table = pd.DataFrame([one["figures"] for one in merits], index)
        return table if self.dataset.n_targets > 1 else table.droplevel("target")
