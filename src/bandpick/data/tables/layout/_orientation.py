"""Tables in which each sample is a column, and exports of a single spectrum."""

import re
import warnings
from dataclasses import replace

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._labels import (
    counts,
    folded,
    is_even,
    is_ordered,
    names_a_quantity,
    names_an_axis,
    names_ids,
    position_of,
    unit_in,
    words_in,
)
from bandpick.data._messages import listed
from bandpick.data.formats import Hints, Table
from bandpick.data.tables.layout._header import Header

_BASELINE = re.compile(
    r"(dark|dunkel|white|ref(erence|erenz)?|background|blank)( (ref(erence)?|counts|signal|spectrum))?"
)
_SIGNAL = re.compile(r"(sample|probe|target|raw|scope)( (counts|signal|spectrum|data))?")
_UNCERTAINTY = re.compile(r"(.+ )?(std?\.? ?(dev\w*)?|sd|standard deviation|err(or)?|uncertainty|sigma|noise|fwhm)")


def find_axis_column(table: Table, body: Table, header: Header, hints: Hints) -> int | None:
    """Return the column that labels the features, if each sample is a column. `body` has only the rows of numbers."""
    if hints.samples_in == "rows":
        return None
    leading = np.flatnonzero(body.cells.take(columns=slice(4)).filled().any(axis=0))[:2].tolist()
    is_bare_pair = not table.named and header.width == len(leading) == 2
    if leading and (hints.samples_in == "columns" or header.is_of_bare_spectrum or is_bare_pair):
        return next((column for column in leading if names_an_axis(table.labels[column])), leading[0])
    elsewhere = set(map(folded, hints.text_columns)) - set(map(folded, table.labels)) if hints.text_columns else set()
    is_axis_last = not table.families and names_an_axis(table.labels[header.width - 1])
    last = [header.width - 1] if is_axis_last and len(elsewhere) == len(hints.text_columns) else []
    for column in leading + last:
        if (down := _positions_down(body, column)) is None:
            continue
        has_the_target = elsewhere and elsewhere & set(map(folded, table.texts(column)))
        if has_the_target or _is_lone_spectrum(body, column, down, hints) or _is_axis_column(body, column, down, hints):
            return column
    return None


def _positions_down(table: Table, column: int) -> Floats | None:
    """Return the column's values if they could be an axis. Rows of properties may stand above or below them."""
    texts = table.cells.texts(slice(1000), column)
    found = [position for text in texts if (position := position_of(text, table.numbers))]
    values = np.array([position.value for position in found])
    if len(found) < max(2, 0.5 * len(texts)) or found[0].prefix not in ("", "x") or not is_ordered(values):
        return None
    return values


def _is_lone_spectrum(table: Table, column: int, down: Floats, hints: Hints) -> bool:
    """Whatever two columns are called, an even first one is an axis, unless it may number the samples."""
    labels = [label for label in table.labels if label]
    if hints.of_targets or labels != table.labels[column : column + 2] or len(labels) != 2 or len(down) <= 10:
        return False
    if names_ids(labels[0]) or any(table.find(name) is not None for name in hints.text_columns):
        return False
    return is_even(down) and (not _in_steps_of_one(down) or names_a_quantity(labels[1])) and not counts(down)


