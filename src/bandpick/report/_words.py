"""The verdict in plain words."""

import numpy as np

from bandpick.data import label_text
from bandpick.recipes import WHOLE_SENSOR
from bandpick.report._terms import (
    amount,
    change,
    figure,
    index_formulas,
    kept,
    like_error,
    listed,
    reference,
    samples,
    unit,
)
from bandpick.verdict import Assessment


def headline(study: Assessment) -> str:
    """The outcome, in one sentence."""
    margin, guess, full = amount(study, study.settings["margin"]), study.criterion.guess_name, reference(study)
    if study.outcome == "select":
        standing = "lower than" if study.cost_interval[1] < 0 else f"at most {margin} above"
        return f"Select {kept(study)}: the error is {standing} that of {full}."
    if study.outcome == "keep_full_spectrum":
        return f"Keep {full.replace('tuned ', '')}: every candidate is clearly more than {margin} worse."
    if study.outcome == "no_signal":
        return f"No signal: no model is clearly better than {guess}."
    question = (
        f"beat {guess}" if study.cost_interval[1] <= study.settings["margin"] else f"come within {margin} of {full}"
    )
    return f"Inconclusive: these {_evidence(study)} cannot tell whether so few {study.selectable.noun(2)} {question}."


def _evidence(study: Assessment) -> str:
    """The independent units that the intervals rest on, with their number."""
    if study.dataset.batches is not None:
        return f"{len(np.unique(study.dataset.batches))} batches"
    return samples(study)


def paragraphs(study: Assessment) -> list[str]:
    """What follows the headline."""
    parts = _comparison, models, _expectation, _test_set, _needs, _next_step
    return [text for part in parts if (text := part(study))]


def _comparison(study: Assessment) -> str:
    own = study.held_out_error
    low, high = (change(study, end) for end in study.cost_interval)
    held_out = "held-out samples" if study.dataset.batches is None else "batches that were left out"
    return (
        f"The best candidate is {study.method} with {kept(study)}: {_positions(study)}. "
        f"On {held_out} its {study.error_name} is {figure(study, own)}, against "
        f"{figure(study, study.full_error)} for {reference(study)} and {figure(study, study.mean_error)} for "
        f"{study.criterion.guess_name}. The cost of selecting is {amount(study, study.cost, '+')} in error "
        f"(90% interval {low} to {high})."
    )


def models(study: Assessment) -> str:
    """Which models won, if there was a choice."""
    settings = study.settings
    if settings["model"] == ["pls"] and settings["reference"] == "same" and settings["preprocessing"] != "auto":
        return ""
    own = kept(study)
    if study.model_name == study.reference_name:
        return f"For the {own} and for {reference(study)}, the model is {study.model_name}."
    return f"For the {own}, the model is {study.model_name}. For {reference(study)}, it is {study.reference_name}."


def _expectation(study: Assessment) -> str:
    low, high = (figure(study, end) for end in study.error_interval)
    n_candidates = study.candidates["error"].notna().sum()
    new = "new samples of the same kind" if study.dataset.batches is None else "an average new batch"
    text = f"On {new}, expect an error of {figure(study, study.error)} (90% interval {low} to {high})"
    text += f", which allows for having picked among {n_candidates} candidates. " if n_candidates > 1 else ". "
    text += f"The naive figure, cross-validated on the rows that chose the {study.selectable.noun(2)}, is "
    text += f"{figure(study, study.naive_error)}."
    if study.dataset.n_targets > 1:
        each = study.merit.xs("validation", level="set")["rmse"]
        text += " These figures are in standard deviations of the targets. Their own held-out RMSEs are "
        text += f"{listed([f'{figure(study, rmse)} for {target}' for target, rmse in each.items()])}."
    return text


def _test_set(study: Assessment) -> str:
    if study.test_error is None or study.full_test_error is None:
        return ""
    text = (
        f"On the test set, which played no part in the study, the {study.error_name} is "
        f"{figure(study, study.test_error)}, against {figure(study, study.full_test_error)} for {reference(study)}."
    )
    low, high = study.error_interval
    if not low <= study.test_error <= high:
        side = "worse" if study.test_error > high else "better"
        text += f" That is {side} than expected and outside the expected interval: either the test set "
        text += "differs from the calibration samples, or it is too small to give a precise figure."
    return " ".join([text, *departures(study, "test")])


