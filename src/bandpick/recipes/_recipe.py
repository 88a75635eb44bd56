"""`Recipe`: the only code that fits a candidate, a baseline, the naive figure or the shipped model."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from bandpick._arrays import Floats, Indices, Mask, Split
from bandpick._fingerprint import fingerprint
from bandpick.data import Dataset
from bandpick.engine import working_seconds
from bandpick.models import PLS, PLSDA, FilterBank
from bandpick.models.blend import Lesson, lesson_from
from bandpick.models.variation import Standards, Units
from bandpick.recipes._baselines import GivenColumns
from bandpick.recipes._estimators import fit_estimator, seeded_copy
from bandpick.recipes._names import model_words, steps_words
from bandpick.recipes._pipeline import LabelledPipeline, floored, never_negative
from bandpick.recipes._preparation import Prepared, prepare, through
from bandpick.recipes._selection import Selected, Size, gives_all_sizes, select
from bandpick.recipes._sources import sources
from bandpick.recipes._stages import during, global_seed
from bandpick.recipes._teacher import Teacher, takes_lesson
from bandpick.recipes._zeroing import with_mean_errors
from bandpick.scoring import NOT_SHARED, SharedWork

T = TypeVar("T")
_UNITS_PER_SPECTRUM = 3  # of a lesson; with one, a search finds filters whose errors cancel by chance

# What recipes that are fitted on the same rows with the same seed can share: prepared spectra, and selections.
Memo: TypeAlias = dict[Any, Any]
LessonFor: TypeAlias = Callable[[Any], Lesson | None]


@dataclass(frozen=True, eq=False)
class Recipe:
    """Device, preprocessing, selector, size and model. No part is ever changed: `fit` works on copies.

    Attributes
    ----------
    selector : selector or None
        None keeps every column.
    size : int, (int, int), "auto" or None
    model : estimator or None
        None is the selector's own PLS, or else `PLS` or `PLSDA`.
    preprocessing, device : tuple of transformers
        The device comes first.
    gap_filler : GapFiller or None
        For data with gaps. The model fills them from the columns that it keeps.
    searched_size : int or None
        The largest size of the study. A selector that `gives_all_sizes` searches once, up to this size, and
        the others share what does not depend on the size.
    teacher : Teacher or None
        It gives a lesson to a selector or model that takes one.
    units : Units or None
        The real units of the device, which the recipe is fitted for and tested on.
    standards : Standards or None
        Samples on a second instrument, which the recipe is fitted for too.
    """

    selector: Any = None
    size: Size | None = None
    model: Any = None
    preprocessing: tuple[Any, ...] = ()
    device: tuple[Any, ...] = ()
    gap_filler: Any = None
    searched_size: int | None = None
    teacher: Teacher | None = None
    units: Units | None = None
    standards: Standards | None = None

    @property
    def options(self) -> tuple["Recipe", ...]:
        """The recipes that `fit` may end with: only this one."""
        return (self,)

    @property
    def name(self) -> str:
        """The model and the preprocessing, in words."""
        return model_words(self.model) + steps_words(self.preprocessing)

    @property
    def fingerprint(self) -> str:
        """A digest of every part that decides the result at a given size."""
        parts = self.selector, self.model, self.preprocessing, self.device, self.gap_filler, self.teacher
        return fingerprint(*parts, self.units, self.standards)

    def with_size(self, size: Size | None, largest: Any = None) -> Self:
        """The same recipe at another size. `largest` replaces its `searched_size`, if it has one."""
        return replace(self, size=size, searched_size=self.searched_size and (largest or self.searched_size))

    def fit(self, dataset: Dataset, seed: int, memo: Memo | None = None) -> "FittedRecipe":
        """Fit every part on all rows of `dataset`."""
        memo = {} if memo is None else memo
        steps, variation = (*self.device, *self.preprocessing), (self.units, self.standards)
        prepared = _shared(memo, (*steps, *variation), lambda: prepare(steps, dataset, seed, *variation))
        lesson_for = partial(self._lesson_for, dataset=dataset, prepared=prepared, memo=memo)

        def fitted() -> FittedRecipe:
            with during("Fitting of Selector"):
                selected = self._select(prepared, lesson_for, memo)
            with during("Fitting of Model"):
                start = working_seconds()
                model = self._fit_model(prepared, selected, lesson_for, dataset, memo)
            return FittedRecipe(self, dataset, prepared, selected, model, working_seconds() - start)

        # The teacher is also the reference.
        return _shared(memo, (prepared, self.model, self.gap_filler), fitted) if self.selector is None else fitted()

    def _lesson_for(self, pupil: Any, dataset: Dataset, prepared: Prepared, memo: Memo) -> Lesson | None:
        """The teacher's lesson, with its spectra prepared as the training rows are; None if `pupil` takes none."""
        if (teacher := self.teacher) is None or not takes_lesson(pupil):
            return None

        def raw() -> Lesson:
            blend = Recipe(model=teacher.blend, gap_filler=self.gap_filler).fit(dataset, prepared.seed, memo).model
            return lesson_from(blend, dataset.X, teacher.unlabelled_for(dataset))

        def as_prepared() -> Lesson:
            lesson = _shared(memo, (teacher,), raw)
            X, predicted = (np.tile(one, (_UNITS_PER_SPECTRUM, 1)) if self.units else one for one in lesson[:2])
            return lesson._replace(X=prepared.for_fit(X, 2), predicted=predicted)

        return _shared(memo, (teacher, prepared), as_prepared)

    def _select(self, prepared: Prepared, lesson_for: LessonFor, memo: Memo) -> Selected:
        if self.selector is None:
            return Selected(None, np.arange(prepared.rows.X.shape[1]), 0.0)
        shares_search = self.searched_size and gives_all_sizes(self.selector)
        size = (self.searched_size if shares_search else self.size) or "auto"

        def search() -> Selected:
            rows, lesson, seed = copy.copy(prepared.rows), lesson_for(self.selector), prepared.seed
            if self.gap_filler is not None:
                filler = clone(self.gap_filler).fit(rows.X)
                rows.X, lesson = filler.transform(rows.X), lesson and lesson._replace(X=filler.transform(lesson.X))
            # A plain benchmark compares the methods' times, so there each fit does all of its own work.
            sharing = _work_on(memo, prepared, self.gap_filler) if self.searched_size else nullcontext(NOT_SHARED)
            with global_seed(seed), sharing as shared:
                return select(self.selector, size, rows, seed, shared, lesson)

        selected = _shared(memo, (prepared, self.selector), search, size)
        return selected.at_size(self.size) if isinstance(self.size, int) and size != self.size else selected

    def _without_gaps(self, X: Floats) -> Floats:
        """The selector sees the mean in a gap. A cloudy date must not borrow from dates that may not be kept."""
        return X if self.gap_filler is None else type(self.gap_filler)().fit_transform(X)

    def _fit_model(
        self, prepared: Prepared, selected: Selected, lesson_for: LessonFor, dataset: Dataset, memo: Memo
    ) -> Any:
        if self._uses_own_model(selected):
            return selected.own_model
        unfitted, columns = self._model_for(selected, prepared.rows.classes), selected.columns

        def fitted(X: Floats, rows: Dataset, lesson: Lesson | None) -> Any:
            model = seeded_copy(unfitted, prepared.seed)
            if lesson and isinstance(model, Pipeline):
                lesson = lesson._replace(X=clone(model[:-1]).fit(X).transform(lesson.X))
            with global_seed(prepared.seed):
                return fit_estimator(model, X, rows, lesson=lesson)

        chosen, lesson = prepared.rows.X.take(columns, axis=1), lesson_for(unfitted)
        model = fitted(chosen, prepared.rows, lesson := lesson and lesson._replace(X=lesson.X[:, columns]))
        if not (lesson and self.units and self.units.zeroed):
            return model
        count = len(chosen) + len(lesson.X)
        errors = _shared(memo, (prepared, self.units), lambda: prepared.mean_errors(dataset.X, count), count)
        return fitted(*with_mean_errors(model, chosen, prepared.rows, lesson, errors[:, columns]))

    def _uses_own_model(self, selected: Selected) -> bool:
        return self.model is None and self.gap_filler is None and selected.own_model is not None

    def _model_for(self, selected: Selected, classes: bool) -> Any:
        """The unfitted model, after the steps that fill the gaps of the chosen columns or form their indices."""
        model = (PLSDA() if classes else PLS()) if self.model is None else self.model
        steps = [] if self.gap_filler is None else [self.gap_filler.take(selected.columns)]
        steps += [] if selected.indices is None else [selected.indices]
        return make_pipeline(*steps, model) if steps else model


