"""Decide which columns are features."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import looks_missing
from bandpick.data._choices import in_axis_range
from bandpick.data._labels import counts, folded, names_bookkeeping, position_of
from bandpick.data._messages import listed
from bandpick.data._series import series_of
from bandpick.data.formats import Table
from bandpick.data.tables._request import TableRequest

_DAMAGED_POSITION = re.compile(r"^[\d#]|\b\d{3,}\b|(?i:^inf(inity)?$)")
_CHANNEL_STEM = re.compile(r"(v|x|f|var|col|column|feature|ch|channel|pixel)[ _.]?", re.IGNORECASE)
_MOST_BANDS = 20  # more columns of one stem are the channels of a spectrum


def choose_features(table: Table, taken: set[int | None], asked: TableRequest) -> tuple[list[int], Floats | None]:
    """Return the feature columns in the file's order, and their positions if they have any. `taken` have roles."""
    barred = taken | _matching(table, asked.ignore, "columns to ignore")
    free = [place for place in range(len(table.labels)) if place not in barred]
    if asked.features:
        chosen = sorted(_matching(table, asked.features, "features", numeric_only=True) - barred)
    elif known := set(table.named_features or []):
        chosen = [place for place in free if table.labels[place] in known]
    else:
        families = [kept for family in table.families if (kept := [place for place in family if place not in barred])]
        chosen = _on_axis(table, families, free) if families else _by_name(table, free)
    if not chosen:
        raise ValueError(
            f"{table.source} has no columns of numbers to use as features; its header is {listed(table.labels, 6)}. "
            "Check `separator`, `header`, `samples_in` and `features`."
        )
    family = next((family for family in table.families if family.keys() >= set(chosen)), None)
    axis = None if family is None else np.array([family[place] for place in chosen])
    if asked.axis_range is not None:
        if axis is None:
            raise ValueError(f"{table.source} has no axis for `axis_range`. Choose columns with `features`.")
        inside = in_axis_range(axis, asked.axis_range)
        chosen, axis = np.array(chosen)[inside].tolist(), axis[inside]
    labels = [table.labels[place] for place in chosen]
    if (repeated := pd.Index(labels if axis is None else axis).duplicated()).any():
        raise ValueError(f"{table.source} has two features at {labels[repeated.argmax()]!r}. Rename or remove one.")
    return chosen, axis


def unit_of(table: Table, columns: list[int]) -> str | None:
    labels = (table.labels[place] for place in columns)
    positions = (position_of(label, table.numbers) for label in labels if not label.replace(".", "").isdigit())
    units = {position.unit for position in positions if position and position.unit}
    if len(units) > 1:
        raise ValueError(f"The header of {table.source} mixes {listed(sorted(units))}. Set `features` to keep one.")
    return units.pop() if units else table.unit


def _matching(table: Table, patterns: Sequence[str], kind: str, numeric_only: bool = False) -> set[int]:
    """A pattern is a label, or else a list of labels and shell patterns with commas between them."""
    places: dict[str, list[int]] = {}
    for place, label in enumerate(table.names):
        places.setdefault(folded(label), []).append(place)
    found: set[int] = set()
    for given in patterns:
        for pattern in [given] if folded(given) in places else given.split(","):
            matches = places.get(wanted := folded(pattern))
            if matches:
                matches = [place for place in matches if table.labels[place] == pattern] or matches
            else:
                matches = [place for label in places if fnmatchcase(label, wanted) for place in places[label]]
                matches = [
                    place for place in matches if not numeric_only or (table.numeric[place] and table.labels[place])
                ]
            if not matches:
                raise ValueError(f"{table.source} has no column that matches {pattern!r}, one of the {kind}.")
            found.update(matches)
    return found


def _on_axis(table: Table, families: list[list[int]], free: list[int]) -> list[int]:
    """Choose the only set of spectral columns, and say so if columns that look like features are left out."""
    chosen, *rivals = families
    if rivals and len(rivals[0]) >= min(3, len(chosen)):
        firsts = [table.labels[family[0]] for family in families]
        pattern = re.sub(r"\d[\d.,]*", "*", max(firsts, key=lambda label: label[0].isalpha()))
        raise ValueError(
            f"{table.source} has several sets of spectral columns, which start at {listed(firsts)}. "
            f"Set `features` to a pattern for those to use, such as {pattern!r}."
        )
    if len(chosen) >= 8:
        _check_course(table, chosen)
    others = [place for place in sorted(set(free) - set(chosen)) if table.numeric[place]]
    for place in others:
        label = table.labels[place]
        if chosen[0] - 1 <= place <= chosen[-1] + 1 and (looks_missing(label) or _DAMAGED_POSITION.search(label)):
            warnings.warn(
                f"{table.source}: column {table.cells.columns[place]} adjoins the spectra, but its label {label!r} is "
                f"no position, so it was left out. Correct the label, or ask for it as {table.names[place]!r}.",
                stacklevel=2,
            )
    if len(chosen) < 3 and sum(not names_bookkeeping(table.labels[place]) for place in others) > 4:
        warnings.warn(
            f"Only {listed(table.labels[place] for place in chosen)} of {table.source} were taken for features, as "
            "their labels are numbers. Set `features` to use other columns.",
            stacklevel=2,
        )
    return chosen


