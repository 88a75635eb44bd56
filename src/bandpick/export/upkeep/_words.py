"""A validation and an adaptation in words."""

from collections.abc import Iterator
from typing import Any

from bandpick.export.upkeep._bounds import CONFIDENCE
from bandpick.export.upkeep._samples import some_samples

_OUTCOMES = {
    "pass": "Pass: the {} is within the limit.",
    "fail": "Fail: the {} is above the limit.",
    "unproven": "Unproven: these samples do not show whether the {} is within the limit.",
    None: "No limit was set on the {}, so the model neither passes nor fails.",
}


def validation_words(result: Any) -> Iterator[str]:
    """Yield the outcome, and then a line for each target and each thing to act on."""
    criterion, rows = result.criterion, result.predictions
    text = criterion.error_text
    yield _OUTCOMES[result.outcome].format(criterion.name)
    for (name, test), (_, merit) in zip(result.tests.iterrows(), result.merit.iterrows(), strict=True):
        own = rows[rows["target"] == name]
        limit = f" The limit is {text(test['limit'])}." if result.outcome else ""
        yield (
            f"{name}: the {criterion.name} on {own['sample'].nunique()} samples is {text(test['error'])} "
            f"({CONFIDENCE[criterion.for_classes]:.0%} interval {text(test['low'])} to {text(test['high'])}).{limit}"
        )
        faults = [f"the bias of {merit['bias']:+.3g} differs from 0"] if test.get("has_bias") else []
        faults += [f"the slope of {merit['slope']:.2f} differs from 1"] if test.get("has_slope") else []
        if faults:
            yield f"{name}: {', and '.join(faults)}. Adapting the model can correct that."
        if test.get("is_sep_high"):
            yield f"{name}: the SEP of {text(merit['sep'])} is clearly above the expected {text(test['expected'])}."
        if "alarm" in own and own["alarm"].any():
            yield f"{name}: the control chart gives an alarm for {own['alarm'].sum()} of {len(own)} rows."
    if outside := list(dict.fromkeys(rows["id"][rows["outside"]])):
        yield f"Outside the calibration, but counted: {some_samples(outside)}."
    if result.unanswered:
        yield f"Nothing like the calibration, and so not predicted or counted: {some_samples(result.unanswered)}."


def adaptation_words(model: Any) -> Iterator[str]:
    """Yield what the last adaptation of a model has found."""
    record, name = model.adaptations[-1], "RMSE" if model.classes is None else "error rate"
    kind = "paired samples" if record["paired"] else "samples with lab values"
    against = "the predictions from the original spectra" if record["paired"] else "the lab values"
    yield f"Chosen from {record['n_samples']} {kind}: {record['remedy']}."
    yield f"The {name} against {against}, with each sample left out in turn:"
    for remedy, errors in record["errors"].items():
        yield f"  {remedy:<25}" + "".join(f"{error:>#10.3g}" for error in errors)
