"""What a selector's class declares: its parameters, and the work that a study can spare it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def built_in(cls: type[T]) -> type[T]:
    """Declare that a selector leaves the rows that it is given as they are, and keeps the promises of its bases.

    Unless it has a constructor, it gets the one that scikit-learn asks for, which stores its annotated attributes.
    """
    cls._built_in = cls  # type: ignore[attr-defined]
    return dataclass(init="__init__" not in vars(cls), kw_only=True, eq=False, repr=False)(cls)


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


@built_in
class SharedKeywords:
    """The keywords of every built-in selector, and the defaults for a user's subclass that does not take them."""

    pls: Any = None
    n_cv_folds: int = 5
    cv: Any = None
    model_hyperparams: Any = None
    n_jobs: int | None = 1
    random_state: Any = None
    verbose: bool = False
