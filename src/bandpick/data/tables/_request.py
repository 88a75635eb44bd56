"""The arguments of `read_dataset` for tables, checked and in one form."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from bandpick.data._choices import as_list
from bandpick.data.formats import Hints


@dataclass(frozen=True)
class TableRequest:
    path: Path
    hints: Hints
    target: list[str] = field(default_factory=list)
    group: str | None = None
    batch: str | None = None
    classes: bool | None = None
    targets_from: Any = None
    id_column: str | None = None
    test: str | None = None
    test_file: Any = None
    features: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    axis_range: Any = None
    unit: str | None = None
    name: str | None = None
    nodata: float | None = None

    @classmethod
    def of(cls, path: Any, **options: Any) -> Self:
        for name in ("target", "features", "ignore"):
            options[name] = as_list(options.get(name))
        if options.get("test") is not None and options.get("test_file") is not None:
            raise ValueError("`test` and `test_file` both give a test set. Keep one of them.")
        own = {item.name for item in fields(cls)}
        layout = {name: options.pop(name) for name in list(options) if name not in own}
        others = (options.get(name) for name in ("group", "batch", "id_column"))
        named = (*options["target"], *others, (options.get("test") or "").partition("=")[0])
        hints = Hints(
            **layout,
            text_columns=tuple(name for name in named if name),
            id_column=options.get("id_column"),
            group=options.get("group"),
            features=tuple(options["features"]),
        )
        _check(hints)
        return cls(Path(path).expanduser(), hints, **options)


TABLE_OPTIONS = {item.name for kind in (TableRequest, Hints) for item in fields(kind)}


def _check(hints: Hints) -> None:
    for option, allowed in {"samples_in": ("rows", "columns"), "decimal": (".", ",")}.items():
        if getattr(hints, option) not in (None, *allowed):
            raise ValueError(f"`{option}` must be {allowed[0]!r} or {allowed[1]!r}, not {getattr(hints, option)!r}.")
    if hints.header is not None and (
        isinstance(hints.header, bool) or not isinstance(hints.header, int) or hints.header < 0
    ):
        raise ValueError(f"`header` must be a row number from 1, or 0 for none, not {hints.header!r}.")
