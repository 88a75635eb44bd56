"""How long `read_dataset` takes on a large table, beside one `pandas.read_csv` of the same file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_turns, report

from bandpick import read_dataset


def write(path, n_rows, n_columns):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("id", "fat", *range(400, 400 + n_columns), sep=",", file=file)
        for row in range(n_rows):
            file.write(f"S{row},")
            np.savetxt(file, rng.uniform(0, 2, (1, 1 + n_columns)), fmt="%.6f", delimiter=",")


def main(n_rows=10_000, n_columns=2_000):
    with tempfile.TemporaryDirectory() as folder:
        plain, european = Path(folder) / "plain.csv", Path(folder) / "european.csv"
        write(plain, n_rows, n_columns)
        european.write_bytes(plain.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        for what, path, options in [
            ("commas", plain, {}),
            ("semicolons and decimal commas", european, {"sep": ";", "decimal": ","}),
        ]:
            ours, theirs = in_turns(partial(read_dataset, path, "fat"), partial(pd.read_csv, path, **options), rounds=5)
            report(
                f"`read_dataset` of {n_rows:,} x {n_columns:,} with {what}, in times `pandas.read_csv`",
                ours / theirs,
                at_most=2,
                note=f"{ours:.2f} s against {theirs:.2f} s",
            )


if __name__ == "__main__":
    main()
