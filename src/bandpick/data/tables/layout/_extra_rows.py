"""Rows below the header that are no samples: units, remarks, further headers and axes, and statistics."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from bandpick._arrays import Mask, spread
from bandpick.data._labels import names_an_axis, runs_as_axis, unit_in
from bandpick.data.formats import Hints, Table
from bandpick.data.tables.layout._block import SETTING, UNIT_OR_TYPE
from bandpick.data.tables.layout._statistics import MOST_STATISTICS, equal_to_statistics

_ROLE = re.compile(r"class|meta|ignore|weight|target|feature|[cmiw]|\w+=\S+")
_CHANNEL_FACT = re.compile(r"(fwhm|(band ?)?widths?|resolution|pixels?|channels?)\b\W*(no|nr|number|index|nm)?\W*")
_STATISTIC = re.compile(
    r"((grand |sub)?totals?|mean|average|avg|median|std|stdev|(std?\.?|standard) ?dev(iation)?|variance|minimum|maximum"
    r"|(0\w* )?(percent|quart|quant)ile( 0)?|%? ?rsd ?%?|cv ?%|mittelwert|summe|moyenne|promedio|ø)[:.]?"
)
_PERHAPS_STATISTIC = re.compile(r"(sum|min|max|s[de]|sem|var|cv|count|n|range|0 ?%)[:.]?")
_SUSPECT = re.compile(rf"[pq]0|[ul]cl|{_PERHAPS_STATISTIC.pattern}|(.*\W)?{_STATISTIC.pattern}(\W.*)?")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_MOST_CHECKED = 2000


def _forms(table: Table) -> tuple[pd.Series, Mask]:
    """Return each row's id or first text without its numbers, and whether it is named like a sample, as S7 among S1."""
    if table.ids:
        titles = table.ids[0]
    else:
        first = table.cells.take(columns=slice(4))
        is_text = np.isinf(first.values)
        titles = first.words[(first.codes * is_text)[np.arange(len(first)), is_text.argmax(axis=1)]].tolist()
    rows, distinct = pd.factorize(np.array(titles, dtype=object))
    forms = pd.Series([_NUMBER.sub("0", title.lower()) for title in distinct], dtype=object)
    is_sample = forms.duplicated(keep=False) & (forms != "0%")
    return forms[rows].reset_index(drop=True), is_sample.to_numpy()[rows]


def _named(forms: pd.Series, pattern: re.Pattern[str]) -> Mask:
    return forms.isin(list(filter(pattern.fullmatch, forms.unique()))).to_numpy()


def without_unit_rows(table: Table) -> Table:
    """Skip the rows of units, types or roles between the header and the first numbers."""
    numeric, n_skipped, unit = np.flatnonzero(table.numeric), 0, table.unit
    under_axis = [*next(iter(table.families), {}), *np.flatnonzero(list(map(names_an_axis, table.labels[:20])))][:1]
    while n_skipped < len(table.cells) - 1 and not np.isfinite(table.cells.values[n_skipped, numeric]).any():
        texts, number = table.cells.texts(n_skipped), table.cells.rows[n_skipped]
        words = [text for text in texts[numeric] if text and not text.startswith("#")]
        are_known = [bool(UNIT_OR_TYPE.fullmatch(word) or unit_in(word) or _ROLE.fullmatch(word)) for word in words]
        are_roles = n_skipped and all(map(_ROLE.fullmatch, filter(None, texts)))
        # Among only a few columns, an unknown text such as <LOD is as likely a bad cell.
        is_text = np.isinf(table.cells.values[n_skipped, numeric]).any() and len(numeric) > 3
        if not (are_roles or (words and (all(are_known) or is_text))):
            break
        if not (are_roles or any(are_known)):
            warnings.warn(
                f"{table.source}: row {number} has no numbers, and was skipped as a row of units.", stacklevel=2
            )
        table.decide("header", f"Row {number} holds units, types or roles, and was skipped.")
        unit, n_skipped = unit or unit_in("".join(texts[under_axis])), n_skipped + 1
    return replace(table.take(slice(n_skipped, None)), unit=unit) if n_skipped else table


def without_footer(table: Table) -> Table:
    """Leave out the remarks, settings or log at the end. They start after an empty row, or with a mark such as #."""
    start, numeric = len(table.cells), table.numeric
    end = table.take(slice(-_MOST_CHECKED, None))
    cells, is_sample, n_labels = end.cells, _forms(end)[1], np.count_nonzero(table.labels) or numeric.sum()
    for row in range(len(cells) - 1, 0, -1):
        texts, values = list(filter(None, cells.texts(row))) or [""], cells.values[row, numeric]
        has_numbers, has_text = 2 * np.isfinite(values).sum() > len(values), np.isinf(values).any()
        is_remark = SETTING.search(texts[0]) or (len(texts) == 1 and len(texts[0].split()) > 2)
        is_remark = texts[0].endswith((":", "=")) or (is_remark and not has_numbers)
        if not is_remark and (has_numbers or (is_sample[row] and len(texts) > 1 and not has_text)):
            break
        is_unlike = 2 * len(texts) <= n_labels or (has_text and not is_sample[row])
        if is_remark or (is_unlike and cells.rows[row] - cells.rows[row - 1] > 1):
            start = len(table.cells) - len(cells) + row
    return table.leaving_out(list(range(start, len(table.cells))), "is no sample", None)


