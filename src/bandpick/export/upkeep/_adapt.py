"""A new model for another instrument, unit or season, from a few samples."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri, stdtrit

from bandpick._arrays import Floats
from bandpick._labels import id_text
from bandpick.criteria import CRITERIA
from bandpick.data import Dataset
from bandpick.export._cases import retested
from bandpick.export._graph import PREDICTION, SPECTRUM
from bandpick.export._program import Program
from bandpick.export._range import NO_RANGE, OTHER_UNIT
from bandpick.export._range_fit import moved_range
from bandpick.export._seen import describe_seen
from bandpick.export.answers import ESTIMATE, changed, filling, renamed, settings_of, step, with_intervals, with_zero
from bandpick.export.upkeep._remedies import Correction, Standards, chosen
from bandpick.export.upkeep._samples import checked, inputs_of, lab_values, names_of, samples_of, some_samples
from bandpick.validation import ValidationDesign, group_numbers

_FEWEST_SAMPLES = 3
_PRIOR_SAMPLES = 4  # an error below the study's is pooled with it, as if that came from so many samples
_ROUNDING = 1e-20  # of a squared span of a target


def adapted(model: Any, dataset: Dataset, original: Dataset | None) -> dict[str, Any]:
    """Return the document of the adapted model."""
    if not model.has_range:
        raise ValueError(NO_RANGE)
    document, classes, program = model.document, model.classes is not None, model._program
    if not classes and not settings_of(document, ESTIMATE):  # a file of an earlier release
        document = with_zero(document, program.n_outputs, None)
    standards, inputs = _standards(model, document, checked(dataset), original)
    remedies, samples = standards.remedies(classes), standards.samples
    predicted = np.array([standards.held_out(remedy, classes) for remedy in remedies])
    if classes:
        errors = (predicted.argmax(axis=2) != standards.aims.argmax(axis=1))[..., None].astype(float)
        # Few paired samples may all keep their class, so their scores say more.
        losses = errors[..., 0] if original is None else (predicted - standards.aims).var(axis=2)
    else:
        errors = predicted - standards.aims
        losses = ((errors / np.ptp(program.range.bounds, axis=0).clip(1e-300)) ** 2).sum(axis=2) + _ROUNDING
    best = chosen(losses, samples)
    # The winner's own errors are flattered, so each sample is judged by the remedy that the others choose.
    winners = [
        chosen(losses[:, rest], group_numbers(samples[rest], rest.sum()))
        for rest in samples != np.unique(samples)[:, None]
    ]
    own = errors[np.array(winners)[samples], np.arange(len(samples))]

    record = {
        "from": model.checksum,
        "data": dataset.name,
        "paired": original is not None,
        "n_samples": len(winners),
        "remedy": remedies[best],
        "errors": dict(zip(remedies, (np.mean(errors**2, axis=1) ** (1 if classes else 0.5)).tolist(), strict=True)),
    }
    history = model.adaptations
    document = _corrected(document, program, standards.fitted(remedies[best], slice(None), classes), len(history) + 1)
    shift = (inputs - (program.range.means if standards.originals is None else standards.originals)).mean(axis=0)
    document |= {
        "range": moved_range(document["range"], program.range, shift, inputs, None if classes else standards.aims),
        "seen": model._seen.entry_with(standards.inputs) if model._seen else describe_seen(standards.inputs),
        "adaptations": [*history, record],
    }
    if scene := document.get("scene"):  # its inputs are now those of the new condition, not of the study's season
        document["scene"] = scene | {"season": None}
    judge = _with_error_rate if classes else _with_error
    return retested(judge(document, standards, own))


def _standards(model: Any, document: dict[str, Any], dataset: Dataset, original: Any) -> tuple[Standards, Floats]:
    """Return the samples to adapt on, and the inputs of all rows, which may be more."""
    program = model._program
    name = PREDICTION if model.classes is not None else ESTIMATE
    raw = Program(document | {"outputs": list(dict.fromkeys([PREDICTION, name])), "range": None})

    def estimate(inputs: Floats) -> Floats:
        return raw.run(inputs).outputs[:, raw.outputs[name]]

    inputs, samples = _usable(model, dataset), samples_of(dataset)
    if original is not None:
        rows, originals = np.arange(len(inputs)), _paired(model, dataset, checked(original, "original"))
        aims = estimate(originals)
    else:
        values, originals = lab_values(model, dataset), None
        if model.classes is None:
            rows = np.flatnonzero(~np.isnan(values).any(axis=1))
            aims = values[rows]
        else:  # no correction can help a class that the model does not know
            rows = np.flatnonzero((marks := values == model.classes.astype(object)).any(axis=1))
            aims = marks[rows].astype(float)
    if (count := len(np.unique(samples[rows]))) < _FEWEST_SAMPLES:
        raise ValueError(
            f"Adapting needs at least {_FEWEST_SAMPLES} samples, and better 10 to 20, but there are {count}."
        )
    samples = group_numbers(samples[rows], len(rows))
    return Standards(estimate, program.range, inputs[rows], aims, originals, samples), inputs


def _usable(model: Any, dataset: Dataset) -> Floats:
    """Return the inputs. A new condition may move all of them, but one faulty row would spoil the correction."""
    program = model._program
    inputs = inputs_of(model, dataset)
    complete = program.completed(inputs)
    if (wrong := model._checked(complete, True).check.in_other_unit).any():
        raise ValueError(
            f"{dataset.name!r} seems to hold {OTHER_UNIT}, in {some_samples(names_of(dataset)[wrong].tolist())}. "
            "Convert such spectra, or remove them."
        )
    centred = program.run(complete - np.median(complete, axis=0) + program.range.means, check=True).check
    deviations = centred.greatest_deviations
    faulty = program.range.blank(inputs) | (centred.gross & (deviations > 10 * np.median(deviations)))
    if faulty.any():
        raise ValueError(
            f"The spectrum {str(names_of(dataset)[faulty.argmax()])!r} of {dataset.name!r} is blank, or nothing "
            "like the others. Measure it again, or remove it."
        )
    return complete


def _paired(model: Any, dataset: Dataset, original: Dataset) -> Floats:
    """Return for each row the inputs of the same sample in `original`: by id, or else by order."""
    inputs = _usable(model, original)
    if dataset.ids is None or original.ids is None:
        if len(inputs) != len(dataset.X):
            raise ValueError(
                f"There are {len(dataset.X)} new spectra and {len(inputs)} in `original`, and no ids to pair them by. "
                "Give both the same samples in the same order, or ids."
            )
        return inputs
    by_id, ids = pd.DataFrame(inputs).groupby([*map(id_text, original.ids)]).mean(), pd.Index(map(id_text, dataset.ids))
    if len(unpaired := ids.difference(by_id.index)):
        raise ValueError(
            f"{len(unpaired)} of the new spectra have an id that `original` lacks, such as {unpaired[0]!r}. "
            "Each sample needs the same id in both."
        )
    return by_id.loc[ids].to_numpy()


def _corrected(document: dict[str, Any], program: Program, correction: Correction, number: int) -> dict[str, Any]:
    """Return the document with the shift before its steps, and the rest of the correction after its estimate."""
    steps, source, places = document["steps"], SPECTRUM, program.places
    first: list[dict[str, Any]] = []
    if program.accepts_gaps and (correction.shift.any() or correction.weights.any()):
        first.append(filling(program, source := f"filled_{number}"))
    if correction.shift.any():
        means = np.bincount(places, correction.shift, program.width)
        first.append(step("scale", [source], source := f"shifted_{number}", means=means, factors=np.ones(len(means))))
    steps = first + renamed(steps, SPECTRUM, source)
    if correction.offsets.any() or correction.weights.any() or (correction.slopes != 1).any():
        place = [one["output"] for one in steps].index(ESTIMATE) + 1
        inputs, matrix, between = [f"estimate_{number}"], np.diag(correction.slopes), []
        if correction.weights.any():
            between.append(step("take", [source], f"inputs_{number}", columns=places))
            inputs, matrix = [*inputs, f"inputs_{number}"], np.hstack([matrix, correction.weights])
        between.append(step("linear", inputs, ESTIMATE, coefficients=matrix, intercepts=correction.offsets))
        steps = renamed(steps[:place], ESTIMATE, inputs[0]) + between + steps[place:]
    return document | {"steps": steps}


def _with_error(document: dict[str, Any], standards: Standards, errors: Floats) -> dict[str, Any]:
    """Return the document of quantities with the error and the intervals that its held-out `errors` lead to expect."""
    aims, count, rmse = standards.aims, standards.samples.max() + 1, np.sqrt(np.mean(errors**2, axis=0))
    verdict, old = document.get("verdict") or {"outcome": None}, document.get("intervals")
    low, high = np.sqrt(count / chdtri(count, [0.05, 0.95]))[:, None] * rmse
    if not old:
        if standards.originals is not None:  # without lab values, nothing says how large the errors are
            return document | {"verdict": None}
        error = CRITERIA["rmse"].error(aims, aims + errors)
        judged = {
            "metric": "rmse",
            "error": error,
            "error_interval": (error * np.r_[low[0], high[0]] / (rmse[0] or 1)).tolist(),
        }
        design = ValidationDesign(len(aims), standards.samples)
        return with_intervals(document, aims, (aims + errors)[None], design) | {"verdict": verdict | judged}

    before = np.maximum(old["rmse"], 1e-300)
    if standards.originals is None:  # a few lucky samples do not show that the model has become better
        pooled = np.sqrt((count * rmse**2 + _PRIOR_SAMPLES * before**2) / (count + _PRIOR_SAMPLES))
        new, freedom = np.clip(pooled, rmse, high), count
        growths = np.array([new, low, high]) / before
    else:  # the difference between the instruments adds to the model's own error
        growths = np.hypot([rmse, low, high], before) / before
        new = growths[0] * before
        freedom = count / np.maximum(rmse / new, 1e-3) ** 4
    wider = growths[0] * stdtrit(freedom, (1 + old["level"]) / 2) / ndtri((1 + old["level"]) / 2)
    growth, *ends = np.sqrt(np.mean(growths**2, axis=1))
    known = verdict.get("error_interval") if standards.originals is not None else None
    interval = np.multiply(ends, known or verdict["error"]).tolist()
    return changed(document, "reach", values=settings_of(document, "reach")["values"] * wider[:, None]) | {
        "verdict": verdict
        | {"error": float(verdict["error"] * growth), "error_interval": interval, "validated_on": None},
        "intervals": old | {"rmse": new.tolist(), "n_samples": int(min(np.min(freedom), old["n_samples"]))},
    }


def _with_error_rate(document: dict[str, Any], standards: Standards, wrong: Floats) -> dict[str, Any]:
    """Return the document of classes with its expected error. The study's curve of recalls no longer holds."""
    verdict = document.get("verdict") or {"outcome": None, "metric": "error_rate", "error": 0}
    if standards.originals is None:
        error = max(wrong.mean(), verdict["error"])
    elif document.get("verdict"):  # at worst, each changed class was right before
        error = min(verdict["error"] + wrong.mean(), 1)
    else:
        return document
    judged = {"error": float(error), "error_interval": None, "validated_on": None, "recalls": None}
    return document | {"verdict": verdict | judged, "roc": None}
