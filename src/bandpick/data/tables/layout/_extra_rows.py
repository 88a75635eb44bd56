"""Rows below the header that are no samples: units, types, further axes, further headers and remarks."""

import re
import warnings
from dataclasses import replace

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._cell_text import looks_missing, looks_numeric
from bandpick.data._labels import counts, folded, is_even, is_ordered, names_an_axis, unit_in
from bandpick.data.formats import Hints, Table, spread
from bandpick.data.tables.layout._header import Header

_UNIT_OR_TYPE = re.compile(
    r"[(\[].*[)\]]|%.*|\w+ ?/ ?\w+|a\.?u\.?|abs.*|[mkµ]?g|°.|-"
    r"|(float|int|str)\w*|double|num\w*|text|real|continuous|units?"
)
_ROLE = re.compile(r"class|meta|ignore|weight|target|feature|[cmiw]|\w+=\S+")
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|mean|average|avg|median|std|stdev|sd|min|max|mittelwert"
    r"|minimum|maximum|variance|(std?\.?|standard) ?dev(iation)?)[:.]?"
)
_AXIS_CONVERSIONS = np.array([1e-3, 1, 1e3, 1e4, 1e7, 1.239842, 1239.842])  # between nm, µm, cm-1 and eV
_WIDTH_TITLE = re.compile(r"(fwhm|band ?width|resolution)\b")  # of the channels, which some files give below the axis
_MOST_CHECKED = 2000


def without_unit_rows(table: Table, header: Header, axis_column: int | None) -> Table:
    """Of the rows between the header and the first numbers, keep those that may be samples or name a property."""
    lead = {int(row): table.cells.texts(row).tolist() for row in np.flatnonzero(table.cells.rows <= header.start)}
    if axis_column is not None:
        lead = {row: texts for row, texts in lead.items() if not texts[axis_column] or _is_unit(texts[axis_column])}
    numeric = [column for column in header.numeric if column < len(table.labels)]
    units = [row for row, texts in lead.items() if _holds_units(texts, numeric)]
    dropped = [row for row in lead if row in units or (units and axis_column is None)]
    under_axis = [axis_column] if axis_column is not None else list(next(iter(table.families), {}))[:1]
    under_axis = under_axis or [column for column, label in enumerate(table.labels) if names_an_axis(label)][:1]
    unit = table.unit
    for row in dropped:
        texts, number = lead[row], table.cells.rows[row]
        table.decide("header", f"Row {number} holds units, types or roles, and was skipped.")
        if not any(_is_unit(texts[column]) for column in numeric) and not all(
            map(_ROLE.fullmatch, filter(None, texts))
        ):
            warnings.warn(
                f"{table.source}: row {number} has no numbers, and was skipped as a row of units.", stacklevel=2
            )
        unit = unit or next((unit_in(texts[column]) for column in under_axis), None)
    return replace(table.without(dropped), unit=unit) if dropped else table


def _is_unit(text: str) -> bool:
    return _UNIT_OR_TYPE.fullmatch(text.lower()) is not None or unit_in(text) is not None


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    """Among only a few columns, an unknown text such as <LOD is as likely a bad cell. So is an error such as #REF!."""
    cells = [row[column] for column in numeric if not row[column].startswith("#")]
    texts = [cell for cell in cells if _is_unit(cell) or not looks_missing(cell)]
    return bool(texts) and (len(numeric) > 3 or all(map(_is_unit, texts)))


