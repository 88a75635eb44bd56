"""Kernel models that tune themselves in closed form."""

from bandpick.models.kernel._discriminant import class_read_out
from bandpick.models.kernel._estimators import KernelClassifier, KernelRegressor
from bandpick.models.kernel._held_out import blocks_of, held_out_residuals, tuning_groups
from bandpick.models.kernel._ridge import Fit, Ridge
from bandpick.models.kernel._search import (
    CLASS_GEOMETRIES,
    QUANTITY_GEOMETRIES,
    Geometries,
    best_kernels,
    shuffled_rows,
)

__all__ = [
    "CLASS_GEOMETRIES",
    "QUANTITY_GEOMETRIES",
    "Fit",
    "Geometries",
    "KernelClassifier",
    "KernelRegressor",
    "Ridge",
    "best_kernels",
    "blocks_of",
    "class_read_out",
    "held_out_residuals",
    "shuffled_rows",
    "tuning_groups",
]
