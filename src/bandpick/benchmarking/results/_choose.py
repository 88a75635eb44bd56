"""The data sets, methods, sizes and metrics that a caller names."""

from collections.abc import Iterable, Sequence
from typing import Any


def pick(wanted: Any, available: Sequence[Any], argument: str) -> list[Any]:
    """The items of `available` that are asked for, in the order asked."""
    if wanted is None:
        return list(available)
    is_size = isinstance(wanted, tuple) and argument == "n_features"
    items = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) and not is_size else [wanted]
    known = {item: item for item in available}
    try:
        return list(
            dict.fromkeys(known[getattr(item, "metric_name", getattr(item, "__name__", item))] for item in items)
        )
    except KeyError as error:
        listed = f"0 to {len(known) - 1}" if isinstance(available, range) else ", ".join(map(str, known)) or "none"
        raise ValueError(f"There is no {argument} {error.args[0]!r}. The results have: {listed}.") from None


def choose_one(argument: str, given: Any, known: Sequence[Any]) -> Any:
    """The item of `known` that was given, or the only one there is."""
    chosen = choose_many(argument, given, known)
    if len(chosen) > 1:
        raise ValueError(f"Give {argument} as one of: {', '.join(map(str, known))}.")
    return chosen[0]


def choose_many(argument: str, given: Any, known: Sequence[Any]) -> list[Any]:
    """The items of `known` that were given, all for None, and at least one."""
    if chosen := pick(given, known, argument):
        return chosen
    raise ValueError(f"{argument} is empty." if known else f"The results have no {argument}: give benchmark() one.")
