"""Select features, or groups of features, step by step with any scikit-learn estimator, and stop early."""

from bandpick.selectors.stepwise._metrics import get_number_of_ffs_iterations, sfs_metrics_to_dataframe
from bandpick.selectors.stepwise._plot import plot_learning_curve
from bandpick.selectors.stepwise._selector import ForwardFeatureGroupSelection, StepwiseSelection
from bandpick.selectors.stepwise._stop import AnyOf, Plateau, TargetScore, TimeBudget

__all__ = [
    "AnyOf",
    "ForwardFeatureGroupSelection",
    "Plateau",
    "StepwiseSelection",
    "TargetScore",
    "TimeBudget",
    "get_number_of_ffs_iterations",
    "plot_learning_curve",
    "sfs_metrics_to_dataframe",
]
