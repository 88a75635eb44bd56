"""Decide how the cells of a text file, a sheet or a data frame are laid out. Every such decision starts here."""

import re
import warnings
from dataclasses import replace

import numpy as np

from bandpick.data._cell_text import NumberFormat
from bandpick.data._labels import folded, names_an_axis, names_bookkeeping, unit_in
from bandpick.data.formats import Body, CellGrid, Hints, Stray, Table, spread
from bandpick.data.tables.layout._extra_rows import without_further_headers, without_remarks, without_unit_rows
from bandpick.data.tables.layout._header import Header, find_header
from bandpick.data.tables.layout._long import find_long_layout
from bandpick.data.tables.layout._orientation import find_axis_column, from_axis_on, transposed
from bandpick.data.tables.layout._summaries import without_summaries
from bandpick.data.tables.layout._widening import widened

_ROW_TITLES = ("Label", "Axisscale")  # of the header itself, in a first column of Eigenvector's exports
_MOST_COLUMNS_FOR_DECIMALS = 700


def lay_out(grid: CellGrid, hints: Hints) -> Table:
    """Turn a grid into a table with one row per sample, and record each decision on the way."""
    hints = replace(hints, header=1) if grid.is_frame else hints
    header = find_header(grid.head, hints, grid.source)
    table, strays = _table_below(grid, header, hints)
    table, totals = without_remarks(table, hints, after_spectrum=header.is_of_bare_spectrum)
    table = _with_row_names(table, header)
    body = table.take((table.cells.rows > header.start) & ~np.isin(table.cells.rows, totals))
    if not len(body.cells):
        raise ValueError(f"{grid.source} has a header but no rows of data.")
    long = find_long_layout(body, hints)
    axis_column = None if long else find_axis_column(table, body, header, hints)
    table = without_unit_rows(table, header, axis_column)
    if long is None and axis_column is None:
        table.decide("samples_in", "Each sample is a row.")
        table = without_further_headers(table, hints)  # first, since a second table may be wider than the header
        _check_right_edge(table, header, strays, hints)
        table = without_summaries(_without_frame(table), hints, totals)
    else:
        _check_right_edge(table, header, strays, hints)
        table = table.leaving_out(np.flatnonzero(np.isin(table.cells.rows, totals)).tolist(), "is a total", "all_rows")
        if long is not None:
            table = _without_frame(widened(replace(body, unit=table.unit), long))
        else:
            table = transposed(_without_frame(from_axis_on(table, axis_column or 0, header)), hints)
        table = without_summaries(without_further_headers(table, hints), hints, [])
    if grid.is_frame:
        table.decisions = [decision for decision in table.decisions if decision.option != "header"]
    unit = table.unit or _unit_in_titles(grid, header)
    return replace(table, name=grid.name, unit=unit, notes=table.notes + grid.notes)


def _table_below(grid: CellGrid, header: Header, hints: Hints) -> tuple[Table, list[Stray]]:
    """Read the rows below the header. One extra column is read, because it shows whether the header is too short."""
    width = _asked_width(header, hints) + 1
    numbers = _number_format(grid, header, hints.decimal)
    cells, strays = grid.read(Body(header.row + 1, header.start, width, numbers, _text_columns(header, width, hints)))
    is_empty = cells.take(columns=spread(range(cells.shape[1]), 3)).filled().sum(axis=1) == 0
    is_empty[is_empty] = ~cells.take(is_empty).filled().any(axis=1)
    labels = (header.labels + [""] * width)[: cells.shape[1]]
    table = Table(grid.source, labels, cells.take(~is_empty), numbers=numbers, named=bool(header.labels))
    table.decisions += grid.decisions
    if grid.separator is not None or numbers != NumberFormat():
        table.decide("decimal", f"Numbers have the decimal mark {numbers.decimal!r}.")
    table.decide("header", f"The header is in row {header.row + 1}." if header.labels else "There is no header.")
    return table, strays


def _asked_width(header: Header, hints: Hints) -> int:
    """Columns after the last label belong to the table only if they are asked for, as column_12 or the like."""
    asked = (re.fullmatch(r"column_(\d{1,6})", folded(name)) for name in hints.text_columns)
    return max([header.width, *(min(int(match[1]), header.width + 20) for match in asked if match)])