def only_samples(table: Table, hints: Hints) -> Table:
    """Leave out copies of the header, further axes right below it, and statistics. Refuse a second table."""
    if hints.all_rows or len(table.cells) < 2:
        return table
    table = table.leaving_out(_copies_of_header(table), "repeats the header", "all_rows")
    leading = [row for place, row in enumerate(_axis_rows(table)[: len(table.cells) - 1]) if place == row]
    table = table.leaving_out(leading, "holds a second axis or a setting of each channel", "all_rows")
    table = table.leaving_out(_statistics(table), "summarises other samples", "all_rows")
    if later := sorted(_axis_rows(table) + _rows_of_names(table)):
        raise ValueError(
            f"{table.source} seems to hold several tables: {table.line(later[0])} looks like another header. Save each "
            "table as its own file or sheet, or set `all_rows` if that is a sample."
        )
    return table


def _copies_of_header(table: Table) -> list[int]:
    """Find the copies of the header that remain where files were joined end to end."""
    cells, rows = table.cells, np.arange(len(table.cells))
    for place in spread(np.flatnonzero(table.labels), 12)[::-1]:
        if np.isfinite(number := table.numbers.value_of(table.labels[place])):
            rows = rows[cells.values[rows, place] == number]
        else:
            rows = rows[cells.words[cells.codes[rows, place]] == table.labels[place]]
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
    """Find the rows that run as an axis does, or are titled as a fact of each channel, and not named like a sample."""
    places = list(next(iter(table.families), {}))[:200]
    if len(places) < 4:
        return []
    values, (forms, is_sample) = table.cells.take(columns=places).values, _forms(table)
    is_titled, top = _named(forms, _CHANNEL_FACT) & (np.arange(len(forms)) < 3), values[:3]
    # One setting for all channels differs from a blank or a white reference, and from a failed scan with its target.
    is_constant = (top == top[:, :1]).all(axis=1) & ~np.isin(top[:, 0], (0, 1, 100)) & (len(set(values[-1])) > 1)
    others = np.setdiff1d(np.flatnonzero(table.numeric), list(table.families[0]))
    is_constant &= np.isnan(table.cells.values[:3, others]).all(axis=1) & (len(others) > 0 or not table.transposed)
    is_titled[:3] |= np.logical_and.accumulate(is_constant | is_titled[:3])
    with np.errstate(invalid="ignore"):
        steps = np.diff(values[:, :4])
    rows = np.flatnonzero(~is_sample & (is_titled | (steps > 0).all(axis=1) | (steps < 0).all(axis=1)))
    usual = values[spread(np.flatnonzero(is_sample) if is_sample.sum() > 2 else range(len(values)), 9)]
    return [row for row in rows[:_MOST_CHECKED].tolist() if is_titled[row] or runs_as_axis(values[row], usual, 8)]


def _statistics(table: Table) -> list[int]:
    """Find the rows that are named as a statistic or equal one, and their neighbours with a name such as SD or n."""
    forms, is_sample = _forms(table)
    first = ~np.isnan(table.cells.values[:, :4])
    is_numbered = (forms == "").to_numpy() & first[:, first.any(axis=0).argmax()]
    kinds = pd.factorize(forms.mask(is_numbered, "0"))[0]
    is_rare = np.bincount(kinds)[kinds] < max(is_sample.sum(), kinds.max() + 1)  # or it is a class
    is_sure = (_named(forms, _STATISTIC) & is_rare) | equal_to_statistics(table, kinds, _named(forms, _SUSPECT))
    is_likely = is_sure | _named(forms, _PERHAPS_STATISTIC)
    samples = np.flatnonzero((is_sample | is_numbered) & ~is_sure)
    # Before and after numbered samples, one such word in a name is enough, and all beyond a statistic goes with it.
    for end in (np.arange(samples[0])[::-1], np.arange(samples[-1] + 1, len(kinds))) if len(samples) > 2 else ():
        if len(end) <= MOST_STATISTICS:
            is_sure[end] |= _named(forms[end], re.compile(rf"(.* )?{_STATISTIC.pattern}( .*)?"))
            is_likely[end] |= np.maximum.accumulate(is_sure[end]) | ~np.isfinite(table.cells.values[end]).any(axis=1)
    runs = np.cumsum(~is_likely)
    return np.flatnonzero(is_likely & np.isin(runs, runs[is_sure])).tolist()
