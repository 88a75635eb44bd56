"""The verdict in a few plain sentences: the decision, the bands, the error, and what to do next."""

from typing import Any

from bandpick._wording import joined
from bandpick.data import label_text
from bandpick.report._details import device, map_words, needs
from bandpick.report._devices import holds_on
from bandpick.report._tables import by_class
from bandpick.report._terms import (
    figure,
    holds_for,
    in_unit,
    index_formulas,
    kept,
    percent,
    reference,
    required,
    samples,
    unit,
)
from bandpick.verdict import Assessment

_WORTH_TELLING = 0.2  # a chance
_NOTABLE_LOSS, _MOST_LOSSES = 0.1, 3  # of a class's recall, and how many such classes are named
_RULED_OUT = ("worse", "loses a class", "outdone", "failed")


def headline(study: Assessment) -> str:
    """The outcome and what it holds for, in one sentence."""
    where, found, full = f"on {holds_for(study)}", study.findings, reference(study).replace("tuned ", "")
    if study.outcome == "no_signal":
        return f"No signal: {where}, no model is clearly better than {_guess(study)}."
    if study.outcome == "select":
        return f"Select {_measured(study)}: {where}, {required(study)}."
    is_device = study.selectable.device.is_simulated  # which cannot measure a full spectrum
    keep = "The device falls short" if is_device else f"Keep {full}"
    if found.is_contradicted:
        decision = {"inconclusive": "Inconclusive", "out_of_reach": "Out of reach"}.get(study.outcome, keep)
        subject = full if study.outcome == "out_of_reach" else _measured(study)
        return f"{decision}: the test set does not confirm that, with {subject}, {required(study, subject != full)}."
    if study.outcome == "out_of_reach":
        return f"Out of reach: {where}, even {full} cannot meet the requirement that {required(study, margin=False)}."
    if study.outcome == "inconclusive":
        if study.chance is None:
            return f"Inconclusive: these {samples(study)} cannot tell whether, with {kept(study)}, {required(study)}."
        return (
            f"Inconclusive: the best choice is {_measured(study)}, with {percent(study.chance)} chance that, {where}, "
            f"{required(study)}."
        )
    if study.requirement.max_error is not None and found.full_chance is not None:
        return (
            f"{keep}: {full if is_device else 'it'} has {percent(found.full_chance)} chance that, {where}, "
            f"{required(study, margin=False)}, and no selection is shown to be good enough."
        )
    if study.chance is not None and not study.candidates["standing"].isin(_RULED_OUT).all():
        return f"{keep}: the best selection has {percent(study.chance)} chance that, {where}, {required(study)}."
    return f"{keep}: {where}, every selection {_shortfall(study)}."


def _guess(study: Assessment) -> str:
    return "a guess without the spectra" if study.validated_on == "time" else study.criterion.guess_name


def _measured(study: Assessment) -> str:
    """What is kept, and what must be measured for it if that is more."""
    n_inputs, noun = study.findings.n_inputs, "channel"
    if n_inputs <= len(study.columns):
        return kept(study)
    noun = study.selectable.device.noun if study.selectable.device.is_simulated else noun
    return f"{study.n_bands} corrected band{'s' * (study.n_bands > 1)}, for which {n_inputs} {noun}s must be measured"


def _shortfall(study: Assessment) -> str:
    worse = f"is clearly more than {study.criterion.cost_text(study.requirement.margin or 0)} worse"
    worse += f" than {reference(study)}" * study.selectable.device.is_simulated
    return worse + " or loses a class" * bool((study.candidates["standing"] == "loses a class").any())


def paragraphs(study: Assessment) -> list[str]:
    """What follows the headline."""
    parts = _bands, _expectation, _lost_classes, holds_on, _test_set, _validation, map_words, _next_step
    return [text for part in parts if (text := part(study))]


def _bands(study: Assessment) -> str:
    if study.outcome == "no_signal":
        return ""
    text = f"The best candidate is {study.method} with {_measured(study)}: {_positions(study)}."
    if study.selectable.device.is_simulated:
        return f"{text} {device(study)}"
    return f"{text} {needs(study)}" if study.findings.n_inputs > len(study.columns) else text


def _expectation(study: Assessment) -> str:
    own, full, guess = (figure(study, one) for one in (study.error, study.full_error, study.mean_error))
    if study.outcome == "no_signal":
        return (
            f"The {study.error_name} is {full} for {reference(study)} and {own} for the best selection, "
            f"against {guess} for {_guess(study)}."
        )
    subject = kept(study) if study.findings.n_inputs <= len(study.columns) else "the best candidate"
    other = f"{full} for {reference(study)}"
    if study.recommends_full:
        subject, other = reference(study), f"{own} for the best candidate"
    error, low, high = (figure(study, one) for one in study.expected)
    expected = (
        f"With {subject}, the {study.error_name} to expect is {in_unit(study, error)} "
        f"(90% interval {low} to {high}), against {other} and {guess} for {_guess(study)}."
    )
    return " ".join([expected, *accuracy(study)])