@dataclass(frozen=True, eq=False)
class FittedRecipe:
    """A recipe, fitted on `dataset`."""

    recipe: Recipe
    dataset: Dataset
    prepared: Prepared
    selected: Selected
    model: Any  # it takes the chosen columns of the prepared spectra
    model_seconds: float

    @property
    def columns(self) -> Indices:
        """The chosen columns, numbered as in `prepared.offered`."""
        return self.prepared.origins[self.selected.columns]

    @property
    def name(self) -> str:
        """The fitted model and the preprocessing, in words."""
        return model_words(self.model) + steps_words(self.recipe.preprocessing)

    @property
    def complete_spectra(self) -> Floats:
        """The training rows as the selector saw them, but for the variation between units and instruments."""
        is_varied = self.recipe.units or self.recipe.standards
        return self.recipe._without_gaps(
            through(self.prepared.steps, self.dataset.X) if is_varied else self.prepared.rows.X
        )

    @property
    def varied_inputs(self) -> Floats | None:
        """The training rows as other units and instruments measure them, before any zeroing; None without those."""
        units, standards, rng = self.recipe.units, self.recipe.standards, np.random.default_rng(self.prepared.seed)
        if not units and not standards:
            return None
        X = self.dataset.X if standards is None else standards.for_fit(self.dataset.X, rng)
        if units is None:
            return through(self.prepared.steps[: len(self.recipe.device)], X) if self.recipe.device else X
        return replace(units, zeroed=0).for_fit(X, rng)

    @property
    def filter_bank(self) -> FilterBank | None:
        """The fitted filters of the device, if there is one."""
        device = self.prepared.steps[: len(self.recipe.device)]
        return next((step for step in device if isinstance(step, FilterBank)), None)

    @property
    def n_components(self) -> int | None:
        """The model's number of latent variables, if it has any."""
        last = self.model[-1] if isinstance(self.model, Pipeline) else self.model
        count = getattr(last, "n_components_", None)
        return None if count is None else int(count)

    def on(self, units: Units | None) -> Self:
        """The same fit, predicting on other units, or on the nominal device."""
        return replace(self, recipe=replace(self.recipe, units=units))

    def predict(self, X: Floats) -> NDArray[Any]:
        """Predict from raw spectra, on new units of the simulated device, in the shape of the targets."""
        with during("Preprocessing"):
            read, y = self.prepared.for_test(X, self.recipe.units, self.dataset.X), np.asarray(self.dataset.y)
        with during("Prediction"):
            chosen = read.values[:, self.selected.columns]
            predicted = np.asarray(self.model.predict(chosen)).reshape(len(chosen), *y.shape[1:])
            if not self.dataset.classes and not np.isfinite(predicted).all():
                raise ValueError("The model predicts NaN or infinity.")
        return floored(read.zeroed(predicted, y), self._never_negative)

    def cross_validate(self, splits: Sequence[Split]) -> NDArray[Any]:
        """A prediction for each row from a model fitted without it, on the columns that all rows have chosen.

        The error of these predictions is optimistic. Each row must be tested by one of the splits.
        """
        rows = copy.copy(self.prepared.rows)
        rows.X, rows.axis, rows.feature_names = rows.X[:, self.selected.columns], None, None
        recipe, predicted = Recipe(model=self._unfitted_model()), np.empty_like(rows.y)
        for train, test in splits:
            predicted[test] = recipe.fit(rows.take(train), self.prepared.seed).predict(rows.X[test])
        return predicted

    @cached_property
    def needs(self) -> tuple[Indices, Indices]:
        """The inputs of the preprocessing that the model needs, and the raw channels that those come from."""
        n_device = len(self.recipe.device)
        device, preprocessing, raw = self.prepared.steps[:n_device], self.prepared.steps[n_device:], self.dataset.X[:3]
        inputs = sources(preprocessing, through(device, raw), self.selected.columns)
        return inputs, sources(device, raw, inputs)

    @cached_property
    def pipeline(self) -> Pipeline:
        """All parts as one scikit-learn pipeline. It simulates the nominal device, with no noise."""
        n_device, selector = len(self.recipe.device), self.selected.selector
        filters = [] if self.filter_bank is None else [self.filter_bank]
        if selector is None or self.recipe.gap_filler is not None or self.selected.indices is not None:
            # The model's own first steps need the chosen columns as they are, gaps included.
            selector = GivenColumns(self.selected.columns).fit(self.prepared.rows.X)
        parts = [*filters, *self.prepared.steps[n_device:], selector, self.model]
        pipeline = LabelledPipeline(make_pipeline(*parts).steps)
        pipeline._inputs = self.dataset.columns, self.needs[1], np.nan_to_num(self.dataset.X).mean(axis=0)
        pipeline.never_negative_ = self._never_negative
        return pipeline

    @property
    def _never_negative(self) -> Mask | None:
        return None if self.dataset.classes else never_negative(self.dataset.y)

    def _unfitted_model(self) -> Any:
        """A selector's own model keeps the settings that it was fitted with, unless it had none but the defaults."""
        if self.recipe._uses_own_model(self.selected):
            options = self.selected.selector._options()
            if options.pls is not None or options.model_hyperparams or type(self.model) not in (PLS, PLSDA):
                return clone(self.model)
        return self.recipe._model_for(self.selected, self.dataset.classes)


def _shared(memo: Memo, parts: tuple[Any, ...], compute: Callable[[], T], size: Size | None = None) -> T:
    """What `compute` gives for these very objects. The memo holds on to them, so that no other gets their id."""
    key = (*map(id, parts), size)
    if key not in memo:
        memo[key] = compute(), parts
    return memo[key][0]


@contextmanager
def _work_on(memo: Memo, *rows: Any) -> Iterator[SharedWork]:
    """The work of earlier selections on the rows that these objects stand for.

    Only that for the latest rows is kept, since it holds copies of the data. It leaves the memo while it is in use, so
    that no two threads work on it.
    """
    owners, work = memo.pop(SharedWork, ((), None))
    if list(map(id, owners)) != list(map(id, rows)):
        work = SharedWork()
    yield work
    memo[SharedWork] = rows, work
