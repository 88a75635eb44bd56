"""The short ranked table that a result shows of itself, in a terminal and in a notebook."""

import textwrap
from html import escape
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bandpick.benchmarking.results._ranking import paired_table
from bandpick.benchmarking.results._runs import Runs, known, mean
from bandpick.benchmarking.results._tables import Tables
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, NO_MODEL, RANDOM_BANDS

_MOST_DATASETS = 4
_MOST_ROWS = 10
_TEXT_COLUMNS = ("method", "vs full spectrum")


class _Table(NamedTuple):
    title: str
    rows: list[dict[str, str]]  # a baseline has no rank

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows[0] if any(row[name] for row in self.rows)]


def summary_text(result: Tables) -> str:
    """The summary as aligned plain text."""
    tables, notes = _summary(result)
    blocks = []
    for table in tables:
        widths = {name: max(len(name), *(len(row[name]) for row in table.rows)) for name in table.columns}
        lines = [
            "  ".join(f"{row[name]:{'<' if name in _TEXT_COLUMNS else '>'}{width}}" for name, width in widths.items())
            for row in [{name: name for name in widths}, *table.rows]
        ]
        blocks.append("\n".join([table.title, *(line.rstrip() for line in lines)]))
    return "\n\n".join([*blocks, "\n".join(textwrap.fill(note, 100) for note in notes)])


def summary_html(result: Tables) -> str:
    """The summary as HTML tables, which take their look from the notebook."""

    def line(row: dict[str, str], columns: list[str], tag: str) -> str:
        sides = {name: "left" if name in _TEXT_COLUMNS else "right" for name in columns}
        cells = "".join(f'<{tag} style="text-align:{sides[name]}">{escape(row[name])}</{tag}>' for name in columns)
        return f"<tr>{cells}</tr>" if row.get("#", "#") else f'<tr style="font-style:italic;opacity:.7">{cells}</tr>'

    tables, notes = _summary(result)
    parts = []
    for table in tables:
        head = line({name: name for name in table.columns}, table.columns, "th")
        body = "".join(line(row, table.columns, "td") for row in table.rows)
        parts.append(f"<p><b>{escape(table.title)}</b></p><table><thead>{head}</thead><tbody>{body}</tbody></table>")
    parts.append(f"<p><small>{'<br/>'.join(map(escape, notes))}</small></p>")
    # The classes keep a notebook from typesetting a name with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _summary(result: Tables) -> tuple[list[_Table], list[str]]:
    tables = [_table(result, dataset) for dataset in result.datasets[:_MOST_DATASETS]]
    notes = ["Rows without a rank are baselines. The top row was picked on these runs, which flatters it."]
    if any("vs full spectrum" in table.columns for table in tables):
        notes.append(
            "vs full spectrum: corrected resampled t-test at 5 %, each row on its own. See compare_methods(result)."
        )
    if len(result.datasets) > _MOST_DATASETS:
        notes.append(
            f"Data sets not shown: {len(result.datasets) - _MOST_DATASETS} more. See rank_across_datasets(result)."
        )
    status = result.to_frame(baselines=True)["status"]
    if (status == "pending").any():
        notes.append(f"Unfinished: {(status == 'pending').sum()} of {len(status)} tasks have not run.")
    if result.failures:
        first = result.failures[0]
        cause = textwrap.shorten(f"{first['method']}, {first['type']}: {first['message']}", 160)
        notes.append(f"Failures: {len(result.failures)}, listed in result.failures. The first: {cause}")
    return tables, notes


def _table(result: Tables, dataset: str) -> _Table:
    runs = Runs(result, dataset)
    metric = runs.metrics()[0]
    greater = result.greater_is_better[metric]
    cells = [cell for cell in product(result.methods, result.feature_descriptors) if runs.are_planned(*cell)]
    compared = paired_table(runs, metric, cells, FULL_SPECTRUM, 0.95, greater)

    def loss(cell: tuple[str, Any]) -> float:
        return np.nan_to_num(mean(runs.values(metric, *cell)) * (-1 if greater else 1), nan=np.inf)

    rows = {}
    for rank, entry in enumerate(compared.head(_MOST_ROWS).itertuples(), start=1):
        verdict = "" if np.isnan(entry.p_value) else entry.verdict
        cell = entry.method, entry.n_features
        rows[cell] = _row(runs, metric, *cell, rank=str(rank), verdict=verdict) | _stability(result, runs, *cell)
    baselines: list[tuple[str, Any]] = [(FULL_SPECTRUM, None), (NO_MODEL, None)]
    baselines += [min(product([name], result.feature_descriptors), key=loss) for name in (EVENLY_SPACED, RANDOM_BANDS)]
    blank = dict.fromkeys(next(iter(rows.values())), "")
    rows |= {cell: blank | _row(runs, metric, *cell) for cell in baselines if runs.are_planned(*cell)}

    meta = result.get_meta(dataset)
    title = f"{dataset}: {meta['n_samples']} samples x {meta['n_features']} columns, {runs.count} run"
    title += "s" * (runs.count > 1) + (f"; the best {_MOST_ROWS} of {len(cells)}" if len(cells) > _MOST_ROWS else "")
    return _Table(title, [rows[cell] for cell in sorted(rows, key=loss)])


def _row(runs: Runs, metric: str, method: str, size: Any, rank: str = "", verdict: str = "") -> dict[str, str]:
    scores = known(runs.values(metric, method, size))
    counts = [len(columns) for columns in runs.selections(method, size)] if str(size) == "auto" else []
    seconds = mean(runs.seconds(method, size))
    return {
        "#": rank,
        "method": method,
        "size": "" if size is None else f"auto ({np.median(counts):g})" if counts else str(size),
        metric: f"{scores.mean():#.4g}".rstrip(".") if len(scores) else "no result",
        "sd": f"{scores.std(ddof=1):#.2g}".rstrip(".") if len(scores) > 1 else "",
        "vs full spectrum": verdict,
        "seconds": f"{seconds:.3f}" if rank and not np.isnan(seconds) else "",
        "runs": f"{len(scores)} of {runs.count}" if len(scores) < runs.count else "",
    }


def _stability(result: Tables, runs: Runs, method: str, size: Any) -> dict[str, str]:
    if not result.stab_metrics:
        return {}
    metric = result.stab_metrics[0]
    value, chance, *_ = runs.stability(metric, method, size)
    return {f"{metric} (chance)": "" if np.isnan(value) else f"{value:.2f} ({chance:.2f})"}
