"""Time `read_dataset` against `pandas.read_csv` on a table of 10,000 spectra of 2,000 channels."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from bandpick import read_dataset


def seconds(read, *arguments):
    start = time.process_time()
    read(*arguments)
    return time.process_time() - start


def main():
    rng = np.random.default_rng(0)
    spectra = [",".join(f"{value:.6f}" for value in row) for row in rng.uniform(size=(500, 2000))]
    rows = [f"S{row},{rng.uniform(5, 15):.2f},{spectra[row % 500]}" for row in range(10_000)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "spectra.csv"
        path.write_text("\n".join([",".join(map(str, ["id", "fat", *range(400, 2400)])), *rows]))
        times = [(seconds(pd.read_csv, path), seconds(read_dataset, path, "fat")) for _ in range(3)]
    theirs, ours = np.min(times, axis=0)
    print(f"pandas.read_csv {theirs:.2f} s, read_dataset {ours:.2f} s of CPU time: {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
