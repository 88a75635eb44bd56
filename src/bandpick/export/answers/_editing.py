"""Small changes to the steps of a document. Each gives new objects, and leaves its arguments as they are."""

from typing import Any

import numpy as np

from bandpick.export._graph import SPECTRUM
from bandpick.export._program import Program
from bandpick.export.steps import Fill

ESTIMATE = "estimate"  # what the fitted model gives, before a zero, a floor or a threshold makes it the prediction


def step(kind: str, inputs: list[str], output: str, **settings: Any) -> dict[str, Any]:
    """Return the entry of a step."""
    plain = {name: np.asarray(value).tolist() for name, value in settings.items()}
    return {"inputs": inputs, "output": output, "step": kind, **plain}


def renamed(steps: list[dict[str, Any]], old: str, new: str) -> list[dict[str, Any]]:
    """Return the steps with another name for one vector."""
    names = {old: new}
    return [
        one | {"inputs": [names.get(n, n) for n in one["inputs"]], "output": names.get(one["output"], one["output"])}
        for one in steps
    ]


def settings_of(document: dict[str, Any], output: str) -> dict[str, Any]:
    """Return the entry of the step that gives a vector, which is empty if there is none."""
    return next((one for one in document["steps"] if one["output"] == output), {})


def changed(document: dict[str, Any], output: str, **settings: Any) -> dict[str, Any]:
    """Return the document with other settings for the step that gives a vector."""
    plain = {name: np.asarray(value).tolist() for name, value in settings.items()}
    return document | {"steps": [one | plain if one["output"] == output else one for one in document["steps"]]}


def filling(program: Program, output: str) -> dict[str, Any]:
    """Return a step that gives the spectrum with its gaps filled as the range sees them."""
    assert program.range is not None
    fill: Any = program.filling or Fill(program.n_inputs, [], [], program.range.means)
    return {"inputs": [SPECTRUM], "output": output, **fill.moved(program.places, program.width).entry()}
