"""The verdict that a model carries: checked, and in words."""

from typing import Any

from bandpick.criteria import CRITERIA
from bandpick.export.steps import numbers

_OUTCOMES = {
    "select": "The study recommends these bands.",
    "inconclusive": "The study could not show that these bands are good enough.",
    "keep_full_spectrum": "The study recommends the full spectrum, and not these bands.",
    "out_of_reach": "In the study, not even the full spectrum met the limit on the error.",
    "no_signal": "In the study, no model did better than guessing. Do not use this one.",
}
_OF_FULL_SPECTRUM = _OUTCOMES | {
    "select": "This is the full spectrum, though the study found that fewer bands will do.",
    "inconclusive": "This is the full spectrum. The study could not show that fewer bands will do.",
    "keep_full_spectrum": "This is the full spectrum, which the study recommends.",
}
HOLDS_FOR = {
    "samples": "new samples",
    "groups": "new samples",
    "batches": "new batches",
    "time": "later samples",
    "places": "new places",
}


def read_verdict(document: dict[str, Any]) -> dict[str, Any]:
    """Return the field "verdict", which is empty for a model that no study has validated."""
    verdict = dict(document.get("verdict") or {})
    if verdict:
        numbers("the verdict's error", verdict["error"], ())
        if not isinstance(verdict["metric"], str) or not isinstance(verdict["outcome"], str | None):
            raise ValueError("the verdict's metric and outcome must be text")
    return verdict


def verdict_words(verdict: dict[str, Any], *, is_adapted: bool) -> str:
    """Return the outcome and the expected error. No text of the file is repeated, so this is safe in a C comment."""
    if not verdict:
        return ""
    words = (_OF_FULL_SPECTRUM if verdict.get("role") == "full" else _OUTCOMES).get(verdict["outcome"], "")
    words += " The model has been adapted to new samples." * is_adapted
    where = HOLDS_FOR.get(str(verdict.get("validated_on")))
    if criterion := CRITERIA.get(verdict["metric"]):
        error = criterion.error_text(float(verdict["error"]))
        if verdict.get("error_interval"):
            ends = numbers("the verdict's interval", verdict["error_interval"], (2,))
            error += " (90% interval {} to {})".format(*map(criterion.error_text, ends))
        words += f" The model's expected {criterion.name} is {error}" + (f" on {where}." if where else ".")
    if (count := verdict.get("zeroed")) and isinstance(count, int) and not is_adapted:
        words += f" That holds once each unit is zeroed on {count} sample{'s' * (count > 1)} of known value."
    return words.strip()
