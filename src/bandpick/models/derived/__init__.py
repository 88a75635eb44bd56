"""Transformers that act on the columns that a selector has chosen: filled gaps, and indices of two bands."""

from bandpick.models.derived._gaps import GapFiller
from bandpick.models.derived._indices import BandIndices, check_kind, index_of

__all__ = ["BandIndices", "GapFiller", "check_kind", "index_of"]
