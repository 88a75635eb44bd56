"""The models and preprocessing steps that can be asked for by name. `bandpick --help` imports this: keep it light."""

from importlib import import_module
from typing import Any, NamedTuple


class _Model(NamedTuple):
    """One name. A search fits a model for every subset, so it ranks columns by the `stand_in` if there is one."""

    package: str
    kinds: tuple[str | None, str | None]  # the class for a quantity, and the class for classes
    scaled: bool = False  # whether a StandardScaler comes first
    stand_in: "_Model | None" = None

    def build(self, classes: bool) -> Any:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        model = getattr(import_module(self.package), str(self.kinds[classes]))()
        return make_pipeline(StandardScaler(), model) if self.scaled else model


_PLAIN_LDA = _Model("sklearn.discriminant_analysis", (None, "LinearDiscriminantAnalysis"))
_PLAIN_FOREST = _Model("sklearn.ensemble", ("RandomForestRegressor", "RandomForestClassifier"))
_MODELS = {
    "pls": _Model("bandpick.models", ("PLS", "PLSDA")),
    "lda": _Model("bandpick.models.tuned", (None, "TunedLDA"), stand_in=_PLAIN_LDA),
    "kernel": _Model("bandpick.models.kernel", ("KernelRegressor", "KernelClassifier")),
    "blend": _Model("bandpick.models.blend", ("BlendRegressor", "BlendClassifier")),
    "svm": _Model("bandpick.models.tuned", ("TunedSVR", "TunedSVC")),
    "forest": _Model(
        "bandpick.models.tuned", ("TunedForestRegressor", "TunedForestClassifier"), stand_in=_PLAIN_FOREST
    ),
    "ridge": _Model("sklearn.linear_model", ("Ridge", "RidgeClassifier"), scaled=True),
    "linear": _Model("sklearn.linear_model", ("LinearRegression", None), scaled=True),
    "knn": _Model("sklearn.neighbors", ("KNeighborsRegressor", "KNeighborsClassifier"), scaled=True),
}
MODELS = tuple(_MODELS)

# For each name: the class, its settings, and what the help says. A number after a colon is the length of the window.
_STEPS: dict[str, tuple[str, dict[str, int], str]] = {
    "snv": ("SNV", {}, "standard normal variate"),
    "msc": ("MSC", {}, "multiplicative scatter correction"),
    "emsc": ("EMSC", {}, "extended multiplicative scatter correction"),
    "absorbance": ("Absorbance", {}, "log(1/R) of reflectances or transmittances"),
    "baseline": ("Baseline", {}, "subtract a polynomial that lies under the peaks"),
    "detrend": ("Detrend", {}, "subtract a parabola"),
    "smooth": ("SavitzkyGolay", {"deriv": 0}, "Savitzky-Golay smoothing over 11 channels, or over 15 as smooth:15"),
    "d1": ("SavitzkyGolay", {"deriv": 1}, "Savitzky-Golay first derivative, likewise"),
    "d2": ("SavitzkyGolay", {"deriv": 2}, "Savitzky-Golay second derivative, likewise"),
}
PREPROCESSING = {name: meaning for name, (_, _, meaning) in _STEPS.items()}


def model_names(classes: bool) -> list[str]:
    """The names of the models for classes, or for a quantity."""
    return [name for name, model in _MODELS.items() if model.kinds[classes]]


def model_named(name: str, classes: bool, metric: str | None = None, *, stand_in: bool = False) -> Any:
    """A new model for this kind of target. One that can tune itself by a metric is told which.

    With `stand_in`, it is the model by which a search ranks columns: the untuned form, if the name declares one.
    """
    entry = _MODELS[name]
    model = (entry.stand_in if stand_in and entry.stand_in else entry).build(classes)
    return model.set_params(metric=metric) if "metric" in model.get_params() else model


def step_named(name: str) -> Any:
    """A new preprocessing step."""
    kind, colon, window = name.lower().partition(":")
    if kind in _STEPS:
        step = getattr(import_module("bandpick.models._preprocessing"), _STEPS[kind][0])(**_STEPS[kind][1])
        if not colon:
            return step
        if window.isdecimal() and "window_length" in step.get_params():
            return step.set_params(window_length=int(window))
    raise ValueError(
        f"There is no preprocessing {name!r}. The steps are {', '.join(PREPROCESSING)}; "
        "smoothing and derivatives take a window, as in d1:15. 'auto', on its own, chooses among them."
    )
