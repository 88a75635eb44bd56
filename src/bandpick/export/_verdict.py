"""The verdict that a model carries: checked, and in words."""

from typing import Any

from bandpick.export.steps import numbers

_OUTCOMES = {
    "select": "The study recommends these bands.",
    "inconclusive": "The study could not show that these bands are good enough.",
    "keep_full_spectrum": "The study recommends the full spectrum.",
    "out_of_reach": "In the study, not even the full spectrum met the limit on the error.",
    "no_signal": "In the study, no model did better than guessing. Do not use this one.",
}
_UNITS = ("samples", "groups", "batches", "time", "places")


def read_verdict(document: dict[str, Any]) -> dict[str, Any]:
    """Return the field "verdict", which is empty for a model that no study has validated."""
    verdict = dict(document.get("verdict") or {})
    if verdict:
        numbers("the verdict's error", verdict["error"], ())
        if not isinstance(verdict["metric"], str) or not isinstance(verdict["outcome"], str | None):
            raise ValueError("the verdict's metric and outcome must be text")
    return verdict


def verdict_words(verdict: dict[str, Any]) -> str:
    """Return the outcome and the expected error. No text of the file is repeated, so this is safe in a C comment."""
    from bandpick.criteria import CRITERIA

    if not verdict:
        return ""
    name = CRITERIA[verdict["metric"]].name if verdict["metric"] in CRITERIA else "error"
    interval = numbers("the verdict's interval", verdict.get("error_interval") or [0, 0], (2,))
    within = " ({:.3g} to {:.3g})".format(*interval) if interval.any() else ""
    unit = next((f", validated on held-out {unit}" for unit in _UNITS if unit == verdict.get("validated_on")), "")
    outcome = _OUTCOMES.get(verdict["outcome"], "")
    return f"{outcome} The model's expected {name} is {float(verdict['error']):.3g}{within}{unit}.".strip()