def _check_course(table: Table, chosen: list[int]) -> None:
    """Check the axis for a jump, which may come from a property that has a number for a name, or a thousands mark."""
    positions = {place: position for family in table.families for place, position in family.items()}
    values = np.array([positions[place] for place in chosen])
    steps = np.diff(values) / (np.median(np.diff(values)) or 1)
    for step in (0, 1, len(steps) - 2, len(steps) - 1):
        between = (place for place in range(chosen[step] + 1, chosen[step + 1]) if place not in positions)
        if any(table.labels[place][:1].isalpha() for place in between) and not 0 <= steps[step] < 10:
            raise ValueError(
                f"In {table.source}, the column {table.labels[chosen[step + (step >= 2)]]!r} stands apart from the "
                "spectra. Name it with `ignore` if it is another property, or set `features`."
            )
    if (steps < 0).sum() == 1 and abs(np.diff(values)[steps.argmin()]) > np.ptp(values) / 2:
        before, after = values[steps.argmin() :][:2]
        if abs(after - values[0]) < abs(values[1] - values[0]):
            raise ValueError(
                f"The axis of {table.source} starts anew at {table.labels[chosen[steps.argmin() + 1]]!r}, so it holds "
                "two sets of spectra. Save each as its own file, or choose one with `features` or `ignore`."
            )
        warnings.warn(f"The axis of {table.source} leaps from {before:g} to {after:g}. Check its header.", stacklevel=2)


def _numbers_rows(table: Table, place: int) -> bool:
    """In the first column, rows may have been removed from the count."""
    values = table.cells.values[:, place]
    is_whole = np.isfinite(values).all() and not (values % 1).any()
    return bool(is_whole and (counts(values) or (place == 0 and (np.diff(values) > 0).all())))


def _by_name(table: Table, free: list[int]) -> list[int]:
    """Choose the numbers that are no ids, dates or places. Where most are channels or a series, choose only those."""
    labels = {place: table.labels[place] for place in free if not names_bookkeeping(table.labels[place])}
    names = set(map(folded, labels.values()))
    coordinates = {"x", "y"} if names & {"x", "y", "z"} == {"x", "y"} else set()
    numeric = [place for place, label in labels.items() if table.numeric[place] and folded(label) not in coordinates]
    numeric = [place for place in numeric if len(table.cells) < 10 or not _numbers_rows(table, place)]
    stems = {place: match[0] for place, label in labels.items() if (match := re.match(r"\D*(?=\d)", label))}
    sizes = Counter(stems[place] for place in numeric if place in stems)
    if void := [labels[place] for place, stem in stems.items() if not table.numeric[place] and sizes[stem] >= 3]:
        warnings.warn(f"{listed(void)} of {table.source} hold few or no numbers, and were left out.", stacklevel=2)
    channels = {stem for stem, size in sizes.items() if size > (2 if _CHANNEL_STEM.fullmatch(stem) else _MOST_BANDS)}
    distinct = list(dict.fromkeys(labels[place] for place in numeric))
    dated = {distinct[column] for columns in series_of(distinct)[0] for column in columns}
    main = [place for place in numeric if stems.get(place) in channels or labels[place] in dated]
    if len(numeric) > len(main) > len(numeric) / 2:
        left_out = listed(labels[place] for place in sorted(set(numeric) - set(main)))
        warnings.warn(
            f"The features of {table.source} are its {len(main)} numbered columns, without {left_out}. "
            "Set `features` or `ignore` to choose.",
            stacklevel=2,
        )
        return main
    if len(main) < len(numeric) and any(sizes[stems.get(place, "?")] < 3 for place in numeric):
        warnings.warn(
            f"{table.source} has no axis, so these columns were taken for features: {listed(distinct, 30)}. If one is "
            "another measured property, set `features` or `ignore`. If each sample has one row per channel or date, "
            "set `channel_column`.",
            stacklevel=2,
        )
    return numeric
