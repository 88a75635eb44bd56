"""The last steps of a model of classes: probabilities, the threshold between two classes, and "none of these"."""

from typing import Any

import numpy as np
from scipy.special import softmax

from bandpick._arrays import Floats, Indices
from bandpick.export._graph import PREDICTION, SPECTRUM
from bandpick.export._program import Program
from bandpick.export.answers._editing import ESTIMATE, changed, filling, renamed, step
from bandpick.export.answers._misfit import misfit_steps

_ROC_POINTS = 101  # for each class


def with_probabilities(
    document: dict[str, Any], scores: Floats, truth: Indices, samples: Indices, weights: Floats
) -> dict[str, Any]:
    """Return the document with the outputs "probabilities" and "confidence", and for two classes the field "roc".

    `scores` are those of held-out rows, which have the classes `truth`, are of these `samples` and count by `weights`.
    """
    zeros, n = np.zeros(scores.shape[1]), len(set(samples))
    steps = [
        *renamed(document["steps"], PREDICTION, ESTIMATE),
        step("scale", [ESTIMATE], PREDICTION, means=zeros, factors=zeros + 1),
        step("softmax", [ESTIMATE], "shares", sharpness=_sharpness(scores, truth, n, weights)),
        # n samples prove no certainty: the next one may be unlike them all, and of any class.
        step("scale", ["shares"], "probabilities", means=zeros - 1 / (n * len(zeros)), factors=zeros + n / (n + 1)),
        step("winner", [PREDICTION, "probabilities"], "confidence"),
    ]
    roc = _roc(scores[:, 1] - scores[:, 0], truth, samples) if len(zeros) == 2 else None
    return document | {"steps": steps, "outputs": [*document["outputs"], "probabilities", "confidence"], "roc": roc}


def with_misfit(document: dict[str, Any], values: Floats, truth: Indices, samples: Indices) -> dict[str, Any]:
    """Return the document with the output "misfit", from the calibration's values at the channels."""
    program = Program(document)
    gaps = [filling(program, "complete")] if program.accepts_gaps else []
    inputs = step("take", ["complete" if gaps else SPECTRUM], "measured", columns=program.places)
    if not (steps := misfit_steps(program, program.completed(program.inputs(values)), truth, samples, "measured")):
        return document
    return document | {
        "steps": [*document["steps"], *gaps, inputs, *steps],
        "outputs": [*document["outputs"], "misfit"],
    }


def at_recall(document: dict[str, Any], label: Any, recall: float) -> dict[str, Any]:
    """Return the document with the threshold that finds this share of a class, and as much of the other as it can."""
    if not (roc := document.get("roc")):
        raise ValueError("`recall` needs a model of two classes that comes from a study, and has not been adapted.")
    names = [str(name) for name in document["classes"]]
    if str(label) not in names:
        raise ValueError(f"`recall` names the class {label!r}, but the model's are {names[0]!r} and {names[1]!r}.")
    own, recalls = names.index(str(label)), np.array(roc["recalls"])
    # A new sample is as likely to fall in any of the n + 1 gaps between n known ones.
    expected = recalls[own] * roc["n_samples"][own] / (roc["n_samples"][own] + 1)
    if not 0 < recall <= expected.max():
        raise ValueError(
            f"`recall` must be a share above 0 and at most {np.floor(1000 * expected.max()) / 1000:g}, which is all "
            f"that the {roc['n_samples'][own]} validated samples of {names[own]!r} can show, not {recall!r}."
        )
    best = np.where(expected >= recall, recalls[1 - own] + 1e-9 * recalls[own], -1).argmax()
    reached = dict(zip(names, recalls[:, best].tolist(), strict=True))
    error = {"metric": "error_rate", "error": float(roc["shares"] @ (1 - recalls[:, best])), "error_interval": None}
    verdict = document["verdict"] | error | {"max_error": None, "recalls": reached}
    return changed(document, PREDICTION, means=[0, roc["thresholds"][best]]) | {"verdict": verdict}


def _sharpness(scores: Floats, truth: Indices, n_samples: int, weights: Floats) -> float:
    """The factor on the scores that makes the true classes likeliest. The floor keeps one wild row from ruling it."""
    behind = scores - scores.max(axis=1, keepdims=True)
    unit = np.mean(-behind[np.isfinite(behind)]) or 1

    def cost(factor: float) -> float:
        shares = softmax(factor / unit * behind, axis=1)[np.arange(len(truth)), truth]
        fit = n_samples * np.average(np.log(n_samples * shares + 1 / scores.shape[1]), weights=weights)
        return np.log1p(factor) / 2 - fit  # without this prior, a validation with no errors would want infinity

    return min(np.logspace(-3, 4, 141), key=cost) / unit


def _roc(leads: Floats, truth: Indices, samples: Indices) -> dict[str, Any] | None:
    """The recall of each class if the second is predicted where its score leads by more than a threshold."""
    first, second = (np.sort(leads[(truth == number) & np.isfinite(leads)]) for number in (0, 1))
    if not len(first) or not len(second):
        return None
    seen = np.union1d(first, second)
    margin = 0.01 * (np.ptp(seen) or 1)
    between = np.r_[seen[0] - margin, (seen[1:] + seen[:-1]) / 2, seen[-1] + margin]
    marks = [np.quantile(one, np.linspace(0, 1, _ROC_POINTS), method="nearest") for one in (first, second)]
    thresholds = between[np.unique(np.searchsorted(seen, marks)[..., None] + np.arange(2))]
    beaten = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
    return {
        "thresholds": thresholds.tolist(),
        "recalls": [
            (np.searchsorted(first, thresholds) / len(first)).round(5).tolist(),
            (1 - np.searchsorted(second, thresholds) / len(second)).round(5).tolist(),
        ],
        "area": float(beaten.mean() / (2 * len(first))),
        "shares": (np.bincount(truth) / len(truth)).tolist(),
        "n_samples": [len(np.unique(samples[truth == number])) for number in (0, 1)],
    }
