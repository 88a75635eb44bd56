"""`bandpick report`: write the report of a finished study again."""

from pathlib import Path

import click

from bandpick.cli._options import EXISTING, FILE, json_option
from bandpick.cli._run import show
from bandpick.study import REPORT, RESULTS


@click.command(epilog="\b\nExamples:\n  bandpick report beer\n  bandpick report beer/results.bandpick --out beer.html")
@click.argument("results", type=EXISTING)
@click.option("--out", type=FILE, help="The HTML file; by default beside RESULTS.")
@json_option
def report(results: Path, out: Path | None, as_json: bool) -> None:
    """Print a finished study's verdict and write its report.

    RESULTS is a .bandpick file, or the folder of a study. Nothing is refitted.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html", param_hint="--out")
    from bandpick.study import Advice, check_ours

    results = results / RESULTS if results.is_dir() else results
    advice = Advice.load(results)
    beside = results.with_name(REPORT) if results.name == RESULTS else results.with_suffix(".html")
    check_ours(out or beside, REPORT)
    show(advice, [advice.write_report(out or beside)], as_json)
