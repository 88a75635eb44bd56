"""Sentences that the report has room for, and the short verdict mostly has not."""

import numpy as np

from bandpick._wording import joined
from bandpick.recipes import WHOLE_SENSOR
from bandpick.report._terms import amount, change, figure, kept, like_error, reference, unit
from bandpick.verdict import Assessment


def details(study: Assessment) -> list[str]:
    """How the best candidate compares, and what it needs."""
    low, high = (change(study, end) for end in study.cost_interval)
    n_candidates = study.candidates["error"].notna().sum()
    text = (
        f"On held-out rows, the {study.error_name} of the {kept(study)} is {figure(study, study.held_out_error)}. "
        f"The cost against {reference(study)} is {amount(study, study.cost, '+')} (90% interval {low} to {high}). "
    )
    if n_candidates > 1:
        text += f"Allowing for having picked among {n_candidates} candidates, it is {figure(study, study.error)}. "
    text += f"The naive figure, cross-validated on the rows that chose them, is {figure(study, study.naive_error)}."
    if study.dataset.n_targets > 1:
        text += " These figures are in standard deviations of the targets."
    return [text, needs(study)]


def needs(study: Assessment) -> str:
    """Which raw channels the best candidate needs."""
    n_channels, n_columns = len(study.channels), study.dataset.X.shape[1]
    channels = f"all {n_columns} raw channels"
    if n_channels < n_columns:
        channels = f"{n_channels} of the {n_columns} raw channels ({study.channels_text})"
    if study.selectable.device.is_simulated:
        return f"Simulating the readings takes {channels}."
    if n_channels > len(study.columns):
        text = f"Because of its preprocessing, the model needs {channels}."
        return text + (" Selecting makes the model simpler, but not the instrument." if n_channels == n_columns else "")
    if study.selectable.labels:
        gaps = f" It fills gaps from these {study.selectable.noun(2)} alone." if np.isnan(study.dataset.X).any() else ""
        return f"The model needs the {n_channels} columns of its {kept(study)}, and no others.{gaps}"
    if study.indices:
        return f"The model needs {channels}."
    return f"The model needs only {'this raw channel' if n_channels == 1 else f'these {n_channels} raw channels'}."


def device(study: Assessment) -> str:
    """How the device was simulated, and what all the bands of a real sensor give."""
    text = study.selectable.device.sentence(study.band_table["fwhm"], unit(study))
    for whole in study.baselines[study.baselines["method"] == WHOLE_SENSOR].itertuples():
        text += f" With all its {whole.n_bands} usable bands, the {study.error_name} is {figure(study, whole.error)}."
    return text


def departures(study: Assessment, rows: str) -> list[str]:
    """A sentence on the significant biases of the model to use, in the validation or the test set; one on slopes."""
    merits = study.findings.full_merit if study.recommends_full else study.findings.merit
    merits, sentences = [one for one in merits if one["rows"] == rows], []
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
            f"The {rows} bias (predicted minus measured) is significant, at {joined(biases)}; "
            f"without it the error (SEP) is {joined(seps)}."
        )
    if slopes:
        sentences.append(f"The {rows} slope (measured on predicted) differs significantly from 1, at {joined(slopes)}.")
    return sentences


def map_words(study: Assessment) -> str:
    """What the error does not say about maps: that smoothing lowers it, and that another year raises it."""
    found, texts = study.findings, []
    if study.outcome == "no_signal":
        return ""
    record = ((found.full_model if study.recommends_full else found.model) or {}).get("scene", {})
    if (side := record.get("smooth", 1)) > 1:
        errors = {window: figure(study, error) for window, error in record["smoothing_errors"]}
        texts.append(
            f"Maps are smoothed over {side} x {side} pixels. With a buffer between training and tested pixels, that "
            f"lowered the {study.error_name} from {errors[1]} to {errors[side]}."
        )
    if study.is_one_season:
        texts.append(
            "These figures hold for this season only. Expect more errors in another year; labels of two years or more "
            "would show how many."
        )
    return " ".join(texts)
