"""What a program's results say about each sample: as an array of answers, and as a table."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats
from bandpick.export._program import Results


def outputs_of(model: Any, results: Results) -> dict[str, Floats]:
    """Return the named outputs, which are NaN for gross inputs."""
    outputs = np.where(results.gross[:, None], np.nan, results.outputs)
    return {name: outputs[:, place] for name, place in model._program.outputs.items()}


def answers(model: Any, results: Results, unknown: Any = None) -> NDArray[Any]:
    """Return the quantities or the classes. A gross input gets NaN or None, and one that fits no class `unknown`."""
    outputs = outputs_of(model, results)
    if unknown is not None and "misfit" not in outputs:
        raise ValueError("`unknown` needs a model of classes that comes from a study.")
    if model.classes is None:
        return outputs["prediction"][:, 0] if model._program.n_outputs == 1 else outputs["prediction"]
    labels = model.classes[results.prediction.argmax(axis=1)]
    if unknown is not None:
        labels = np.where(outputs["misfit"][:, 0] > 1, unknown, labels.astype(object))
    return np.where(results.gross, np.array(None), labels.astype(object)) if results.gross.any() else labels


def table(model: Any, results: Results, ids: Any, *, check: bool = False, unknown: Any = None) -> pd.DataFrame:
    """Return the ids, the predictions, how sure those are, and `outside`; with `check`, all columns of the check."""
    outputs, names = outputs_of(model, results), model._prediction_names
    frame = pd.DataFrame(answers(model, results, unknown)).set_axis(names, axis=1)
    frame.insert(0, "id", frame.index + 1 if ids is None else ids, allow_duplicates=True)
    more: dict[str, Any] = {}
    for number, name in enumerate(names if "low" in outputs and "high" in outputs else []):
        prefix = f"{name}_" * (len(names) > 1)
        more |= {prefix + end: outputs[end][:, number] for end in ("low", "high")}
    if "confidence" in outputs and "probabilities" in outputs:
        more["confidence"] = outputs["confidence"][:, 0]
        more |= {f"p_{label}": column for label, column in zip(model.classes, outputs["probabilities"].T, strict=True)}
    if "misfit" in outputs:
        more["none_of_these"] = ~(outputs["misfit"][:, 0] <= 1)
    if results.check is not None:
        more |= dict(results.check.frame()) if check else {"outside": results.check.outside}
    # A target may be called q or low.
    return pd.concat([frame, pd.DataFrame(more).rename(columns=lambda n: f"check_{n}" if n in frame else n)], axis=1)