def without_remarks(table: Table, hints: Hints, after_spectrum: bool) -> tuple[Table, list[int]]:
    """Leave out the remarks at the end. Also give the numbers of the rows there that are named as a statistic."""
    cells, asked = table.cells, set(map(folded, hints.text_columns))
    if after_spectrum:
        return table.take(slice(np.flatnonzero(np.isfinite(cells.values).sum(axis=1) >= 2).max(initial=-1) + 1)), []
    remarks = _settings_at_end(table)
    totals: list[int] = []
    for row in range(len(cells) - len(remarks) - 1, max(0, len(cells) - _MOST_CHECKED), -1):
        first, *others = cells.texts(row, np.flatnonzero(cells.take([row]).filled())[:50])
        if not others and _is_remark(first, cells.rows[row] - cells.rows[row - 1] > 1, table):
            remarks.insert(0, row)
        elif not _SUMMARY.fullmatch(folded(first)) or not all(map(looks_numeric, others)) or hints.all_rows:
            break
        elif folded(first) in asked or first in cells.texts(slice(row), 0):
            break  # a property that is asked for, or a class such as "average" that other samples have too
        else:
            totals.append(cells.rows[row])
    return table.leaving_out(remarks, "is no sample", None), totals


def _settings_at_end(table: Table) -> list[int]:
    """Find the short rows, such as "Operator:, Ann", that follow a wide table after an empty row or have a colon."""
    cells, start = table.cells, len(table.cells)
    for row in range(len(cells) - 1, max(0, len(cells) - 50), -1) if len(table.labels) > 8 else []:
        texts = cells.texts(row, np.flatnonzero(cells.take([row]).filled())[:4])
        if len(texts) > 3 or looks_numeric(texts[0]):
            break
        if cells.rows[row] - cells.rows[row - 1] > 1 or texts[0].endswith((":", "=")):
            start = row
    return list(range(start, len(cells)))


def _is_remark(text: str, follows_gap: bool, table: Table) -> bool:
    """A lone text in the last row may also be the id of a sample that lacks its values."""
    if looks_numeric(text):
        return follows_gap and len(table.labels) > 4
    return follows_gap or text.startswith(("```", "#", "*", ">>>")) or len(text.split()) > 2


def without_further_headers(table: Table, hints: Hints) -> Table:
    """Leave out copies of the header, and axes in other units right below it. Refuse the header of another table."""
    if hints.all_rows or len(table.cells) < 2:
        return table
    table = table.leaving_out(_copies_of_header(table), "repeats the header", "all_rows")
    axes = _axis_rows(table)
    leading = [row for place, row in enumerate(axes) if place == row]
    if later := sorted(axes[len(leading) :] + _rows_of_names(table)):
        raise ValueError(
            f"{table.source} seems to hold several tables: {table.line(later[0])} looks like another header. Save each "
            "table as its own file or sheet, or set `all_rows` if that is a sample."
        )
    if len(leading) == len(table.cells):
        return table
    return table.leaving_out(leading, "holds a second axis or a setting of each channel", "all_rows")


def _copies_of_header(table: Table) -> list[int]:
    """Find the copies of the header that remain where files were joined end to end."""
    cells = table.cells
    places = spread([place for place, label in enumerate(table.labels) if label], 12)
    if len(places) < 2 or not table.named:
        return []
    rows = np.arange(len(cells))
    for place in places[::-1]:
        label, values = table.labels[place], cells.values[rows, place]
        if np.isfinite(number := table.numbers.value_of(label)):
            rows = rows[values == number]
        else:
            rows = rows[cells.words[cells.codes[rows, place]] == label]
    return rows.tolist() if 2 * len(rows) <= len(cells) else []


def _rows_of_names(table: Table) -> list[int]:
    """Find the rows that have a different word in nearly every column of numbers."""
    cells = table.cells.take(columns=spread(np.flatnonzero(table.numeric), 24))
    is_text = np.isinf(cells.values) & (cells.codes > 0)
    rows = np.flatnonzero(is_text.sum(axis=1) >= np.maximum(3, 0.8 * cells.filled().sum(axis=1)))

    def are_names(texts: list[str]) -> bool:
        return len(set(texts)) == len(texts) and all(text[0].isalpha() or unit_in(text) for text in texts)

    return [row for row in rows[:_MOST_CHECKED].tolist() if are_names(cells.texts(row)[is_text[row]].tolist())]


