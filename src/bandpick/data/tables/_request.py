"""The arguments of `read_dataset` for tables, checked and in one form."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from bandpick.data._choices import as_list
from bandpick.data.formats import Hints

_CHOICES = {"samples_in": ("rows", "columns"), "decimal": (".", ","), "date_order": ("dmy", "mdy")}


@dataclass(frozen=True, kw_only=True)
class TableRequest(Hints):
    path: Path
    target: tuple[str, ...]
    ignore: tuple[str, ...]
    batch: str | None = None
    classes: bool | None = None
    targets_from: Any = None
    test: str | None = None
    test_file: Any = None
    axis_range: Any = None
    unit: str | None = None
    name: str | None = None
    nodata: float | None = None

    @classmethod
    def of(cls, path: Any, **options: Any) -> Self:
        options |= {name: tuple(as_list(options.get(name))) for name in ("target", "features", "ignore")}
        if options.get("test") is not None and options.get("test_file") is not None:
            raise ValueError("`test` and `test_file` both give a test set. Keep one of them.")
        for option, allowed in _CHOICES.items():
            if options.get(option) not in (None, *allowed):
                raise ValueError(f"`{option}` must be {allowed[0]!r} or {allowed[1]!r}, not {options[option]!r}.")
        if (header := options.get("header")) is not None and (type(header) is not int or header < 0):
            raise ValueError(f"`header` must be a row number from 1, or 0 for none, not {header!r}.")
        roles = [*map(options.get, ("group", "batch", "id_column")), (options.get("test") or "").partition("=")[0]]
        return cls(path=Path(path).expanduser(), text_columns=(*options["target"], *filter(None, roles)), **options)


TABLE_OPTIONS = {item.name for item in fields(TableRequest)}
