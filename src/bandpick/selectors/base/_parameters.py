"""The constructors of the built-in selectors."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def parameters(cls: type[T]) -> type[T]:
    """Write the constructor that scikit-learn asks for, which only stores, from the class's annotated attributes."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@parameters
class SharedKeywords:
    """The keywords of every built-in selector, and the defaults for a user's subclass that does not take them."""

    pls: Any = None
    n_cv_folds: int = 5
    cv: Any = None
    model_hyperparams: Any = None
    n_jobs: int | None = 1
    random_state: Any = None
    verbose: bool = False
