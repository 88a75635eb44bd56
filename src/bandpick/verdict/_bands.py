"""For each recommended band: how often its region was chosen, and which columns could stand in for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick._labels import plain
from bandpick.data import label_text
from bandpick.models import PLS, PLSDA
from bandpick.recipes import FittedRecipe, inner_splits, target_of
from bandpick.scoring import PLSScorer
from bandpick.verdict._findings import BandRow

_TOLERATED_RISE = 0.05  # of the cross-validated RMSE, when a stand-in takes a band's place
_N_TRIED, _N_LISTED = 50, 5
_LEAST_LIKENESS = 0.9  # a partial correlation; PLS cannot speak for another model unless the columns are much alike


def band_rows(
    shipped: FittedRecipe, selections: Sequence[Sequence[int]], fgroups: Sequence[Any] | None
) -> list[BandRow]:
    """One row for each column of the model, or each group. `selections` are what its method chose in each split."""
    if fgroups:
        return _group_rows(fgroups, shipped.columns, selections)
    labels, bank, rows = shipped.prepared.offered.columns.labels, shipped.filter_bank, []
    for column, others in zip(shipped.columns.tolist(), _stand_ins(shipped), strict=True):
        region = _region(labels, column, 0 if bank is None else bank.fwhm_[column])
        row = BandRow(
            band=plain(labels[column]),
            column=column,
            chosen=float(np.mean([np.isin(region, chosen).any() for chosen in selections])),
            region_low=plain(labels[region].min()),
            region_high=plain(labels[region].max()),
            stand_ins="; ".join(map(label_text, labels[shipped.prepared.origins[others]])),
        )
        if bank is not None:
            row["fwhm"] = float(bank.fwhm_[column])
        if (names := getattr(bank, "band_names", None)) is not None:
            row["name"] = str(names[column])
        rows.append(row)
    return rows


def _group_rows(fgroups: Sequence[Any], columns: Indices, selections: Sequence[Sequence[int]]) -> list[BandRow]:
    """One row for each group of the model, with its first column."""
    firsts = {fgroups[column]: column for column in reversed(columns.tolist())}
    chosen = [{fgroups[column] for column in selection} for selection in selections]
    shares = {label: float(np.mean([label in groups for groups in chosen])) for label in firsts}
    return [
        BandRow(band=label, column=column, chosen=shares[label], region_low=label, region_high=label, stand_ins="")
        for label, column in sorted(firsts.items(), key=lambda item: item[1])
    ]


def region_radius(axis: Floats, fwhm: float) -> float:
    """How far from a band its region reaches: a hundredth of the axis, or half a filter."""
    two_steps = 2 * np.median(np.diff(np.sort(axis))) if len(axis) >= 50 else 0  # for a coarse spectrum
    return float(max(np.ptp(axis) / 100, fwhm / 2, two_steps))


def _region(labels: NDArray[Any], column: int, fwhm: float) -> Indices:
    if labels.dtype == object:  # a named feature has no neighbours
        return np.array([column])
    radius = region_radius(labels, fwhm)
    return np.flatnonzero(np.abs(labels - labels[column]) <= radius * (1 + 1e-9))


def _stand_ins(shipped: FittedRecipe) -> list[Indices]:
    """For each chosen column, the others that can take its place at little cost, the best first."""
    X, rows, columns = shipped.complete_spectra, shipped.prepared.rows, shipped.selected.columns
    least_likeness = 0 if isinstance(shipped.model, PLS | PLSDA) else _LEAST_LIKENESS
    scorer = PLSScorer(X, target_of(rows), cv=inner_splits(rows), groups=rows.design.inner.groups)
    limit = scorer.score([columns], searching=False).rmse[0] * (1 + _TOLERATED_RISE)
    found = []
    for column in columns:
        kept = columns[columns != column]
        tried = _most_alike(X, column, kept, least_likeness)
        errors = scorer.score([np.append(kept, other) for other in tried], searching=False).rmse
        best = np.argsort(errors, kind="stable")[:_N_LISTED]
        found.append(tried[best[errors[best] <= limit]])
    return found


def _most_alike(X: Floats, column: int, kept: Indices, least: float) -> Indices:
    """The unused columns that best repeat what `column` adds to `kept`: those of the highest partial correlation."""
    rest = X - X.mean(axis=0)
    basis = np.linalg.qr(rest[:, kept])[0]
    rest -= basis @ (basis.T @ rest)
    lengths, before = (np.sqrt(np.einsum("ij,ij->j", values, values)) for values in (rest, X))
    unused = np.setdiff1d(np.flatnonzero(lengths > 1e-12 * before), [column, *kept])
    likeness = np.abs(rest[:, column] @ rest)[unused] / lengths[unused]
    order = np.argsort(-likeness, kind="stable")[:_N_TRIED]
    return unused[order[likeness[order] >= least * lengths[column]]]
