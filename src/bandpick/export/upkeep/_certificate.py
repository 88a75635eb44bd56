"""The certificate of a validation, as one HTML page."""

import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick import __version__
from bandpick._files import write_whole
from bandpick.drawing import Axes, Samples, as_svg, draw_control_chart, fit_svg, page_environment
from bandpick.export.upkeep._words import validation_words

_STYLES = {"pass": "select", "fail": "no_signal", "unproven": "inconclusive", None: "keep_full_spectrum"}


def write_certificate(result: Any, path: str | PathLike[str]) -> Path:
    """Write the page, and return the path."""
    headline, *findings = validation_words(result)
    environment = page_environment("bandpick.export.upkeep")
    environment.filters["figure"] = lambda value, form="#.3g": (
        "n/a" if pd.isna(value) else format(value, form).rstrip(".")
    )
    page = environment.get_template("certificate.html").render(
        result=result,
        model=result.model,
        style=_STYLES[result.outcome],
        headline=headline,
        findings=findings,
        rows=list(
            zip(result.tests.index, result.tests.to_dict("records"), result.merit.to_dict("records"), strict=True)
        ),
        figures=partial(_figures, result),
        today=datetime.date.today(),
        version=__version__,
    )
    return write_whole(path, page)


def _figures(result: Any, target: str, number: int) -> list[str]:
    """Predicted against measured and, if there are dates, the control chart."""
    rows = result.predictions[result.predictions["target"] == target]
    measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
    samples = Samples(rows["id"].tolist(), np.array([], dtype=int))
    figures = [fit_svg(samples, measured, predicted, target * (len(result.tests) > 1), f"fit {number}")]
    expected = result.tests.iloc[number].get("expected", result.merit["sep"].iloc[number])

    def draw(ax: Axes) -> None:
        draw_control_chart(ax, rows["time"].to_numpy(), predicted - measured, expected, rows["alarm"].to_numpy())

    return figures + ([as_svg(draw, f"control {number}", (7.5, 1.8))] if "time" in rows else [])
