"""The advice in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from bandpick.benchmarking._records import EVENLY_SPACED
from bandpick.study._channels import label_text

if TYPE_CHECKING:
    from bandpick.study._advice import Advice

_FEW_SAMPLES = 30
_NEXT_STEP = {
    "inconclusive": "More samples would narrow the interval. A wider margin or more bands may also settle it.",
    "keep_full_spectrum": "If that cost is too high, try more bands or other preprocessing.",
    "no_signal": "Do not use these bands. Check that the targets match the rows; a weak signal needs more samples.",
}


def headline(advice: "Advice") -> str:
    margin = _amount(advice, advice.settings["margin"])
    if advice.outcome == "select":
        standing = "lower than" if advice.cost_interval[1] < 0 else f"at most {margin} above"
        return f"Select {_bands(advice, advice.n_bands)}: the error is {standing} that of the full spectrum."
    if advice.outcome == "keep_full_spectrum":
        return f"Keep the full spectrum: every candidate is clearly more than {margin} worse."
    if advice.outcome == "no_signal":
        return f"No signal: no model is clearly better than {_guess(advice)}."
    doubt = f"beat {_guess(advice)}" if advice.cost_interval[1] <= advice.settings["margin"] else ""
    return (
        f"Inconclusive: these {_n_samples(advice)} samples cannot tell whether so few {_noun(advice)}s "
        f"{doubt or f'come within {margin} of the full spectrum'}."
    )


def paragraphs(advice: "Advice") -> list[str]:
    parts = _comparison(advice), _expectation(advice), _needs(advice), _next_step(advice)
    return [part for part in parts if part]


def cautions(advice: "Advice") -> list[str]:
    """What a careful reader of the tables would point out."""
    notes, n_samples = [], _n_samples(advice)
    if n_samples < _FEW_SAMPLES:
        notes.append(f"With only {n_samples} samples, the intervals are rough.")
    for failed in advice.candidates.query("standing == 'failed'").itertuples():
        notes.append(
            f"{failed.method} with {_bands(advice, failed.n_bands)} failed in some splits and was left out; "
            "the results list the failures."
        )
    if advice._findings["unexportable"]:
        notes.append(advice._findings["unexportable"])
    if not advice.dataset.classes and (share := advice._findings["largest_share"]) > max(0.25, 15 / n_samples):
        notes.append(f"One sample makes {share:.0%} of the squared error. Check its spectrum and its reference value.")
    if advice.outcome == "no_signal":
        return notes
    if advice.dataset.classes and advice.mean_error < 2 * advice.settings["margin"]:
        notes.append(
            f"One class holds {1 - advice.mean_error:.0%} of the rows, so the margin is wide and the error rate says "
            "little about the others. Look at the confusion matrix."
        )
    if unsteady := int((advice.band_table["chosen"] < 0.5).sum()):
        notes.append(
            f"For {unsteady} of the {_bands(advice, advice.n_bands)}, fewer than half of the splits chose that region. "
            "Do not read a meaning into those positions."
        )
    even = advice.baselines[
        (advice.baselines["method"] == EVENLY_SPACED) & (advice.baselines["n_bands"] == advice.n_bands)
    ]
    if (even["error"] <= advice.error).any():
        notes.append(
            f"As many evenly spaced {_noun(advice)}s do as well ({_figure(advice, even['error'].iloc[0])}), "
            "so the search added nothing."
        )
    return notes


def _comparison(advice: "Advice") -> str:
    own = advice.candidates.loc[advice.candidates["best"], "error"].iloc[0]
    low, high = (_amount(advice, end, "+").removesuffix(" percentage points") for end in advice.cost_interval)
    return (
        f"The best candidate is {advice.method} with {_bands(advice, advice.n_bands)}: {_positions(advice)}. "
        f"On held-out samples its {advice.error_name} is {_figure(advice, own)}, against "
        f"{_figure(advice, advice.full_error)} for the full spectrum and {_figure(advice, advice.mean_error)} for "
        f"{_guess(advice)}. Its cost in error is {_amount(advice, advice.cost, '+')} "
        f"(90% interval {low} to {high})."
    )


def _expectation(advice: "Advice") -> str:
    low, high = (_figure(advice, end) for end in advice.error_interval)
    n_candidates = advice.candidates["error"].notna().sum()
    text = f"On new samples of the same kind, expect {_figure(advice, advice.error)} (90% interval {low} to {high})"
    text += f", which allows for having picked among {n_candidates} candidates. " if n_candidates > 1 else ". "
    text += f"The naive figure, cross-validated on the rows that chose the {_noun(advice)}s, is "
    text += f"{_figure(advice, advice.naive_error)}."
    if advice.test_error is not None and advice.full_test_error is not None:
        text += (
            f" On the test set, which played no part in the study, the model has {_figure(advice, advice.test_error)} "
            f"and the full spectrum {_figure(advice, advice.full_test_error)}."
        )
    if advice.predictions["target"].nunique() > 1:
        squares = (advice.predictions["predicted"] - advice.predictions["measured"]) ** 2
        each = np.sqrt(squares.groupby(advice.predictions["target"], sort=False).mean())
        text += " These figures are in standard deviations of the targets. Their own held-out RMSEs are "
        text += f"{_listed([f'{_figure(advice, rmse)} for {target}' for target, rmse in each.items()])}."
    return text


def _needs(advice: "Advice") -> str:
    n_channels, n_columns = len(advice.channels), advice.dataset.X.shape[1]
    channels = f"all {n_columns} raw channels"
    if n_channels < n_columns:
        channels = f"{n_channels} of the {n_columns} raw channels ({advice.channels_text})"
    if (fwhm := advice.settings["fwhm"]) is not None:
        width = f"{np.min(fwhm):g}" + (f" to {np.max(fwhm):g}" if np.ptp(fwhm) else "") + _unit(advice)
        noise = f"noise of {advice.settings['noise']:g}" if advice.settings["noise"] else "no added noise"
        n_filters = advice._findings["n_inputs"]
        extra = ", because of its preprocessing" if n_filters > advice.n_bands else ""
        return (
            f"The device was simulated with filters {width} wide and {noise}. The model needs "
            f"{_bands(advice, n_filters)}{extra}. Simulating the readings takes {channels}."
        )
    if n_channels == advice.n_bands:
        return f"The model needs no other raw channels than its {_bands(advice, n_channels)}."
    text = f"Because of its preprocessing, the model needs {channels}."
    return text + (" Selecting makes the model simpler, but not the instrument." if n_channels == n_columns else "")


def _next_step(advice: "Advice") -> str:
    if advice.outcome != "select":
        return _NEXT_STEP[advice.outcome]
    lowest = advice.candidates.loc[advice.candidates["error"].idxmin()]
    gain = advice.error - lowest["error"] if advice.dataset.classes else advice.error / lowest["error"] - 1
    if lowest["n_bands"] <= advice.n_bands or gain <= advice.settings["margin"]:
        return ""
    return (
        f"If accuracy matters more than size: {lowest['method']} with {_bands(advice, lowest['n_bands'])} has a "
        f"held-out {advice.error_name} of {_figure(advice, lowest['error'])}."
    )


def _positions(advice: "Advice") -> str:
    texts = [label_text(band) for band in advice.bands]
    return ("columns " if advice.bands.dtype.kind == "i" else "") + _listed(texts) + _unit(advice)


def _unit(advice: "Advice") -> str:
    return f" {advice.dataset.unit}" if advice.dataset.unit and advice.dataset.axis is not None else ""


def _listed(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _noun(advice: "Advice") -> str:
    return "band" if advice.settings["fwhm"] is None else "filter"


def _bands(advice: "Advice", count: object) -> str:
    return f"{count} {_noun(advice)}{'' if count == 1 else 's'}"


def _guess(advice: "Advice") -> str:
    return "naming the commonest class" if advice.dataset.classes else "predicting the mean"


def _n_samples(advice: "Advice") -> int:
    return len(advice.dataset.X if advice.dataset.groups is None else np.unique(advice.dataset.groups))


def _figure(advice: "Advice", error: float) -> str:
    if advice.dataset.classes:
        return f"{error:.1%}"
    return f"{error:.0f}" if 99.95 <= error < 1e9 else f"{error:#.3g}"


def _amount(advice: "Advice", change: float, sign: str = "") -> str:
    """A cost or a margin: relative for an RMSE, absolute for an error rate."""
    number = f"{100 * change:{sign}.{0 if abs(change) >= 0.995 else 1}f}".removesuffix(".0")
    return f"{number} percentage points" if advice.dataset.classes else f"{number}%"
