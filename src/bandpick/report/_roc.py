"""The ROC curve of a study of two classes, which its exported models hold."""

from typing import Any

from bandpick.drawing import as_svg, draw_roc
from bandpick.report._terms import reference
from bandpick.verdict import Assessment


def curves(study: Assessment) -> dict[str, dict[str, Any]]:
    """The field "roc" of the best candidate and of the full spectrum, by their names."""
    models = {
        study.selectable.counted(study.n_bands): study.findings.model,
        reference(study): study.findings.full_model,
    }
    return {name: model["roc"] for name, model in models.items() if model and model.get("roc")}


def figure(study: Assessment) -> str:
    """The curves, as an SVG element."""
    model = study.findings.model or study.findings.full_model
    assert model is not None
    recalls = {name: roc["recalls"] for name, roc in curves(study).items()}
    return as_svg(lambda ax: draw_roc(ax, model["classes"], recalls), "roc", (4.5, 3.4))
