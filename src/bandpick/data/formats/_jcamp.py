"""JCAMP-DX (McDonald and Wilks 1988). Blocks that share an axis and a quantity are samples of one table."""

import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._labels import unit_in
from bandpick.data._messages import reading_as
from bandpick.data.formats._jcamp_numbers import expand_line, is_plain, plain_numbers
from bandpick.data.formats._spectra import as_string, spectra_table
from bandpick.data.formats._table import Hints, Table, check_size

Block = dict[str, list[str]]  # the lines of each labelled record

_MAX_POINTS = 2_000_000  # per spectrum; a few characters can repeat a value any number of times


def read_jcamp(path: Path, hints: Hints) -> list[Table]:
    check_size(path.stat().st_size, path.name)
    blocks = [block for block in _blocks(path.read_bytes()) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise ValueError(f"{path.name} holds no JCAMP-DX spectrum: it has neither XYDATA nor XYPOINTS.")
    with reading_as("JCAMP-DX", path):
        check_size(sum(_number(block, "NPOINTS", 0) for block in blocks), "it")
        alike: dict[Any, list[tuple[Block, Floats, Floats]]] = {}
        for block in blocks:
            x, y = _spectrum(block, path.name)
            alike.setdefault((x.tobytes(), _text(block, "XUNITS"), _text(block, "YUNITS")), []).append((block, x, y))
        return [
            spectra_table(
                path.name,
                [y for _, _, y in spectra],
                spectra[0][1].round(9),
                name=f"block{number}",
                unit=unit_in(unit),
                quantity=quantity.lower() or None,
                ids=[[_text(block, "TITLE") for block, _, _ in spectra]] if len(spectra) > 1 else [],
            )
            for number, ((_, unit, quantity), spectra) in enumerate(alike.items(), 1)
        ]


def _blocks(data: bytes) -> list[Block]:
    """Each title starts a block. In a label, letter case, spaces, dashes, slashes and underscores do not count."""
    blocks: list[Block] = [{}]
    record: list[str] = []
    for raw in data.replace(b"\xef\xbb\xbf", b"").replace(b"\x1a", b"\n").splitlines():  # DOS ends a file with Ctrl-Z
        line = as_string(raw.partition(b"$$")[0])
        if line.startswith("##"):
            label, _, value = line[2:].partition("=")
            label = re.sub(r"[\s/_-]", "", label).upper()
            if label == "TITLE" or "END" in blocks[-1]:
                blocks.append({})
            record = blocks[-1][label] = [value.strip()]
        elif line:
            record.append(line)
    return blocks


def _text(block: Block, label: str) -> str:
    return block.get(label, [""])[0]


def _number(block: Block, label: str, default: float | None = None) -> float:
    text = _text(block, label)
    if not text and default is not None:
        return default
    numbers = plain_numbers(text.replace(",", ".", 1)) if is_plain(text) else []
    if len(numbers) != 1 or not np.isfinite(numbers[0]):
        raise ValueError(f"its {label} is {text!r}, which is not a number" if text else f"it has no {label}")
    return numbers[0]


def _spectrum(block: Block, name: str) -> tuple[Floats, Floats]:
    form, *lines = block.get("XYDATA") or block["XYPOINTS"]
    form = "".join(form.upper().split())
    if form not in ("(X++(Y..Y))", "(XY..XY)", "(XY)"):
        raise ValueError(f"its values are in the form {form!r}, and only (X++(Y..Y)) and (XY..XY) are supported")
    read = _evenly_spaced if form == "(X++(Y..Y))" else _pairs
    try:
        x, stored = read(block, lines)
    except ValueError:  # the standard has commas between numbers, but some programs write decimal commas
        if any("." in line for line in lines):
            raise
        x, stored = read(block, [re.sub(r"(?<=\d),(?=\d)", ".", line) for line in lines])
    if "END" not in block:
        warnings.warn(f"{name} has no ##END, so its last value may have been cut off.", stacklevel=2)
    y = stored * _number(block, "YFACTOR", 1)
    _check_first_value(block, stored, y, name)
    return x, y


def _pairs(block: Block, lines: list[str]) -> tuple[Floats, Floats]:
    text = " ".join(lines).replace("(", " ").replace(")", " ")
    numbers = np.array(plain_numbers(text))
    if not is_plain(text) or len(numbers) % 2:
        raise ValueError("its values are not pairs of numbers")
    _check_count(len(numbers) // 2, _number(block, "NPOINTS", len(numbers) // 2))
    return numbers[::2] * _number(block, "XFACTOR", 1), numbers[1::2]


def _evenly_spaced(block: Block, lines: list[str]) -> tuple[Floats, Floats]:
    """Each line has a position, then values. After a difference, the next line repeats the last value as a check."""
    n_points = int(_number(block, "NPOINTS"))
    check_size(n_points, "a spectrum in it", _MAX_POINTS)
    plain, room = is_plain(" ".join(lines)), n_points + 2 * len(lines)
    rows, repeats = [], [False]
    for line in lines:
        row, ends_in_difference = (plain_numbers(line), False) if plain else expand_line(line, room)
        if row:
            rows.append(row)
            repeats.append(ends_in_difference)
            room -= len(row)
    if any(repeats) and sum(len(row) - 2 for row in rows) + 1 == n_points:  # some programs repeat it after every line
        repeats = [False] + [True] * len(rows)
    values: list[float] = []
    starts = []
    for (position, *row), repeated in zip(rows, repeats, strict=False):
        starts.append(len(values) - repeated)
        closes_with_zero = row == [0] and len(values) == n_points  # as some programs write the last check
        if repeated and row and not closes_with_zero and not np.isclose(row[0], values[-1], rtol=1e-12, atol=1e-9):
            raise ValueError(
                f"its Y-Check failed: the line at {position:g} starts with {row[0]:g}, "
                f"but the line before ends with {values[-1]:g}"
            )
        values += row[repeated:]
    _check_count(len(values), n_points)
    x = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), n_points)
    _check_positions(np.array([row[0] for row in rows]), np.array(starts), x, _number(block, "XFACTOR", 1))
    return x, np.array(values)


