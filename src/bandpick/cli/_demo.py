"""`bandpick demo`: a whole study on the bundled data."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from bandpick.cli._options import FOLDER, jobs_option, json_option, overwrite_option, quiet_option
from bandpick.cli._run import show, study
from bandpick.study import DEMO_PLOTS, DEMO_SETTINGS

if TYPE_CHECKING:
    from bandpick.benchmarking import DataHandler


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
    from bandpick.benchmarking.run import Running
    from bandpick.data import copy_tecator, load_tecator

    dataset = load_tecator()
    if not quiet:
        click.echo(f"Studying {dataset.description}.", err=True)
    advice, files = study(dataset, out, DEMO_SETTINGS, Running(jobs, verbose=not quiet), overwrite)
    files += [*_plots(advice.results, advice.n_bands, out), copy_tecator(out / "data")]
    show(advice, files, as_json)


def _plots(results: "DataHandler", n_bands: int, folder: Path) -> list[Path]:
    from bandpick import benchmarking as plots

    stability = results.stab_metrics[0]
    paths = [folder / name for name in DEMO_PLOTS]
    plots.plot_score(results, save_path=paths[0])
    plots.plot_stability(results, stability_metric=stability, save_path=paths[1])
    plots.plot_score_vs_stability(results, n_bands, stability_metric=stability, save_path=paths[2])
    plots.plot_exec_time(results, save_path=paths[3])
    plots.plot_selection(results, n_bands, save_path=paths[4])
    return paths
