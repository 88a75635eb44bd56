"""Tables in which each sample is a column, and exports of a single spectrum."""

import re
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, spread
from bandpick.data._cell_text import as_texts
from bandpick.data._labels import (
    counts,
    folded,
    is_even,
    is_ordered,
    names_a_quantity,
    names_an_axis,
    names_bookkeeping,
    names_ids,
    position_of,
    unit_in,
    words_in,
)
from bandpick.data._messages import AmbiguousFile, listed
from bandpick.data.formats import Hints, Table, without_ties
from bandpick.data.tables.layout._block import UNIT_OR_TYPE, longest_run, within_header
from bandpick.data.tables.layout._stack import stacked

_RESULT = re.compile(
    r"(absor[bp]|refle[ckx]|transmi|extin[ck]t)\w*(ance|anz|ancia|anza|ion)|(ir)?radiance|abs|refl|% ?[rt]|[rt] ?%"
)
_BASELINE = re.compile(
    r"(dark|dunkel|white|ref(erence|erenz)?|background|blank)( (ref(erence)?|counts|signal|spectrum))?"
)
_SIGNAL = re.compile(r"(sample|probe|target|raw|scope)( (counts|signal|spectrum|data))?")
_UNCERTAINTY = re.compile(r"(.+ )?(std?\.? ?(dev\w*)?|sd|standard deviation|err(or)?|uncertainty|sigma|noise|fwhm)")
_MOST_READINGS = 8  # in the export of one spectrum


def _positions(table: Table, column: int) -> Floats:
    """Return the position that each cell of a column gives, as 900, X900 and 900 nm do, or NaN."""
    values = table.cells.values[:, column].copy()
    is_text = np.isinf(values)
    rows, texts = pd.factorize(table.cells.texts(is_text, column))
    found = (position_of(text, table.numbers) for text in texts)
    values[is_text] = np.array([one.value if one and one.prefix in ("", "x") else np.nan for one in found])[rows]
    return values


def find_axis_column(table: Table, hints: Hints) -> int | None:
    """Return the column that holds the axis, if each sample is a column. It is one of the first two, or the last."""
    if hints.samples_in == "rows" or hints.channel_column is not None:
        return None
    leading = np.flatnonzero(table.cells.take(columns=slice(4)).filled().any(axis=0))[:2].tolist()
    if leading and (hints.samples_in == "columns" or (not table.named and table.numeric.sum() == 2)):
        return next((column for column in leading if names_an_axis(table.labels[column])), leading[0])
    if len(leading) > 1 and table.labels[leading[0]] and not names_an_axis(table.labels[leading[1]]):
        leading.pop()  # only an index may stand before an axis without a telling title
    last = [place for place in np.flatnonzero(table.labels)[-1:].tolist() if names_an_axis(table.labels[place])]
    return next((column for column in leading + last if _holds_axis(table, column, hints)), None)


