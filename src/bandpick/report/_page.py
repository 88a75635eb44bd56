"""The page. Each section has a template, which calls for the figures and tables that it shows."""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from bandpick._files import write_whole
from bandpick._labels import id_text
from bandpick.benchmarking.results import look_of, metric_label
from bandpick.data import label_text
from bandpick.drawing import page_environment
from bandpick.report import _devices, _figures, _roc, _samples, _scene, _tables, _terms
from bandpick.report._cautions import cautions
from bandpick.report._details import details
from bandpick.report._words import accuracy, headline, paragraphs
from bandpick.verdict import Assessment


def write_report(advice: Assessment, path: str | os.PathLike[str]) -> Path:
    """Write the report, making its folder, and return the path."""
    return write_whole(path, render_report(advice))


def render_report(advice: Assessment, template: str = "report.html") -> str:
    """The report, or a part of it, as HTML."""
    environment = page_environment("bandpick.report")
    environment.filters.update(
        error=partial(_terms.figure, advice),
        like_error=partial(_terms.like_error, advice),
        amount=partial(_terms.amount, advice),
        change=partial(_terms.change, advice),
        bands=advice.selectable.counted,
        baseline=partial(_terms.baseline, advice),
        color=lambda method: look_of(advice.results, method).color,
        share=lambda value, decimals=0: "n/a" if pd.isna(value) else f"{value:.{decimals}%}",
        multiple=lambda value: f"{value:.2f}" if value < 100 else f"{value:.3g}",
        capital=_terms.capital,
        id=id_text,
        label=label_text,
        words=metric_label,
    )
    environment.tests["known"] = pd.notna
    return environment.get_template(template).render(
        study=advice,
        found=advice.findings,
        data=advice.dataset,
        headline=headline(advice),
        accuracy=accuracy(advice),
        paragraphs=paragraphs(advice),
        details=details(advice),
        notes=cautions(advice),
        noun=advice.selectable.noun(),
        nouns=advice.selectable.noun(2),
        reference=_terms.reference(advice),
        terms=_terms,
        devices=_devices,
        figures=_figures,
        roc=_roc,
        samples=_samples,
        scene=_scene,
        tables=_tables,
    )
