"""What `benchmark` returns, and how stored results are opened."""

import os
from pathlib import Path

from bandpick._aliases import aliases
from bandpick.benchmarking.records import BenchmarkState
from bandpick.benchmarking.results._summary import summary_html, summary_text
from bandpick.benchmarking.results._tables import Tables
from bandpick.benchmarking.store import SUFFIX, Writer, read, store_path


class DataHandler(Tables):
    """The results of `benchmark`, which `load_data_handler` also returns. Printing it gives a ranked summary.

    Each argument of the `get_` methods takes one item or a list, and None for all. Tasks that failed or have not run
    yet are NaN.

    Attributes
    ----------
    datasets, methods, baselines, reg_metrics, stab_metrics : list of str
    feature_descriptors : list of FeatureDescriptor
        The sizes, from the fewest columns up.
    n_runs : int
    greater_is_better : dict
        For each of `reg_metrics`, whether a greater value is the better one.
    settings : dict
        The seed, the methods' parameters, the libraries' versions and whatever else it takes to repeat the study.
    """

    @aliases(file_path="path", file_name="name")
    def store(self, path: str | os.PathLike[str], name: str | None = None) -> Path:
        """Write the results and the data to one SQLite file, and return its path.

        Parameters
        ----------
        path : path
            The file, or its folder if `name` is given. Missing folders are made, and ".bandpick" is added if missing.
            An existing store then shows these results; any other file is refused.
        name : str, optional
        """
        file = store_path(path if name is None else Path(path, name))
        file.parent.mkdir(parents=True, exist_ok=True)
        with Writer(file) as writer:
            writer.begin(self._state)
        return file

    def __repr__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        return summary_html(self)


@aliases(file_path="path")
def load_data_handler(path: str | os.PathLike[str]) -> DataHandler:
    """Open stored results, also those of a run that is unfinished or still going on. No stored code is run.

    Parameters
    ----------
    path : path
        The store, with or without ".bandpick". For a missing "run.pickle", "run.bandpick" is opened.
    """
    return DataHandler(stored_state(path))


def stored_state(path: str | os.PathLike[str]) -> BenchmarkState:
    """The records in the store that a user's path stands for."""
    given = Path(path).expanduser()
    tried = [given, store_path(given)]
    if given.suffix == ".pickle":
        tried.append(given.with_suffix(SUFFIX))
    for file in tried:
        if file.is_file():
            return read(file)
    raise FileNotFoundError(f"There are no stored results at {given}.")
