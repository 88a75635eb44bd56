"""Held-out errors of chosen, evenly spaced and all dates on `modis`, with locations kept whole, also under clouds.

Usage: python benchmarks/dates.py [MODEL]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import data_folder

from bandpick import read_dataset, recommend

warnings.filterwarnings("ignore", ".*look like replicate scans")
pixels = read_dataset(data_folder() / "modis.csv", "label", "location_group", features="*_t??")
dates = np.array([name[-3:] for name in pixels.feature_names])
model, clear = sys.argv[1] if len(sys.argv) > 1 else "lda", pixels.X.copy()

for cloudy in (0, 0.2):
    hidden = np.random.default_rng(0).random((len(clear), len(set(dates)))) < cloudy
    pixels.X = np.where(hidden[:, np.unique(dates, return_inverse=True)[1]], np.nan, clear)
    advice = recommend(pixels, (2, 4, 8, 12), model=model, reference="same", n_runs=5, random_state=0, verbose=False)
    errors = pd.concat([advice.candidates, advice.baselines]).pivot(index="method", columns="n_bands", values="error")
    print(f"\nErrors in % by number of dates: {model}, with {cloudy:.0%} of each pixel's dates hidden")
    print((100 * errors).to_string(float_format="{:.1f}".format, na_rep=""), flush=True)
