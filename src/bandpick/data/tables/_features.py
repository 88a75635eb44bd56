"""Decide which columns are features."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._cell_text import looks_missing
from bandpick.data._labels import folded, names_bookkeeping, position_of
from bandpick.data._messages import listed
from bandpick.data.formats import Table

_DAMAGED_POSITION = re.compile(r"^[\d#]|\b\d{3,}\b|(?i:^inf(inity)?$)")


def choose_features(
    table: Table, taken: set[int], features: Sequence[str], ignore: Sequence[str]
) -> tuple[list[int], Floats | None]:
    """Return the feature columns in the file's order, and their positions if they have any.

    `taken` have other roles.
    """
    barred = taken | _matching(table, ignore, "columns to ignore")
    if features:
        chosen = sorted(_matching(table, features, "features", numeric_only=True) - barred)
    elif table.named_features:
        known = set(table.named_features)
        chosen = [place for place, label in enumerate(table.labels) if label in known and place not in barred]
    else:
        families = [kept for family in table.families if (kept := [place for place in family if place not in barred])]
        chosen = _on_axis(table, families, barred) if families else _by_name(table, barred)
    if not chosen:
        raise ValueError(
            f"{table.source} has no columns of numbers to use as features; its header is {listed(table.labels, 6)}. "
            "Check `separator`, `header`, `samples_in` and `features`."
        )
    wanted = set(chosen)
    family = next((family for family in table.families if family.keys() >= wanted), None)
    return chosen, None if family is None else np.array([family[place] for place in chosen])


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


def _on_axis(table: Table, families: list[list[int]], barred: set[int]) -> list[int]:
    chosen, *rivals = families
    if rivals and len(rivals[0]) >= min(3, len(chosen)):
        firsts = listed(table.labels[family[0]] for family in families)
        raise ValueError(
            f"{table.source} has several sets of spectral columns, which start at {firsts}. "
            "Set `features` to a pattern for those to use, such as 'NIR*'."
        )
    _check_course(table, chosen)
    _check_neighbours(table, chosen, barred)
    return chosen


def _check_course(table: Table, chosen: list[int]) -> None:
    """Check the axis for a jump, which may come from a property that has a number for a name, or a thousands mark."""
    if len(chosen) < 8:
        return
    positions = {place: position for family in table.families for place, position in family.items()}
    values = np.array([positions[place] for place in chosen])
    steps = np.diff(values) / (np.median(np.diff(values)) or 1)
    for step in (0, 1, len(steps) - 2, len(steps) - 1):
        is_apart = any(
            table.labels[place][:1].isalpha() and place not in positions
            for place in range(chosen[step] + 1, chosen[step + 1])
        )
        if is_apart and not 0 <= steps[step] < 10:
            stray = table.labels[chosen[step if step < 2 else step + 1]]
            raise ValueError(
                f"In {table.source}, the column {stray!r} stands apart from the spectra. Name it with `ignore` if it "
                "is another property, or set `features`."
            )
    if (steps < 0).sum() == 1 and abs(np.diff(values)[steps.argmin()]) > np.ptp(values) / 2:
        before, after = values[steps.argmin() :][:2]
        warnings.warn(f"The axis of {table.source} leaps from {before:g} to {after:g}. Check its header.", stacklevel=2)


def _check_neighbours(table: Table, chosen: list[int], barred: set[int]) -> None:
    """Say so if columns that look like features are left out."""
    for place in sorted(set(range(max(chosen[0] - 1, 0), min(chosen[-1] + 2, len(table.labels)))) - {*chosen, *barred}):
        label = table.labels[place]
        if (looks_missing(label) or _DAMAGED_POSITION.search(label)) and table.numeric[place]:
            warnings.warn(
                f"{table.source}: column {table.cells.columns[place]} adjoins the spectra, but its label {label!r} is "
                "no position, so it was left out. Correct the label if it is a channel"
                + (f", or ask for it as {table.names[place]!r}." if not label else "."),
                stacklevel=2,
            )
    named = [place for place in range(len(table.labels)) if place not in barred] if len(chosen) < 3 else []
    if sum(not names_bookkeeping(table.labels[place]) and table.numeric[place] for place in named) > 6:
        warnings.warn(
            f"Only {listed(table.labels[place] for place in chosen)} of {table.source} were taken for features, as "
            "their labels are numbers. Set `features` to use other columns.",
            stacklevel=2,
        )


def _stem(label: str) -> str | None:
    match = re.match(r"\D*(?=\d)", label)
    return match and match[0]


def _by_name(table: Table, barred: set[int]) -> list[int]:
    """Choose the features of a table without an axis by their names, and warn if the names are not conclusive."""
    free = [place for place in range(len(table.labels)) if place not in barred]
    numeric = [place for place in free if not names_bookkeeping(table.labels[place]) and table.numeric[place]]
    names = {folded(table.labels[place]) for place in numeric}
    if {"x", "y"} <= names and "z" not in names:  # coordinates
        numeric = [place for place in numeric if folded(table.labels[place]) not in ("x", "y")]
    stems = {place: stem for place in numeric if (stem := _stem(table.labels[place])) is not None}
    sizes = Counter(stems.values())
    in_series = [place for place, stem in stems.items() if sizes[stem] >= 3]
    series = {stem for stem, size in sizes.items() if size >= 3}
    if void := [label for place in free if not table.numeric[place] and _stem(label := table.labels[place]) in series]:
        warnings.warn(f"{listed(void)} of {table.source} hold few or no numbers, and were left out.", stacklevel=2)
    if len(in_series) == len(numeric):
        return numeric
    if 2 * len(in_series) > len(numeric):
        left_out = listed(table.labels[place] for place in sorted(set(numeric) - set(in_series)))
        warnings.warn(
            f"The features of {table.source} are its {len(in_series)} numbered columns, without {left_out}. "
            "Set `features` or `ignore` to choose.",
            stacklevel=2,
        )
        return in_series
    warnings.warn(
        f"{table.source} has no axis, so these columns were taken for features: "
        f"{listed((table.labels[place] for place in numeric), 30)}. If one is another measured property, "
        "set `features` or `ignore`. If each sample has one row per channel or date, set `channel_column`.",
        stacklevel=2,
    )
    return numeric
