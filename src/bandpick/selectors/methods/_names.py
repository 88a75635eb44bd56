"""The methods that can be asked for by name. `bandpick --help` imports this: keep it light."""

from importlib import import_module
from typing import Any

METHODS = (
    *("TaughtSearch", "CARS", "MCUVE", "VIP", "FiPLS", "BiPLS", "BOSS", "CovSel", "Exchange", "GeneticAlgorithm"),
    *("IPLS", "IRIV", "RandomFrog", "SelectivityRatio", "SiPLS", "SPA", "VCPA", "VIP_SPA", "VISSA", "BestSubset"),
    *("IntervalRandomFrog", "Jackknife", "LassoSelector", "MRMR", "SMC", "SparsePLS", "UVE"),
)
DEFAULT_METHODS = METHODS[:2]


def selector_named(name: str) -> Any:
    """A new selector with its default settings."""
    for known in METHODS:
        if _plain(known) == _plain(name):
            return getattr(import_module("bandpick.selectors"), known)()
    raise ValueError(f"There is no method {name!r}. The methods are {', '.join(METHODS)}.")


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
