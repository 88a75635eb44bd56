"""Turn the cells below a header, of a CSV file or a sheet, into a table with a row a sample."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cells import NumberFormat, as_text, as_texts, looks_missing, looks_numeric
from bandpick.data._header import Header, Rows, is_even, is_ordered
from bandpick.data._labels import counts, folded, names_an_axis, names_ids, position_of, unit_in
from bandpick.data._table import Hints, Table

_UNIT_OR_TYPE = re.compile(
    r"[(\[].*[)\]]|%.*|\w+ ?/ ?\w+|a\.?u\.?|abs.*|[mkµ]?g|°.|-"
    r"|(float|int|str)\w*|double|num\w*|text|real|continuous|units?"
)
_ROW_TITLES = ("Label", "Axisscale")  # of the header itself, in a first column of Eigenvector's exports
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average|avg|median|std|stdev|sd|min|max|mittelwert)[:.]?")


def table_from_grid(
    source: str, rows: Rows, header: Header, body: pd.DataFrame, numbers: NumberFormat, hints: Hints
) -> Table:
    """`rows` are the first rows as text, and `body` holds all from `header.start` on."""
    body.index, body.columns = range(header.start + 1, header.start + 1 + len(body)), range(1, body.shape[1] + 1)
    table = Table(source, _padded(header.labels, body.shape[1]), body, numbers=numbers, named=bool(header.labels))
    _drop_empty_rows_and_footer(table)
    if header.labels:
        table.notes.append(f"The header is in row {header.row + 1}.")
        _align_with_header(table, header)
    lead = {place + 1: _padded(rows[place], body.shape[1]) for place in range(header.row + 1, header.start)}
    lead = {number: row for number, row in lead.items() if any(row)}
    if table.cells.empty:
        raise ValueError(f"{source} has a header but no rows of data.")
    axis_column = _axis_column(table, hints, lead)
    for number, row in list(lead.items()):
        names_a_property = axis_column is not None and row[axis_column] and not _is_unit(row[axis_column])
        if not names_a_property and _holds_units(row, header.numeric):
            table.notes.append(f"Row {number} holds units or types, and was skipped.")
            if not any(_is_unit(row[column]) for column in header.numeric):
                warnings.warn(
                    f"{source}: row {number} has no numbers, and was skipped as a row of units.", stacklevel=2
                )
            under_axis = [axis_column] if axis_column is not None else next(iter(table.families), {})
            table.unit = table.unit or next((unit_in(row[column]) for column in under_axis), None)
            del lead[number]
    if lead:
        above = pd.DataFrame(list(lead.values()), index=list(lead), columns=table.cells.columns, dtype=object)
        table.cells = pd.concat([above, table.cells.astype(object)])
    if axis_column is not None:
        return _transposed(table, axis_column)
    titles = [label for label in table.labels[:3] if names_an_axis(label)]
    titles += [cell for row in rows[: header.row] for cell in row if names_an_axis(cell)]
    return _without_empty_columns(replace(table, unit=table.unit or unit_in(" ".join(titles))))


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _drop_empty_rows_and_footer(table: Table) -> None:
    cells = table.cells
    keep = np.ones(len(cells), dtype=bool)
    for row in np.flatnonzero(as_texts(cells.iloc[:, cells.shape[1] // 2]) == ""):
        keep[row] = any(map(as_text, cells.iloc[row]))
    for row in np.flatnonzero(keep)[:0:-1]:
        filled = [text for text in as_texts(cells.iloc[row]) if text]
        is_remark = len(filled) == 1 and not looks_numeric(filled[0]) and _is_remark(filled[0], row, keep)
        if not is_remark and not (_SUMMARY.fullmatch(folded(filled[0])) and all(map(looks_numeric, filled[1:]))):
            break
        if not is_remark and filled[0] in as_texts(cells.iloc[:row, 0]):
            break  # a label such as "average", which other samples have too
        keep[row] = False
        warnings.warn(
            f"{table.source}: row {cells.index[row]} ({filled[0]!r}) is no sample, and was left out.", stacklevel=2
        )
    if not keep.all():
        table.cells = cells[keep]


def _is_remark(text: str, row: int, keep: np.ndarray) -> bool:
    """A lone text in the last row may also be the id of a sample that lacks its values."""
    return text.startswith(("```", "#", "*")) or len(text.split()) > 2 or not keep[row - 1]


def _align_with_header(table: Table, header: Header) -> None:
    """Refuse cells beyond the header, but for R's habit of giving the row names no header cell."""
    n_labels = max(column for column, label in enumerate(header.labels) if label) + 1
    beyond = np.array([table.texts(column) != "" for column in range(n_labels, len(table.labels))])
    if not beyond.any():
        return
    names = table.texts(0)
    could_be_names = len(set(names)) == len(names) and all(name.isdigit() or not looks_numeric(name) for name in names)
    if len(header.labels) == n_labels and beyond[0].mean() > 0.5 and not beyond[1:].any() and could_be_names:
        table.labels = ["", *table.labels[:-1]]
        table.notes.append("The header is one cell short, so the first column was taken for row names.")
        return
    row, column = np.argwhere(beyond.T)[0]
    raise ValueError(
        f"{table.where(row, n_labels + column)} holds {table.texts(n_labels + column)[row]!r}, but the header ends at "
        f"column {n_labels}. Name that column or clear it; check for a stray separator, or set `header` or `separator`."
    )