def accuracy(study: Assessment) -> list[str]:
    """How close single results of the model to use are to the reference values."""
    if study.dataset.classes or study.outcome == "no_signal":
        return []
    text = f"95% of the held-out results differ from the reference value by at most {_by_target(study, 'within')}."
    if study.dataset.n_targets == 1:
        return [text]
    return [f"By target, the {study.criterion.name} is {_by_target(study, 'error')}.", text]


def _by_target(study: Assessment, column: str) -> str:
    return joined(
        [
            in_unit(study, figure(study, value), relative=False) + f" for {target}" * (study.dataset.n_targets > 1)
            for target, value in study.targets[column].items()
        ]
    )


def _lost_classes(study: Assessment) -> str:
    """A small class can lose much although the overall error hardly changes."""
    lost = [row for row in by_class(study) if row["full_recall"] - row["recall"] > _NOTABLE_LOSS]
    if not lost or study.outcome == "no_signal" or study.recommends_full:
        return ""

    def fall(row: dict[str, Any]) -> str:
        return f"from {row['full_recall']:.0%} to {row['recall']:.0%} for '{row['class']}' ({row['n']:,} rows)"

    lost.sort(key=lambda row: row["recall"] - row["full_recall"])
    text = (
        f"Selecting costs {'one class' if len(lost) == 1 else 'some classes'} more than the {study.error_name} shows. "
        f"The share that is recognised falls {joined(lost, _MOST_LOSSES, fall)}."
    )
    if study.criterion.per_class:
        return text
    return f"{text} If each class matters alike, run the study with the metric balanced_error."


def _test_set(study: Assessment) -> str:
    if study.test_error is None or study.full_test_error is None:
        return ""
    text = (
        f"On the test set, which no model was fitted to, the {study.error_name} is {figure(study, study.test_error)} "
        f"for the {kept(study)} and {figure(study, study.full_test_error)} for {reference(study)}."
    )
    is_worse = (study.recommended_test_error or 0) > study.expected[2]
    return text + " That is worse than expected, so go by this figure for samples like those." * is_worse


def _validation(study: Assessment) -> str:
    return " ".join(study.findings.reasons)


def _next_step(study: Assessment) -> str:
    more = f"more {study.selectable.noun(2)}"
    if study.outcome == "no_signal":
        if study.dataset.batches is not None:
            return f"There is no model to use. If there is a signal, it needs more samples {_spread(study)}."
        return "There is no model to use. Check that the targets match the rows; a weak signal needs more samples."
    if study.findings.is_contradicted:
        text = f"The chance that the best candidate meets the requirement is {study.chance or 0:.0%}. "
        text *= study.outcome == "inconclusive"
        return f"{text}Add samples like those of the test set to the calibration, and run the study again."
    if study.outcome == "out_of_reach":
        return "Meeting the limit would take better reference values, more samples or another instrument."
    if study.outcome == "keep_full_spectrum":
        if not study.recommends_full:
            return f"If that cost is too high, try {more} or another device."
        has_hope = (study.chance or 0) > _WORTH_TELLING and study.requirement.max_error is not None
        return f"The best candidate has {percent(study.chance or 0)} chance of meeting the requirement." * has_hope
    if study.outcome == "inconclusive":
        return _what_settles(study)
    lowest, margin = study.candidates.loc[study.candidates["error"].idxmin()], study.requirement.margin
    if (
        margin is None
        or lowest["n_bands"] <= study.n_bands
        or study.error <= study.criterion.limit(lowest["error"], margin / (1 + study.dataset.classes))
    ):
        return ""
    return (
        f"If accuracy matters more than size: {lowest['method']} with {study.selectable.counted(lowest['n_bands'])} "
        f"has a held-out {study.error_name} of {figure(study, lowest['error'])}."
    )


def _what_settles(study: Assessment) -> str:
    if study.samples_needed is None:
        return "More samples would show whether the selection is good enough."
    design = study.dataset.design
    text = f"About {study.samples_needed:,} samples in all might show whether the selection is good enough"
    if design.units is not design.samples:
        text += f", if they come {_spread(study)}"
    error = in_unit(study, figure(study, study.error_interval[1]))
    shown = f" These data already show that the {study.error_name} is at most {error}."
    return f"{text}." + shown * (study.error_interval[1] < study.mean_error and study.dataset.n_targets == 1)


def _spread(study: Assessment) -> str:
    return {"time": "from a longer time", "places": "from more places"}.get(study.validated_on, "from more batches")


def _positions(study: Assessment) -> str:
    if study.indices:
        return joined(index_formulas(study))
    if text := study.selectable.in_words(study.findings.columns):
        return text
    texts, table = [label_text(band) for band in study.bands], study.band_table
    if "name" in table:
        return joined([f"{name} ({text}{unit(study)})" for name, text in zip(table["name"], texts, strict=True)])
    are_numbers = study.bands.dtype.kind == "i" and not study.selectable.labels
    return f"column{'s' * (len(texts) > 1)} " * are_numbers + joined(texts) + unit(study)