def _number_format(grid: CellGrid, header: Header, decimal: str | None) -> NumberFormat:
    rows = grid.typed[header.start :]
    places = spread(header.numeric, _MOST_COLUMNS_FOR_DECIMALS).tolist()
    columns = [[row[place] for row in rows if place < len(row) and row[place]] for place in places]
    if grid.separator == "," and not any("," in cell for column in columns for cell in column):
        return NumberFormat(decimal or ".")
    return NumberFormat.of(columns, decimal, grid.source)


def _text_columns(header: Header, width: int, hints: Hints) -> set[int]:
    asked = set(map(folded, hints.text_columns))
    found = {0} | set(range(width)).difference(header.numeric)
    for column, label in enumerate(header.labels):
        if (asked and folded(label) in asked) or (not label[:1].isdigit() and names_bookkeeping(label)):
            found |= {column, column + 1} if header.width in header.numeric else {column}  # the header may be short
    return found


def _with_row_names(table: Table, header: Header) -> Table:
    """R gives the names of the rows no cell in the header."""
    if len(header.labels) != header.width or len(table.labels) != header.width + 1 or not len(table.cells):
        return table
    if table.cells.take(columns=[header.width]).filled().mean() <= 0.5:
        return table
    names, is_number = table.texts(0), np.isfinite(table.cells.values[:, 0])
    if len(set(names)) < len(names) or not all(map(str.isdigit, names[is_number])):
        return table
    table.decide("header", "The header is one cell short, so the first column was taken for row names.")
    return replace(table, labels=["", *table.labels[:-1]])


def _check_right_edge(table: Table, header: Header, strays: list[Stray], hints: Hints) -> None:
    """A cell next to the last column may have been pushed there by a separator. One further away is a note."""
    edge, cells = _asked_width(header, hints), table.cells
    has_row_names = edge < len(table.labels) and table.labels[edge] != ""
    adjoining = [stray for stray in strays if has_row_names and stray.column == edge + 2]
    if edge < len(table.labels) and not has_row_names:
        rows = np.flatnonzero(cells.take(columns=[edge]).filled())[:1]
        adjoining = [Stray(cells.rows[row], cells.columns[edge], cells.text(row, edge)) for row in rows]
    strays = [stray for stray in strays if not header.is_of_bare_spectrum or stray.row <= cells.rows[-1]]
    if adjoining or len(strays) > max(3, len(cells) / 2):
        row, column, text = (adjoining or strays)[0]
        cause = f"the header ends at column {cells.columns[edge - 1]}" if table.named else "the rows above are shorter"
        raise ValueError(
            f"{table.source}, row {row}, column {column} holds {text[:60]!r}, but {cause}. Name that column, clear it, "
            f"or ask for it as 'column_{column}'; check for a stray separator, or set `header` or `separator`."
        )
    if strays:
        row, column, text = strays[0]
        more = f", as were cells in {len(strays) - 1} more rows" if len(strays) > 1 else ""
        warnings.warn(
            f"{table.source}: row {row}, column {column} ({text[:60]!r}) lies outside the table, "
            f"and was left out{more}.",
            stacklevel=2,
        )


def _without_frame(table: Table) -> Table:
    """Drop the empty columns that have no label. Where there is no header, number the others."""
    bare = np.array([not label or label in _ROW_TITLES for label in table.labels])
    kept = ~bare
    kept[bare] = table.cells.take(columns=bare).filled().any(axis=0)
    table = table.take(columns=np.flatnonzero(kept))
    return table if table.named else replace(table, labels=table.names)


def _unit_in_titles(grid: CellGrid, header: Header) -> str | None:
    """The header's own first cells come before the titles above it, which may describe another axis."""
    own = [label for label in header.labels[:3] if names_an_axis(label)]
    above = [cell for row in grid.head[: max(header.row, 0) + header.is_of_bare_spectrum] for cell in row[:20]]
    return unit_in(" ".join(own)) or unit_in(" ".join(filter(names_an_axis, above)))
