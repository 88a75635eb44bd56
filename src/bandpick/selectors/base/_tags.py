"""What a selector's class declares, so that a study can spare it work."""

from abc import ABC, abstractmethod
from typing import Any, Self, TypeVar

T = TypeVar("T")


def built_in(cls: type[T]) -> type[T]:
    """Declare that a selector leaves the rows that it is given as they are, and keeps the promises of its bases."""
    cls._built_in = cls  # type: ignore[attr-defined]
    return cls


def is_built_in(selector: Any) -> bool:
    """Whether the selector's own class declares so. A subclass may change anything, so it does not inherit this."""
    return getattr(selector, "_built_in", None) is type(selector)


class NestedSizes(ABC):
    """A selector whose search for one size passes through all smaller sizes."""

    @property
    def has_nested_sizes(self) -> bool:
        """Whether that holds for its present settings."""
        return True

    @abstractmethod
    def _at_size(self, size: int) -> Self:
        """A copy of this freshly fitted selector that equals a fit at the smaller `size`."""
