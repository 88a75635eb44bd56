"""What the figures hold for: the units of a device, two instruments, or only the one that measured the data."""

import math

from bandpick._wording import joined
from bandpick.models.variation import ZEROED
from bandpick.report._terms import figure, in_unit, unit
from bandpick.verdict import Assessment


def sizes(study: Assessment) -> dict[str, str]:
    """Each tolerance that is not 0, and the noise, with its unit."""
    given = study.settings["tolerances"] or {}
    texts = {
        name: f"{size} of the width" if isinstance(size, str) else f"{size:g}{unit(study)}"
        for name, size in given.items()
    }
    texts |= {"gain": f"{100 * given.get('gain', 0):g}%", "offset": f"{given.get('offset', 0):g}"}
    noise = {"noise": f"{study.settings['noise']:g}"} if study.settings["noise"] else {}
    return {name: text for name, text in texts.items() if given.get(name)} | noise


def costliest(study: Assessment) -> str:
    """The tolerance, or the noise, that on its own gives the largest error."""
    column = "zeroed" if study.settings["zeroed"] else "unzeroed"
    return str(study.tolerance_errors[column].drop(["none", "all"]).idxmax())


def n_zeroed(study: Assessment) -> int:
    """The number of samples behind the errors of zeroed units."""
    return study.settings["zeroed"] or ZEROED


def holds_on(study: Assessment) -> str:
    """A short paragraph for the verdict."""
    if study.outcome == "no_signal":
        return ""
    return " ".join(filter(None, [_units(study), _instruments(study)]))


def _units(study: Assessment) -> str:
    if not study.selectable.device.is_simulated:
        return ""
    if not (differing := [f"{name} ({size})" for name, size in sizes(study).items() if name != "noise"]):
        return "The figures hold for an ideal device, and real units will do worse."
    text = f"The figures hold for units that differ in {joined(differing)}. The {costliest(study)} costs most."
    unzeroed, zeroed = study.tolerance_errors.loc["all"]
    if count := study.settings["zeroed"]:
        samples, without = f"{count} sample{'s' * (count > 1)} of known value", figure(study, unzeroed)
        if unzeroed <= zeroed:
            return f"{text} Each was zeroed on {samples}, but unzeroed units do no worse ({without})."
        return f"{text} Each unit must be zeroed on {samples}, or else the {study.error_name} is {without}."
    if zeroed < unzeroed:
        text += f" Zeroing each unit on {ZEROED} samples would give {figure(study, zeroed)}."
    return text


def _instruments(study: Assessment) -> str:
    if (found := study.findings.transfer) is None:
        is_spectrum = study.dataset.axis is not None and not study.selectable.device.is_simulated
        if not is_spectrum or study.validated_on == "batches" or "scene" in (study.findings.model or {}):
            return ""
        return "The figures hold for this spectrometer only."
    difference, without = (figure(study, found[name]) for name in ("difference", "without_standards"))
    is_said = study.validated_on == "batches" or study.selectable.device.is_simulated
    left_out = "" if is_said else "The figures hold for this instrument. "
    left_out += f"On {found['n_standards']} standards, each left out of the fit,"
    if study.dataset.classes:
        return f"{left_out} the other instrument gives another class for {difference} ({without} with no standards)."
    text = f"{left_out} the other instrument's results differ by {difference} ({without} with no standards)."
    if study.criterion.key != "rmse" or study.validated_on == "batches":
        return text
    there = figure(study, math.hypot(study.expected[0], found["difference"]))
    return f"{text} So expect the {study.error_name} to be about {in_unit(study, there)} there."