def _holds_axis(table: Table, column: int, hints: Hints) -> bool:
    """Ids may be numbers too, so a column that runs as an axis does must also be titled as one, or stand alone."""
    if np.isnan(_positions(table.take(spread(range(len(table.cells)), 50)), column)).all():
        return False
    rows = longest_run(~np.isnan(positions := _positions(table, column)))
    down, label, body = positions[rows], table.labels[column], table.take(rows)
    asked_are_columns = any(table.find(name) not in (None, column) for name in hints.text_columns)
    if asked_are_columns or len(set(down)) < max(2, 0.8 * len(rows)) or not is_ordered(down):
        return False
    properties = table.cells.texts(np.flatnonzero(np.isnan(positions))[:200], column)
    if set(map(folded, hints.text_columns)) & set(map(folded, properties)):
        return True
    across = np.array(list(next(iter(table.families), {}).values()))
    if names_an_axis(label) or any(unit_in(table.cells.text(row, column)) for row in (0, rows[len(rows) // 2])):
        if counts(down):
            return not len(across)
        if any(
            names_ids(title) and np.isinf(body.cells.values[0, place])
            for place, title in enumerate(body.labels[:20])
            if place != column
        ):
            return False  # a long table of one sample
        if len(across) <= 2 or not is_ordered(across) or (np.diff(across) == 1).all():
            return True
    elif counts(down) or not is_even(down):
        return False
    elif _is_lone_spectrum(body, down, label, hints):
        return True
    elif not _may_be_an_axis(down, label, across, hints):
        return False
    raise AmbiguousFile(
        f"In {table.source}, column {column + 1} ({down[0]:g}, {down[1]:g}, ...) may hold the axis or the "
        "samples' ids. Set `samples_in` to 'columns' if it is the axis, and to 'rows' if not.",
        f"What does column {column + 1} ({down[0]:g}, {down[1]:g}, ...) hold?",
        "samples_in",
        {"columns": "The axis: each sample is a column", "rows": "Ids: each sample is a row"},
    )


def _is_numbering(values: Floats) -> bool:
    return bool((np.abs(np.diff(values)) == 1).all())


def _is_lone_spectrum(body: Table, down: Floats, label: str, hints: Hints) -> bool:
    """Whatever two columns are called, an even first one is an axis, unless it may number the samples."""
    if hints.of_targets or body.numeric.sum() != 2 or len(down) <= 10 or names_ids(label):
        return False
    return not _is_numbering(down) or any(map(names_a_quantity, body.labels))


def _may_be_an_axis(down: Floats, label: str, across: Floats, hints: Hints) -> bool:
    """Weigh an even column without a telling title against the positions in the header."""
    header_measures = len(across) > 2 and not counts(across)
    if names_ids(label):
        return not (_is_numbering(down) or hints.of_targets or (header_measures and is_even(across)))
    if folded(label) in ("", "x", "band", "channel", "position"):
        return not (_is_numbering(down) and header_measures)
    return down.max() >= 200 and not (
        _is_numbering(down) or names_bookkeeping(label) or len(across) or hints.of_targets
    )


def transposed(table: Table, axis_column: int, hints: Hints) -> Table:
    """Swap the rows and columns. Where each spectrum has an axis of its own, put them on the first."""
    table.decide("samples_in", "Each sample is a column.")
    label, places = table.labels[axis_column], np.arange(len(table.labels))
    if table.named and axis_column == np.flatnonzero(table.labels).max(initial=0) > 0:
        return _swapped(table.take(columns=[axis_column, *places[:axis_column]]), hints)
    numbers = table.cells.values[np.isfinite(table.cells.values[:, axis_column])]
    step = np.abs(np.diff(numbers[:, axis_column])).min(initial=np.inf if len(numbers) > 1 else 0)
    is_copy = (np.abs(numbers - numbers[:, [axis_column]]) <= step / 2).all(axis=0) & (len(numbers) > 0)
    stems = np.array([re.sub(r"[\W_]*\d+$", "", other) if names_an_axis(label) else other for other in table.labels])
    is_axis = is_copy | ((stems == stems[axis_column]) & bool(label))
    starts = [axis_column, *places[is_axis & (places > axis_column)], len(places)]
    blocks = [_swapped(table.take(columns=places[start:stop]), hints) for start, stop in pairwise(starts)]
    if len(blocks) == 1:
        return blocks[0]
    names = [name for block in blocks for name in (block.ids or [[""]])[0]]
    if len(set(names)) < len(names) and len(names) > len(blocks):
        raise ValueError(
            f"{table.source} holds several tables side by side, in the columns from "
            f"{listed(table.cells.columns[starts[:-1]])}. Save each as its own file or sheet."
        )
    for block, start in zip(blocks, starts, strict=False):
        block.source = f"{table.source}, column {table.cells.columns[start]}"
    together = stacked(blocks, table.source, hints, with_columns=True)
    return replace(
        together, name=table.name, ids=[names] if len(set(names)) == len(names) else [], decisions=table.decisions
    )


def _swapped(table: Table, hints: Hints) -> Table:
    """The first column has the axis. Rows above or below it hold properties of the samples, or are left out."""
    positions, cells = _positions(table, 0), table.cells
    rows = longest_run(~np.isnan(positions))
    if len(rows) < 2:  # named features
        rows = np.arange(len(cells))
    used = np.flatnonzero(np.isin(cells.columns, within_header(table.take(rows), hints).cells.columns))
    # Settings may stand beside the spectra, beyond an empty column.
    is_beyond = np.cumsum(np.diff(cells.columns[used]) > 1) > 0
    used = np.delete(used, 1 + np.flatnonzero(is_beyond & (cells.take(rows, used[1:]).filled().mean(axis=0) < 0.5)))
    if len(used) < 2:
        raise ValueError(f"{table.source} has an axis but no column of values. Check `separator` and `samples_in`.")
    is_outside = np.isin(np.arange(len(cells)), rows, invert=True)
    if (further := is_outside & ~np.isnan(positions) & np.isfinite(cells.values[:, used[1:]]).any(axis=1)).any():
        edge = min(rows[-1] + 1, len(cells) - 1) if further.argmax() > rows[0] else rows[0] - 1
        raise ValueError(
            f"{table.source} seems to hold several tables: its axis breaks off at {table.line(edge)}. "
            "Correct that row, or save each table as its own file or sheet."
        )
    labels = table.texts(0)
    unit = unit_in(table.labels[0]) or (unit_in(labels[0]) if rows[0] else None) or table.unit
    labels[rows] = _distinct(labels[rows], positions[rows], table)
    is_named = [bool(label) and not (UNIT_OR_TYPE.fullmatch(label) and unit_in(label)) for label in labels]
    kept = ~is_outside | (cells.take(columns=used[1:]).filled().any(axis=1) & np.array(is_named))
    table = table.take(kept, used)
    if (result := _result_column(table, hints)) is not None:
        table.decide("value_column", f"It is one spectrum, in the column {table.labels[result]!r}.")
        table = replace(table.take(columns=[0, result]), quantity=folded(table.labels[result]))
    return replace(
        table,
        labels=labels[kept].tolist(),
        cells=table.cells.take(columns=slice(1, None)).transposed(),
        unit=unit,
        ids=[table.labels[1:]] if table.named and result is None else [],
        transposed=True,
        named=True,
    )


def _distinct(labels: np.ndarray, positions: Floats, table: Table) -> np.ndarray:
    if len(set(positions)) == len(positions) or not is_ordered(positions):
        return labels
    moved = without_ties(positions, table.notes)
    return np.where(moved == positions, labels, as_texts(moved))


def _result_column(table: Table, hints: Hints) -> int | None:
    """Some instruments save the dark, reference and sample readings, or an uncertainty, beside the spectrum itself."""
    if hints.value_column is not None:
        return table.place_of(hints.value_column, "value_column")
    if hints.samples_in == "columns":
        return None
    filled = np.flatnonzero(np.isfinite(table.cells.values).any(axis=0)).tolist()
    names = {place: re.sub(r"\s*[(\[].*", "", folded(table.labels[place])) for place in filled if place}
    names = {place: name for place, name in names.items() if not names_an_axis(name)}
    computed = [place for place, name in names.items() if _RESULT.fullmatch(name.replace("é", "e"))]
    if 1 < len(filled) - 1 <= _MOST_READINGS and len({names[place] for place in computed}) == len(computed) > 0:
        if len(computed) == 1:
            return computed[0]
        labels = [table.labels[place] for place in computed]
        raise AmbiguousFile(
            f"{table.source} holds one spectrum as {listed(labels)}. Set `value_column` to one of them, or "
            "`samples_in` to 'columns' if each is a sample.",
            "The file holds one spectrum in several forms. Which should be read?",
            "value_column",
            dict(zip(labels, labels, strict=True)),
        )
    baselines, signals, errors = (
        [place for place, name in names.items() if kind.fullmatch(words_in(name))]
        for kind in (_BASELINE, _SIGNAL, _UNCERTAINTY)
    )
    results = [place for place in names if place not in baselines + signals + errors]
    is_known = len(results) <= 1 and len(signals) <= 2 and all(names_a_quantity(names[place]) for place in results)
    if is_known and ((results and len(filled) > 2 and not (signals and len(names) == 2)) or len(baselines) > 1):
        return next(iter(results + signals), None)
    if dark := [table.labels[place] for place, name in names.items() if name in ("dark", "dunkel")]:
        warnings.warn(
            f"Each column of {table.source} was read as a sample, {dark[0]!r} too. If the file holds one spectrum, set "
            "`value_column` to its column.",
            stacklevel=2,
        )
    return None
