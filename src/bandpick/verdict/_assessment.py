"""The findings of a study as attributes and tables."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bandpick.benchmarking import DataHandler
from bandpick.criteria import CRITERIA
from bandpick.recipes import FULL_SPECTRUM, NO_MODEL
from bandpick.verdict._findings import Merit
from bandpick.verdict._held_out import Contender, held_out
from bandpick.verdict._review import target_names
from bandpick.verdict._stored import stored_findings


class Assessment:
    """What the words and the report are made from. `Advice` adds them, and documents these attributes."""

    def __init__(self, results: DataHandler) -> None:
        found = self._findings = stored_findings(results, str(results._path or "The result"))
        self.results, self.dataset = results, results._dataset()
        self.settings: dict[str, Any] = copy.deepcopy(found.settings)
        self._criterion = CRITERIA[found.settings["metric"]]
        self.outcome, self.method, self.n_bands = found.outcome, found.method, found.n_bands
        self.model_name, self.reference_name = found.model_name, found.reference_name
        self.n_components = found.n_components

        candidates = pd.DataFrame(found.candidates).sort_values(["n_bands", "error"], ignore_index=True)
        is_best = (candidates["method"] == found.method) & (candidates["size"] == found.size)
        self.candidates = candidates.drop(columns="size").assign(best=is_best, size=candidates["size"])
        self.baselines, self.band_table = pd.DataFrame(found.baselines), pd.DataFrame(found.bands)
        self.bands, self.columns = self.band_table["band"].to_numpy(copy=True), np.array(found.columns)
        self.channels = self.dataset.columns.labels[found.channels]
        self.channels_text = self.dataset.columns.text(np.array(found.channels))
        offered = results._candidates().columns.labels
        self.indices = None if found.pairs is None else [tuple(offered[pair].tolist()) for pair in found.pairs]

        self.error_name = ("relative " if self.dataset._n_targets > 1 else "") + self._criterion.name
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

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of the first pass, with one row per sample and target.

        The columns are `row` (of `dataset`), `id`, `target`, `measured`, `predicted` and `full_spectrum`.
        """
        contenders = Contender(self.method, self._findings.size), Contender(FULL_SPECTRUM)
        own, full = (np.asarray(held_out(self.results, one))[0] for one in contenders)
        names, n_rows = target_names(self.dataset), len(self.dataset.X)
        rows = np.tile(np.arange(n_rows), len(names))
        where = {"row": rows, "id": np.asarray(self.dataset.ids)[rows], "target": np.repeat(names, n_rows)}
        values = {"measured": self.dataset.y, "predicted": own, "full_spectrum": full}
        return pd.DataFrame(where | {name: np.asarray(table).ravel(order="F") for name, table in values.items()})

    def _merit_table(self, merits: list[Merit], rows: str) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples([(one["target"], one["rows"]) for one in merits], names=["target", rows])
        table = pd.DataFrame([one["figures"] for one in merits], index)
        return table if self.dataset._n_targets > 1 else table.droplevel("target")
