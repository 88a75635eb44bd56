"""Arguments that take a list or a single item, whose items may come with names."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def listed(given: Any, argument: str, *, may_be_empty: bool = False) -> list[Any]:
    """The items, or the only one. An estimator and a pair of a thing and its name are single items."""
    many = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit")
    items = list(given) if many and not _is_pair(given) else [given]
    if not items and not may_be_empty:
        raise ValueError(f"{argument} is empty.")
    return items


def named(item: Any, default_name: Callable[[Any], str]) -> tuple[str, Any]:
    """A name and a thing, from the thing alone or from a pair in either order."""
    if not _is_pair(item):
        return default_name(item), item
    return item if isinstance(item[0], str) else item[::-1]


def check_distinct(names: Sequence[str], argument: str, remedy: str) -> None:
    """Refuse a name that comes twice."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{argument} holds {repeated[0]!r} more than once. {remedy}")


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str) != isinstance(item[1], str)