def _check_count(found: int, stated: float) -> None:
    if found != stated or not found:
        raise ValueError(f"it has {found} points, but NPOINTS is {stated:.0f}")


def _check_positions(written: Floats, starts: Any, x: Floats, factor: float) -> None:
    """Positions are rounded, and programs differ by one point in which value of a line they give the position of."""
    step = (x[-1] - x[0]) / max(len(x) - 1, 1)
    wrong = np.abs(np.diff(written) * factor - np.diff(starts) * step) > abs(factor) + 1.5 * abs(step)
    if wrong.any():
        position = written[wrong.argmax() + 1]
        raise ValueError(f"its X-Check failed: the line at {position:g} does not continue the line before")


def _check_first_value(block: Block, stored: Floats, y: Floats, name: str) -> None:
    """FIRSTY states the first value in its real unit, so it shows a scale factor that is wrong or missing."""
    try:
        stated = _number(block, "FIRSTY")
    except ValueError:
        return
    last_digit = 10.0 ** int(Decimal(_text(block, "FIRSTY").replace(",", ".").strip(" ;")).as_tuple().exponent)
    rounding = abs(_number(block, "YFACTOR", 1)) if stored[0].is_integer() else 0
    if not abs(y[0] - stated) > last_digit + rounding + 0.01 * abs(stated):
        return
    fault = f"its first value is {y[0]:g}, but its FIRSTY is {stated:g}"
    if stated not in (0, stored[0]):  # some programs write one of these in its place
        raise ValueError(f"{fault}. Correct YFACTOR, or delete the line with FIRSTY if that is the wrong one")
    warnings.warn(f"Check the scale of {name}: {fault}.", stacklevel=2)
