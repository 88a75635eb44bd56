import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
threadpool_limits(1)  # the tests run side by side, on small arrays
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # and so do the processes that they start
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # "all cores", the command line's default, then starts no workers


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets that may not be shipped: tidy tables in `data/`, owners' files in `files/`."""
    if "BANDPICK_DATA" not in os.environ:
        pytest.skip("BANDPICK_DATA is not set")
    return Path(os.environ["BANDPICK_DATA"]).resolve()


@pytest.fixture(scope="session")
def tidy(real_data):
    """Read a tidy table as (spectra with numeric column labels, the other columns)."""

    def read(name):
        table = pd.read_csv(real_data / "data" / f"{name}.csv")
        on_axis = pd.to_numeric(table.columns, errors="coerce").notna()
        return table.loc[:, on_axis].rename(columns=float), table.loc[:, ~on_axis]

    return read


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