def _is_unit(text: str) -> bool:
    return _UNIT_OR_TYPE.fullmatch(text.lower()) is not None or unit_in(text) is not None


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    """Among only a few columns, an unknown text such as <LOD is as likely a bad cell. So is an error such as #REF!."""
    cells = [row[column] for column in numeric if not row[column].startswith("#")]
    texts = [cell for cell in cells if _is_unit(cell) or not looks_missing(cell)]
    return bool(texts) and (len(numeric) > 3 or all(map(_is_unit, texts)))


def _positions_down(table: Table, column: int) -> Floats | None:
    """The column's values, if they could be an axis: rows of properties may stand above or below them."""
    texts = as_texts(table.cells.iloc[:1000, column].tolist())
    found = [position for text in texts if (position := position_of(text, table.numbers))]
    values = np.array([position.value for position in found])
    if len(found) < max(2, 0.5 * len(texts)) or found[0].prefix not in ("", "x") or not is_ordered(values):
        return None
    return values


def _axis_column(table: Table, hints: Hints, lead: dict[int, list[str]]) -> int | None:
    """The column that labels the features, if each sample is a column."""
    if hints.samples_in == "rows":
        return None
    leading = [column for column in range(min(4, len(table.labels))) if table.texts(column).any()][:2]
    if hints.samples_in == "columns" or (not table.named and len(leading) == len(table.labels) == 2):
        return next((column for column in leading if names_an_axis(table.labels[column])), leading[0])
    elsewhere = set(map(folded, hints.text_columns)) - set(map(folded, table.labels))
    for column in leading:
        if (down := _positions_down(table, column)) is None:
            continue
        names = [*table.texts(column), *(row[column] for row in lead.values())] if elsewhere else []
        if elsewhere & set(map(folded, names)) or _is_axis_column(table, column, down):  # the target is a row
            return column
    return None


def _is_axis_column(table: Table, column: int, down: Floats) -> bool:
    """The header may hold an axis too, or number the samples, so both directions are weighed."""
    label = table.labels[column]
    across = np.array(list(table.families[0].values()) if table.families else [])
    header_measures = len(across) > 2 and not counts(across)
    says_so = names_an_axis(label) or unit_in(table.texts(column)[len(table.cells) // 2]) is not None
    if counts(down):
        return says_so and not len(across)
    if says_so and not (header_measures and is_ordered(across) and not _in_steps_of_one(across)):
        return True
    if _in_steps_of_one(down) and (header_measures or names_ids(label)):
        return False
    is_vague = folded(label) in ("", "x", "band", "channel", "position") or (
        names_ids(label) and not (header_measures and is_even(across))
    )
    if says_so or (is_vague and is_even(down)):
        raise ValueError(
            f"In {table.source}, column {column + 1} ({down[0]:g}, {down[1]:g}, ...) may hold the axis or the "
            "samples' ids. Set `samples_in` to 'columns' if it is the axis, and to 'rows' if not."
        )
    return False


def _in_steps_of_one(values: Floats) -> bool:
    return bool((np.diff(values) == 1).all())


def _transposed(table: Table, axis_column: int) -> Table:
    table = _without_empty_columns(
        replace(table, labels=table.labels[axis_column:], cells=table.cells.iloc[:, axis_column:])
    )
    return replace(
        table,
        labels=table.texts(0).tolist(),
        cells=table.cells.iloc[:, 1:].T,
        unit=unit_in(table.labels[0]) or table.unit,
        ids=[table.labels[1:]] if table.named else [],
        transposed=True,
        named=True,
        notes=[*table.notes, "Each sample is a column."],
    )


def _without_empty_columns(table: Table) -> Table:
    """Drop those that only frame the table. Where there is no header, number the others."""
    first_row = as_texts(table.cells.iloc[0])
    kept = [
        column
        for column, label in enumerate(table.labels)
        if (label and label not in _ROW_TITLES) or first_row[column] or table.texts(column).any()
    ]
    if len(kept) < len(table.labels):
        table = replace(table, labels=[table.labels[column] for column in kept], cells=table.cells.iloc[:, kept])
    return table if table.named else replace(table, labels=[f"column_{number}" for number in table.cells.columns])
