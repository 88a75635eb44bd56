"""A blend of full-spectrum models, and how it teaches a model of a few bands."""

from bandpick.models.blend._estimators import BlendClassifier, BlendRegressor
from bandpick.models.blend._lesson import Lesson, lesson_from, novel_parts
from bandpick.models.blend._student import Student, TaughtRegressor, TaughtRows
from bandpick.models.blend._views import LEAST_CHANNELS

__all__ = [
    "LEAST_CHANNELS",
    "BlendClassifier",
    "BlendRegressor",
    "Lesson",
    "Student",
    "TaughtRegressor",
    "TaughtRows",
    "lesson_from",
    "novel_parts",
]
