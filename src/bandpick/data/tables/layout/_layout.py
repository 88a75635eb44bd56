"""Turn the cells of a text file, a sheet or a data frame into a table with one row per sample."""

from dataclasses import replace

from bandpick.data.formats import Hints, Table
from bandpick.data.tables.layout._block import below_header, within_header
from bandpick.data.tables.layout._extra_rows import only_samples, without_footer, without_unit_rows
from bandpick.data.tables.layout._long import widened
from bandpick.data.tables.layout._orientation import find_axis_column, transposed


def lay_out(table: Table, hints: Hints) -> Table:
    """Each step records its decision, with the option that overrides it."""
    if table.known == "cells":
        table = below_header(table, hints)
    if table.known == "header":
        if not len(table.cells):
            raise ValueError(f"{table.source} has a header but no rows of data.")
        if (axis_column := find_axis_column(table, hints)) is not None:
            table = only_samples(transposed(table, axis_column, hints), hints)
        else:
            table = within_header(only_samples(without_footer(without_unit_rows(table)), hints), hints)
            table = widened(table if table.named else replace(table, labels=table.names), hints)
    return replace(table, known="samples")
