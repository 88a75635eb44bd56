"""How many columns to select."""

from functools import total_ordering
from numbers import Integral, Real
from typing import Any

from bandpick.models import check_count


@total_ordering
class FeatureDescriptor:
    """A size in a benchmark: a number of columns, a pair (intervals, width), or "auto" for a method's own choice.

    It equals and hashes as that value, and sorts by its number of columns, "auto" last.

    Parameters
    ----------
    key : int, (int, int), "auto" or FeatureDescriptor
    resolve_intervals : bool, default=False
        Whether a pair stands for its number of columns. `org_key` keeps the pair.

    Examples
    --------
    >>> from bandpick import FeatureDescriptor
    >>> FeatureDescriptor(5) == 5, sorted(map(FeatureDescriptor, ["auto", (2, 10), 5]))
    (True, [5, (2, 10), auto])
    """

    def __init__(self, key: Any, resolve_intervals: bool = False) -> None:
        self.key: Any
        if isinstance(key, FeatureDescriptor):
            self.key = key.key
        elif isinstance(key, str) and key == "auto":
            self.key = key
        elif isinstance(key, tuple) and len(key) == 2:
            self.key = check_count("The number of intervals", key[0]), check_count("The interval width", key[1])
        else:
            self.key = check_count('A size that is neither "auto" nor a pair (intervals, width)', key)
        self.org_key: Any = key.org_key if isinstance(key, FeatureDescriptor) else self.key
        if resolve_intervals and self.is_interval:
            self.key = self.n_columns

    @property
    def is_interval(self) -> bool:
        """Whether it is a pair (intervals, width)."""
        return isinstance(self.key, tuple)

    @property
    def n_columns(self) -> int | None:
        """The number of columns, or None for "auto"."""
        if self.is_interval:
            return self.key[0] * self.key[1]
        return None if self.key == "auto" else self.key

    def get_configuration_for(self, selector: Any) -> Any:
        """The size as `selector` takes it: a pair (intervals, width) or a number of columns. "auto" gives None."""
        if self.key == "auto" or not hasattr(selector, "n_intervals_to_select"):
            return self.n_columns
        if not isinstance(self.org_key, tuple):
            name = type(selector).__name__
            raise ValueError(f"{name} selects intervals: give it a pair (intervals, width), not {self}.")
        return self.org_key

    def __eq__(self, other: object) -> bool:
        key = other.key if isinstance(other, FeatureDescriptor) else other
        return (
            isinstance(key, Real | tuple | str) and isinstance(key, tuple) == self.is_interval and bool(self.key == key)
        )

    def __lt__(self, other: object) -> bool:
        try:
            return self._place() < FeatureDescriptor(other)._place()
        except ValueError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return str(self.key)

    def _place(self) -> tuple[float, int]:
        return self.n_columns or float("inf"), self.key[0] if self.is_interval else 0


class _WrongCount(ValueError, TypeError):
    """Auswahl raises TypeError for a size that is no number, and scripts written for it catch that."""


def resolve_count(name: str, value: Any, whole: float) -> int:
    """A whole number as it is, or a fraction of `whole` rounded down, but to at least 1."""
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return max(1, int(float(value) * whole + 1e-9))
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise _WrongCount(f"{name} must be a whole number of at least 1 or a fraction between 0 and 1, not {value!r}.")
    return int(value)