def _is_axis_column(table: Table, column: int, down: Floats, hints: Hints) -> bool:
    """The header may hold an axis too, or number the samples, so both directions are weighed."""
    label = table.labels[column]
    across = np.array(list(table.families[0].values()) if table.families else [])
    header_measures = len(across) > 2 and not counts(across)
    says_so = names_an_axis(label) or unit_in(table.cells.text(len(table.cells) // 2, column)) is not None
    if counts(down):
        return says_so and not len(across)
    if says_so and not (header_measures and is_ordered(across) and not _in_steps_of_one(across)):
        return True
    if _in_steps_of_one(down) and (header_measures or names_ids(label)):
        return False
    is_vague = folded(label) in ("", "x", "band", "channel", "position") or (
        names_ids(label) and not (header_measures and is_even(across))
    )
    has_the_target = any(table.find(name) not in (None, column) for name in hints.text_columns)
    if says_so or (is_vague and is_even(down) and not has_the_target):
        raise ValueError(
            f"In {table.source}, column {column + 1} ({down[0]:g}, {down[1]:g}, ...) may hold the axis or the "
            "samples' ids. Set `samples_in` to 'columns' if it is the axis, and to 'rows' if not."
        )
    return False


def _in_steps_of_one(values: Floats) -> bool:
    return bool((np.diff(values) == 1).all())


def from_axis_on(table: Table, axis_column: int, header: Header) -> Table:
    """Return the axis and the samples, which follow it unless it is the last column."""
    is_last = axis_column == header.width - 1 and table.named
    return table.take(
        columns=[axis_column, *(range(axis_column) if is_last else range(axis_column + 1, len(table.labels)))]
    )


def transposed(table: Table, hints: Hints) -> Table:
    """Swap the rows and columns of a table whose first column labels the features."""
    if len(table.labels) < 2:
        raise ValueError(f"{table.source} has an axis but no column of values. Check `separator` and `samples_in`.")
    _check_is_one_table(table)
    table.decide("samples_in", "Each sample is a column.")
    if (result := _result_column(table, hints)) is not None:
        table.decide("value_column", f"It is one spectrum, in the column {table.labels[result]!r}.")
        table = replace(table.take(columns=[0, result]), quantity=folded(table.labels[result]))
    elif hints.samples_in is None and (
        dark := [label for label in table.labels if folded(label) in ("dark", "dunkel")]
    ):
        warnings.warn(
            f"Each column of {table.source} was read as a sample, {dark[0]!r} too. If the file holds one spectrum, set "
            "`value_column` to its column.",
            stacklevel=2,
        )
    return replace(
        table,
        labels=table.texts(0).tolist(),
        cells=table.cells.take(columns=slice(1, None)).transposed(),
        unit=unit_in(table.labels[0]) or table.unit,
        ids=[table.labels[1:]] if table.named and result is None else [],
        transposed=True,
        named=True,
    )


def _check_is_one_table(table: Table) -> None:
    """Between two stretches of positions, a row titled like the first is the header of further samples."""
    texts, cells = table.texts(0), table.cells
    for row in np.flatnonzero(~np.isfinite(cells.values[:, 0])).tolist():
        if texts[row] not in ("", table.labels[0]) and not names_an_axis(texts[row]):
            continue
        around = (texts[:row][-5:], texts[row:][:1], texts[row:][1:5])
        before, own, after = (any(position_of(text, table.numbers) for text in part) for part in around)
        if before and after and not own and cells.take([row], slice(1, 3)).filled().all():
            raise ValueError(
                f"{table.source} seems to hold several tables: {table.line(row)} looks like another header. "
                "Save each table as its own file or sheet."
            )


def _result_column(table: Table, hints: Hints) -> int | None:
    """Some instruments save the dark, reference and sample readings, or an uncertainty, beside the spectrum itself."""
    if hints.value_column is not None:
        if not (place := table.find(hints.value_column)):
            raise ValueError(
                f"{table.source} has no `value_column` {hints.value_column!r}. It has {listed(table.names[1:])}."
            )
        return place
    if hints.samples_in == "columns" or len(table.labels) > 8:
        return None
    filled = np.flatnonzero(np.isfinite(table.cells.values).any(axis=0)).tolist()
    names = {place: re.sub(r"\s*[(\[].*", "", folded(table.labels[place])) for place in filled if place}
    baselines = [place for place, name in names.items() if _BASELINE.fullmatch(name)]
    signals = [place for place, name in names.items() if _SIGNAL.fullmatch(name)]
    errors = [place for place, name in names.items() if _UNCERTAINTY.fullmatch(words_in(name))]
    results = [place for place in names if place not in baselines + signals + errors]
    if len(results) > 1 or len(signals) > 2 or not all(names_a_quantity(names[place]) for place in results):
        return None
    is_one_spectrum = (results and (baselines or errors)) or len(baselines) > 1
    return next(iter(results + signals), None) if is_one_spectrum else None