def departures(study: Assessment, rows: str) -> list[str]:
    """A sentence on the significant biases in the validation or the test set, and one on the slopes."""
    merits, sentences = [one for one in study.findings.merit if one["rows"] == rows], []
    biases, slopes, seps = [], [], []
    for merit in merits:
        of, figures = f" for {merit['target']}" * (len(merits) > 1), merit["figures"]
        if merit["has_bias"]:
            biases.append(like_error(study, figures["bias"], figures["rmse"], "+") + of)
            seps.append(figure(study, figures["sep"]))
        if merit["has_slope"]:
            slopes.append(f"{figures['slope']:.3f}{of}")
    if biases:
        sentences.append(
            f"The {rows} bias (predicted minus measured) is significant, at {listed(biases)}; "
            f"without it the error (SEP) is {listed(seps)}."
        )
    if slopes:
        sentences.append(f"The {rows} slope (measured on predicted) differs significantly from 1, at {listed(slopes)}.")
    return sentences


def _needs(study: Assessment) -> str:
    n_channels, n_columns = len(study.channels), study.dataset.X.shape[1]
    channels = f"all {n_columns} raw channels"
    if n_channels < n_columns:
        channels = f"{n_channels} of the {n_columns} raw channels ({study.channels_text})"
    if study.selectable.device.is_simulated:
        return f"{_device(study)} Simulating the readings takes {channels}."
    if n_channels > len(study.columns):
        text = f"Because of its preprocessing, the model needs {channels}."
        return text + (" Selecting makes the model simpler, but not the instrument." if n_channels == n_columns else "")
    if study.selectable.labels:
        gaps = f" It fills gaps from these {study.selectable.noun(2)} alone." if np.isnan(study.dataset.X).any() else ""
        return f"The model needs the {n_channels} columns of its {kept(study)}, and no others.{gaps}"
    if study.indices:
        return f"The model needs {channels}."
    return f"The model needs only {'this raw channel' if n_channels == 1 else f'these {n_channels} raw channels'}."


def _device(study: Assessment) -> str:
    device, n_readings = study.selectable.device, study.findings.n_inputs
    needs = f"The model needs {n_readings} {device.noun}{'s' * (n_readings > 1)}"
    needs += ", because of its preprocessing." if n_readings > len(study.bands) else "."
    text = device.sentence(study.band_table["fwhm"], unit(study))
    for whole in study.baselines[study.baselines["method"] == WHOLE_SENSOR].itertuples():
        text += (
            f" With all its {whole.n_bands} usable bands, the {study.error_name} is {figure(study, whole.error)}: a "
            f"cost of {amount(study, whole.cost, '+')} against {reference(study)} (90% interval "
            f"{change(study, whole.cost_low)} to {change(study, whole.cost_high)})."
        )
    return f"{text} {needs}"


def _next_step(study: Assessment) -> str:
    more = f"more {study.selectable.noun(2)}"
    if study.outcome == "inconclusive":
        independent = "samples" if study.dataset.groups is None else "independent samples"
        evidence = independent if study.dataset.batches is None else "batches"
        return f"More {evidence} would narrow the interval. A wider margin or {more} may also settle it."
    whole = study.baselines[study.baselines["method"] == WHOLE_SENSOR]
    if study.outcome == "keep_full_spectrum" and (whole["cost_low"] > study.settings["margin"]).any():
        return (
            "Even the whole sensor is clearly beyond the margin. If that cost is too high, try another sensor or model."
        )
    if study.outcome == "keep_full_spectrum":
        return f"If that cost is too high, try {more} or other preprocessing."
    if study.outcome == "no_signal":
        return (
            f"Do not use these {study.selectable.noun(2)}. Check that the targets match the rows; "
            "a weak signal needs more samples."
        )
    lowest = study.candidates.loc[study.candidates["error"].idxmin()]
    if lowest["n_bands"] <= study.n_bands or study.error <= study.criterion.limit(
        lowest["error"], study.settings["margin"]
    ):
        return ""
    return (
        f"If accuracy matters more than size: {lowest['method']} with {study.selectable.counted(lowest['n_bands'])} "
        f"has a held-out {study.error_name} of {figure(study, lowest['error'])}."
    )


def _positions(study: Assessment) -> str:
    if study.indices:
        return listed(index_formulas(study))
    if text := study.selectable.in_words(study.findings.columns):
        return text
    texts, table = [label_text(band) for band in study.bands], study.band_table
    if "name" in table:
        return listed([f"{name} ({text}{unit(study)})" for name, text in zip(table["name"], texts, strict=True)])
    are_numbers = study.bands.dtype.kind == "i" and not study.selectable.labels
    return f"column{'s' * (len(texts) > 1)} " * are_numbers + listed(texts) + unit(study)
