"""`bandpick demo`: a whole study on the bundled data."""

from pathlib import Path

import click

from bandpick.cli._options import FOLDER, jobs_option, json_option, overwrite_option, quiet_option
from bandpick.cli._run import show, study
from bandpick.study import DEMO_SETTINGS


@click.command(epilog="\b\nExamples:\n  bandpick demo\n  bandpick demo --out meat")
@click.option(
    "--out",
    type=FOLDER,
    default="bandpick-demo",
    show_default=True,
    help="The study's folder.",
)
@jobs_option
@overwrite_option
@quiet_option
@json_option
def demo(out: Path, jobs: int, overwrite: bool, quiet: bool, as_json: bool) -> None:
    """Run a whole study on bundled spectra of meat.

    It finds the fewest bands that give fat with an RMSE of at most 1.5 %, prints the verdict, and writes all that
    `run` writes, the benchmark's plots, and the data as a file to try the other commands on.
    """
    from bandpick.engine import warming_up

    with warming_up():  # the imports take seconds
        from bandpick.benchmarking.run import Running
        from bandpick.cli._demo_plots import save_plots
        from bandpick.data import copy_tecator, load_tecator

        dataset = load_tecator()
    if not quiet:
        click.echo(f"Studying {dataset.description}.", err=True)
    advice, files = study(dataset, out, DEMO_SETTINGS, Running(jobs, verbose=not quiet), overwrite)
    files += [*save_plots(advice.results, advice.n_bands, out), copy_tecator(out / "data")]
    show(advice, files, as_json)
