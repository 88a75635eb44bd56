"""A fitted model as plain numbers, to ship."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats
from bandpick._files import write_whole
from bandpick.data import Dataset
from bandpick.export._cases import reproduces, retested
from bandpick.export._labels import read_bands, read_columns, read_filters, read_legend, read_outputs
from bandpick.export._matching import Matcher
from bandpick.export._older import converted
from bandpick.export._program import FORMAT, VERSION, Program, Results
from bandpick.export._range import NO_RANGE
from bandpick.export._seen import Seen
from bandpick.export._tables import answers, outputs_of, table
from bandpick.export._verdict import read_verdict, verdict_words
from bandpick.export.answers import LEVEL, at_level, at_recall

if TYPE_CHECKING:
    from bandpick.export.upkeep import Validation

MOST_BYTES = 256_000_000
_FAR = 10  # times the limit of T² or Q


class ExportedModel:
    """Filters, preprocessing and a model as plain numbers, which `save` writes as JSON and `load_model` reads.

    Get one from `Advice.model`, `load_model`, `from_pipeline` or `from_document`.

    Attributes
    ----------
    bands : ndarray
        The chosen bands: positions on the axis, or else feature names, or else column numbers.
    channels : ndarray
        The raw channels that the model needs, named in the same way.
    filters : DataFrame or None
        The `centre` and `fwhm` of each filter that the model needs, and the `name` of a real sensor's band.
    unit : str or None
    target_names : list of str or None
    classes : ndarray or None
        None for quantities.
    legend : dict or None
        The `code` and the `colour` of each class in the label raster that the model was fitted to.
    outcome, error : str and float, or None
        The verdict of the study that made the model, and the error to expect on new samples.
    verdict : dict
        Those two, with the `metric`, the `error_interval` and whatever else the study recorded. Empty without a study.
    adaptations : list of dict
        For each call of `adapt` that led to this model: the checksum of the model that it came `from`, the `data`,
        `n_samples`, whether they were `paired`, the `remedy`, and the held-out `errors` of all remedies.
    has_range : bool
        Whether `check` works. It does for all models but those of the first release.
    document : dict
        What `save` writes, as plain lists and numbers. Do not change it.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from bandpick import PLS, VIP, SavitzkyGolay, load_tecator
    >>> meat = load_tecator()
    >>> pipeline = make_pipeline(SavitzkyGolay(5, deriv=2), VIP(1), PLS()).fit(meat.X, meat.y)
    >>> model = ExportedModel.from_pipeline(pipeline, meat)
    >>> len(model.bands), len(model.channels)
    (1, 5)
    >>> np.allclose(model.predict(meat), pipeline.predict(meat.X))
    True
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self._program = program = Program(document)
        self._columns, self.filters = read_columns(document), read_filters(document)
        self._matcher = Matcher(self._columns, program.channels, self.filters, program.accepts_gaps)
        self.bands = read_bands(document, self._columns)
        self.channels = self._columns.labels[program.channels]
        self.unit = self._columns.unit
        self.target_names, self.classes = read_outputs(document, program.n_outputs)
        self.legend = read_legend(document)
        self.has_range = program.range is not None
        self._seen = Seen(document["seen"], program.n_inputs) if document.get("seen") else None
        self.verdict = read_verdict(document)
        self.outcome: str | None = self.verdict.get("outcome")
        self.error: float | None = self.verdict.get("error")
        self.adaptations: list[dict[str, Any]] = list(document.get("adaptations") or [])
        self._verdict_words = verdict_words(self.verdict, is_adapted=bool(self.adaptations))

    @classmethod
    def from_pipeline(
        cls,
        pipeline: Any,
        dataset: Dataset,
        noise: float = 0.0,
        varied: Floats | None = None,
        *,
        allow_rows: bool = False,
    ) -> Self:
        """Export a fitted scikit-learn pipeline or estimator, and verify the export against its own predictions.

        Parameters
        ----------
        pipeline : Pipeline or estimator
            It may start with a `FilterBank`, may hold preprocessing, scalers and selectors, and ends in a model.
        dataset : Dataset
            The rows that it was fitted on, for the axis, the names, the range and the test cases.
        noise : float, default=0
            The standard deviation of the noise that a real device adds to each reading. The range allows for it.
        varied : ndarray, optional
            The same rows as other units or instruments measure them, with all filters or channels. They give the range.
        allow_rows : bool, default=False
            Whether the model may hold training rows, as the support vectors of scikit-learn's `SVC` and `SVR` are.

        Raises
        ------
        ValueError
            If a step cannot be exported. The message names it.
        """
        from bandpick.export._describe import describe  # loading and predicting need no scikit-learn

        return cls(describe(pipeline, dataset, noise, varied, allow_rows))

    @classmethod
    def from_document(cls, document: Any, source: str = "The document") -> Self:
        """Restore a model from its `document`, of any version of the format, once it has passed its own tests.

        It refuses what `load_model` does. The message calls the document `source`.
        """
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f"{source} is not a bandpick model.")
        if document.get("version") not in range(1, VERSION + 1):
            raise ValueError(
                f"{source} has model format {document.get('version')!r:.20}, and this bandpick reads formats up to "
                f"{VERSION}. Upgrade bandpick."
            )
        try:
            with np.errstate(all="ignore"):
                model = cls(converted(document))
                passed = reproduces(document["tests"], model._program)
        except (LookupError, TypeError, ValueError, ArithmeticError) as error:
            cause = f"it lacks the field {error}" if isinstance(error, KeyError) else str(error)[:200]
            raise ValueError(f"{source} is damaged or too large: {cause}. Export it again.") from None
        if not passed:
            raise ValueError(f"{source} is damaged: it does not reproduce its own test outputs. Export it again.")
        return model

    def predict(self, X: Any, axis: Any = None, *, unknown: Any = None) -> NDArray[Any]:
        """Predict from raw spectra. Those that are nothing like the calibration get NaN or None, and a warning.

        Parameters
        ----------
        X : Dataset, DataFrame or array-like
            Labelled columns are matched by position on the axis or by name, in any order; others are ignored.
            Unlabelled ones must be the whole axis or else `channels`, in the model's order. A model with filters also
            takes their readings.
        axis : array-like, optional
            The labels of the columns of `X`, in place of its own.
        unknown : optional
            The answer for a sample that fits no class, such as "none of these". By default it gets the likeliest one.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
        return answers(self, self._run(X, axis, None), unknown)

    def predict_interval(self, X: Any, level: float = LEVEL, axis: Any = None) -> Floats:
        """Return for each prediction the interval that holds the reference value with the probability `level`.

        The array has the shape of the predictions, and a last axis with the low and the high end.
        """
        model = self.at_level(level)
        outputs = outputs_of(model, model._run(X, axis, None))
        ends = np.stack([outputs["low"], outputs["high"]], axis=-1)
        return ends[:, 0] if ends.shape[1] == 1 else ends

    def predict_proba(self, X: Any, axis: Any = None) -> Floats:
        """Return the calibrated probability of each class, in the order of `classes`."""
        if "probabilities" not in self._program.outputs:
            raise ValueError("This model has no probabilities. A model of classes gets them from a study.")
        return outputs_of(self, self._run(X, axis, None))["probabilities"]

    def predict_frame(self, dataset: Dataset, *, unknown: Any = None) -> pd.DataFrame:
        """Predict as a table: `id`, the targets, their intervals or the classes' probabilities, and `outside`."""
        return table(self, self._run(dataset, None, None), dataset.ids, unknown=unknown)

    def predict_readings(self, readings: Any) -> NDArray[Any]:
        """Predict from the readings of a filter device.

        The columns are labelled by the filters' centres or names, or else they are the rows of `filters`, in order.
        """
        return answers(self, self._run(readings, None, True))

    def predict_outputs(
        self, X: Any, axis: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> dict[str, Floats]:
        """Return each of the model's named outputs, with one row per sample. For classes, `prediction` holds scores.

        `X` and `axis` are as for `predict`. `parameters` replaces the values of some of the model's parameters.
        """
        return outputs_of(self, self._run(X, axis, None, parameters))

    def validate(self, dataset: Dataset, max_error: float | Mapping[str, float] | None = None) -> "Validation":
        """Test the model on new samples with lab values. Rows that it was fitted or adapted on are refused.

        `max_error` is the limit on the error, or one for each target by name. By default it is that of the study.
        """
        from bandpick.export.upkeep import Validation

        return Validation(self, dataset, max_error)

    def adapt(self, dataset: Dataset, original: Dataset | None = None) -> Self:
        """Return a new model for another instrument, unit or season. This one stays as it is.

        It chooses among no change, a bias, a bias and a slope, removing the mean difference of the spectra, and a
        refit, by leaving out one sample at a time. The last of its `adaptations` says which, with the error of each.

        Parameters
        ----------
        dataset : Dataset
            At least 3 samples, and better 10 to 20, measured under the new condition, with lab values. Rows that the
            model was fitted or adapted on are refused.
        original : Dataset, optional
            The same samples on the calibration's instrument, paired by id or else by order. They replace lab values.
        """
        from bandpick.export.upkeep import adapted

        return type(self)(adapted(self, dataset, original))

    def at_level(self, level: float) -> Self:
        """Return the model with intervals of this level in its tables, its maps and its C code. At first it is 0.95."""
        return type(self)(retested(at_level(self.document, level)))

    def at_recall(self, label: Any, recall: float) -> Self:
        """Return the model of two classes with a threshold that finds the share `recall` of the class `label`.

        Its `verdict["recalls"]` says what share of each class that threshold found in the validation.
        """
        return type(self)(retested(at_recall(self.document, label, recall)))

    def predict_raster(self, scene: Any, out: str | PathLike[str], **options: Any) -> Any:
        """Write a map of the predictions for each pixel of a scene, as a GeoTIFF. It needs the extra `raster`."""
        from bandpick.export.maps import predict_raster

        return predict_raster(self, scene, out, **options)

    def check(self, X: Any, axis: Any = None, readings: bool | None = None) -> pd.DataFrame:
        """Say which samples lie outside the calibration, so that their predictions should not be trusted.

        Parameters
        ----------
        X, axis
            As for `predict`.
        readings : bool, optional
            Whether `X` holds the readings of the model's filters. By default its columns decide.

        Returns
        -------
        DataFrame
            One row per sample. `outside` is True if Hotelling's `t2` is above `t2_limit`, if the residual `q` is above
            `q_limit`, if a prediction is `beyond_range` of the calibration's reference values, or if the sample is
            `blank`: all its inputs are 0 or missing. A sample that is `gross` gets no prediction. `q` is NaN where the
            components leave no residual.

        Raises
        ------
        ValueError
            If the model holds no range.
        """
        values, readings = self._matcher.values(X, axis, readings)
        if (found := self._checked(values, readings).check) is None:
            raise ValueError(NO_RANGE)
        return found.frame().set_axis(X.index) if isinstance(X, pd.DataFrame) else found.frame()

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the model as JSON, and return the path."""
        if len(text := self._text()) > MOST_BYTES:
            raise ValueError(
                f"The model takes {len(text):,} bytes, and a file may take {MOST_BYTES:,}. Fit a smaller one."
            )
        return write_whole(path, text)

    @property
    def checksum(self) -> str:
        """The SHA-256 of the file that `save` writes."""
        return hashlib.sha256(self._text().encode()).hexdigest()

    def _text(self) -> str:
        lines = (f"  {json.dumps(key)}: {_json(key, value)}" for key, value in self.document.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def write_c(self, path: str | PathLike[str], prefix: str = "bandpick", precision: str = "double") -> Path:
        """Write the model as one C99 file that allocates no memory, and return the path.

        Parameters
        ----------
        path : path-like
        prefix : str, default="bandpick"
            Starts every name in the file, as in `int bandpick_predict(const double *inputs, double *outputs)`.
        precision : {"double", "single"}, default="double"
            Single precision is refused unless the test cases show that it is accurate enough.
        """
        from bandpick.export._c import c_source

        source = c_source(self, prefix, precision)
        if not self.has_range:
            warnings.warn(NO_RANGE, stacklevel=2)
        return write_whole(path, source)

    def __repr__(self) -> str:
        return f"ExportedModel({len(self.bands)} bands from {len(self.channels)} of {self._columns.count} channels)"

    @property
    def _prediction_names(self) -> list[str]:
        count = self._program.n_outputs if self.classes is None else 1
        return self.target_names or (["prediction"] if count == 1 else [f"prediction_{n + 1}" for n in range(count)])

    def _checked(self, values: Floats, are_inputs: bool, parameters: Mapping[str, Any] | None = None) -> Results:
        results = self._program.run(values, are_inputs=are_inputs, check=True, parameters=parameters)
        return results._replace(check=results.check and results.check.of_one_table())

    def _run(self, X: Any, axis: Any, readings: bool | None, parameters: Mapping[str, Any] | None = None) -> Results:
        values, readings = self._matcher.values(X, axis, readings)
        results = self._checked(values, readings, parameters)
        # A few good samples in a hundred are just outside, and a warning about those would teach users to ignore it.
        gross = results.gross
        if (far := gross | (results.check is not None and results.check.unlike(_FAR))).any():
            warnings.warn(
                f"{far.sum()} of {len(far)} samples lie far outside the calibration, the first in row {far.argmax()} "
                f"(counted from 0). {gross.sum()} of them get no prediction; do not trust any other. "
                "The model's check gives the details.",
                stacklevel=3,
            )
        return results


def _json(field: str, value: Any) -> str:
    """Each step gets a line of its own, so that a reader finds the equation."""
    if field == "steps":
        return "[\n    " + ",\n    ".join(json.dumps(step, allow_nan=False) for step in value) + "\n  ]"
    return json.dumps(value, allow_nan=False)


def load_model(path: str | PathLike[str]) -> ExportedModel:
    """Read a model that `ExportedModel.save` wrote. No code in the file is run.

    Raises
    ------
    ValueError
        If the file is no model, is of a newer version, exceeds a limit of the format, or does not reproduce its own
        test outputs.
    """
    if Path(path).stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is not a bandpick model: a model takes at most {MOST_BYTES:,} bytes.")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a bandpick model: it is not valid JSON ({error}).") from None
    return ExportedModel.from_document(document, str(path))
