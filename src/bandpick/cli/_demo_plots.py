"""The benchmark's plots that `bandpick demo` adds to its folder."""

from pathlib import Path

from bandpick.benchmarking import (
    DataHandler,
    plot_exec_time,
    plot_score,
    plot_score_vs_stability,
    plot_selection,
    plot_stability,
)
from bandpick.study import DEMO_PLOTS


def save_plots(results: DataHandler, n_bands: int, folder: Path) -> list[Path]:
    stability = results.stab_metrics[0]
    paths = [folder / name for name in DEMO_PLOTS]
    plot_score(results, save_path=paths[0])
    plot_stability(results, stability_metric=stability, save_path=paths[1])
    plot_score_vs_stability(results, n_bands, stability_metric=stability, save_path=paths[2])
    plot_exec_time(results, save_path=paths[3])
    plot_selection(results, n_bands, save_path=paths[4])
    return paths
