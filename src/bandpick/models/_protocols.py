"""What a model or a preprocessing step can declare about itself. Other packages ask only through these."""

from collections.abc import Callable
from typing import Any, Protocol, TypeGuard, TypeVar, runtime_checkable

from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from bandpick._arrays import Floats, Mask


class Exportable(Protocol):
    """Can be written as the steps of an exported model. A subclass may predict differently, so none inherits this."""

    def _as_steps(self) -> list[Any]:
        """The fitted object as entries of steps, or as fitted estimators that can be exported."""


@runtime_checkable
class KnowsSources(Protocol):
    """A transformer that knows which inputs its outputs need, so that they need not be found by trial."""

    def _sources(self, outputs: Mask) -> Mask:
        """The input columns that the marked output columns are computed from."""


@runtime_checkable
class Described(Protocol):
    """Has a name for readers. Nothing but text may depend on it."""

    description_: str


@runtime_checkable
class SelfValidated(Protocol):
    """A fitted model that knows each training row's prediction and loss while that row's group was left out."""

    held_out_predictions_: NDArray[Any]
    held_out_losses_: Floats


_Class = TypeVar("_Class", bound=type[Exportable])
_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def exportable(kind: _Class) -> _Class:
    """Declare that the `_as_steps` which a class inherits holds for it too."""
    kind._as_steps = kind._as_steps  # type: ignore[method-assign]
    return kind


def is_exportable(estimator: Any) -> TypeGuard[Exportable]:
    """Whether the estimator's own class defines `_as_steps`, or is marked `exportable`."""
    return "_as_steps" in vars(type(estimator))


def whole_groups(fit: _Fit) -> _Fit:
    """Declare that a method `fit(X, y, groups)` never parts a group. A method that overrides it must say so again."""
    vars(fit)["keeps_groups_whole"] = True
    return fit


def keeps_groups_whole(estimator: Any) -> bool:
    """Whether the estimator's `fit` is marked `whole_groups`."""
    return getattr(estimator.fit, "keeps_groups_whole", False)


def groups_keyword(model: Any) -> str | None:
    """The keyword by which the `fit` of a model, or of a pipeline that ends in one, takes the groups."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return (keyword := groups_keyword(last)) and f"{name}__{keyword}"
    return "groups" if has_fit_parameter(model, "groups") else None