def _axis_rows(table: Table) -> list[int]:
    """Find the rows that rise or fall as positions do, and that differ from the spectra in some other way too."""
    family = next(iter(table.families), {})
    if len(family) < 4:
        return []
    cells, places, axis = table.cells, np.array(list(family)), np.array(list(family.values()))
    probes = cells.values[:, np.union1d(places[:4], spread(places, 12))]
    probes[np.isinf(probes)] = np.nan
    steps = np.diff(probes)
    is_monotone = (steps > 0).any(axis=1) != (steps < 0).any(axis=1)
    is_far, has_words = _far_rows(probes), _words_among_numbers(table, places)
    follows_gap = np.diff(cells.rows, prepend=cells.rows[0]) > 1
    is_unusual = is_monotone.mean() <= 0.5
    candidates = np.flatnonzero(is_monotone & (is_far | has_words | follows_gap | (np.arange(len(cells)) < 3)))
    found: list[int] = []
    for row in np.union1d(candidates[:_MOST_CHECKED], range(min(3, len(cells)))).tolist():
        if row == len(found) and _holds_settings(table, row, places):
            found.append(row)
            continue
        values = cells.values[row, places]
        known = np.isfinite(values)
        if (
            not is_monotone[row]
            or known.sum() < 4
            or not is_ordered(values[known][np.diff(values[known], prepend=np.nan) != 0])
        ):
            continue
        is_leading = row == len(found)
        is_titled = any(names_an_axis(word) or _is_axis_title(word) for word in table.words_of(row, places))
        is_regular = is_even(values[known])
        is_titled = is_titled and (is_unusual or is_regular or is_far[row])
        signs = [is_far[row], is_regular, is_unusual and (has_words[row] or follows_gap[row] or is_leading)]
        is_set_apart = sum(map(bool, signs)) >= 2 and (is_far[row] or not is_leading) and (is_unusual or is_far[row])
        is_numbering = is_leading and is_unusual and counts(values[known]) and known.sum() >= 8
        if is_titled or is_set_apart or is_numbering or (is_leading and _is_converted(values[known], axis[known])):
            found.append(row)
    return found


def _holds_settings(table: Table, row: int, places: Indices) -> bool:
    """Return whether the row gives the channels' widths, or one setting for all of them and no target."""
    if any(_WIDTH_TITLE.match(folded(word)) for word in table.words_of(row, places)):
        return True
    values, others = table.cells.values, np.setdiff1d(np.flatnonzero(table.numeric), places)
    is_constant = np.ptp(values[[row, -1]][:, places].clip(-1e300, 1e300), axis=1) == 0
    lacks_others = len(others) > 0 and not np.isfinite(values[row, others]).any()
    return bool(is_constant[0] and not is_constant[1] and lacks_others and values[row, places[0]] not in (0, 1))


def _is_axis_title(word: str) -> bool:
    return re.fullmatch(r"(pixel|channel|band|energy)s?\W*(no|nr|number|index|ev|nm)?\W*", folded(word)) is not None


def _far_rows(probes: Floats) -> Mask:
    sizes = np.abs(np.nan_to_num(probes)).max(axis=1)
    usual = np.sort(sizes)[(len(sizes) - 1) // 2]
    return sizes > 10 * usual


def _words_among_numbers(table: Table, axis_places: Indices) -> Mask:
    others = np.setdiff1d(np.flatnonzero(table.numeric), axis_places)[:20]
    return np.isinf(table.cells.values[:, others]).sum(axis=1) > 0


def _is_converted(values: Floats, axis: Floats) -> bool:
    """Return whether the values are the axis in another unit, to three digits."""
    if not (axis > 0).all() or axis.max() < 1.05 * axis.min():
        return False
    factors = np.array([values / axis, values * axis])[..., None]
    return bool((np.abs(factors / _AXIS_CONVERSIONS - 1) < 0.006).all(axis=1).any())
