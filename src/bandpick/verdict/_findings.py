"""All that a study concludes, as plain data. It is stored with the results, as docs/store-format.md describes."""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypeAlias, TypedDict

VERSION = 3

Label: TypeAlias = float | str


class Figures(TypedDict):
    """A candidate or a baseline. One that failed in some splits has no error and no cost."""

    method: str
    n_bands: int  # how many it really chose
    error: NotRequired[float]
    error_low: NotRequired[float]
    error_high: NotRequired[float]
    cost: NotRequired[float]
    cost_low: NotRequired[float]
    cost_high: NotRequired[float]
    standing: NotRequired[str]
    picked: NotRequired[float]
    size: int  # how many it was asked for


class BandRow(TypedDict):
    """A band, a filter or a group of columns that the shipped model uses."""

    band: Label
    column: int
    chosen: float
    region_low: Label
    region_high: Label
    stand_ins: str
    fwhm: NotRequired[float]
    name: NotRequired[str]


class Merit(TypedDict):
    """The figures of merit of one target in one set of rows: calibration, validation, test or a batch."""

    target: str
    rows: Label
    figures: dict[str, float]
    has_bias: bool  # whether the bias differs significantly from 0, and the slope from 1
    has_slope: bool


class Outlier(TypedDict):
    id: Label
    row: int
    kind: str
    size: float


class DistancePlot(TypedDict):
    """Hotelling's T² and Q of each row, with their limits."""

    t2: list[float]
    q: list[float]
    t2_limit: float
    q_limit: float
    n_components: int


class TestSet(TypedDict):
    """The rows of the fixed test set."""

    ids: list[Label]
    measured: list[Any]
    predicted: list[Any]
    full_spectrum: NotRequired[list[Any]]
    batches: list[Label] | None
    outliers: list[int]  # the rows with very large residuals


class PairScores(TypedDict):
    """How well the index of each pair of some `columns` predicts on its own, as R²."""

    columns: list[int]
    scores: list[list[float]]


class UnitErrors(TypedDict):
    """The error on units that differ in one tolerance, in "noise", in "none" or in "all". Classes cannot be zeroed."""

    source: str
    unzeroed: float
    zeroed: float | None


class Transfer(TypedDict):
    """How far the results of two instruments differ: as a root mean square, or as the share of changed classes."""

    n_standards: int
    difference: float
    without_standards: float  # for the same recipe, fitted without any


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The verdict's numbers. `Advice` documents those that it shows under the same names.

    A verdict of an earlier release lacks some fields, which then have their defaults.
    """

    settings: dict[str, Any]
    reasons: list[str] = field(default_factory=list)  # for the groups and batches that the study found
    notes: list[str]  # about the data and the settings; those about the results follow from the other fields

    # The validation
    outcome: str
    method: str
    size: int
    error: float
    error_interval: list[float]
    full_error_interval: list[float] | None = None
    chance: float | None = None
    full_chance: float | None = None
    samples_needed: int | None = None
    is_close_call: bool = False
    is_contradicted: bool = False  # by the test set
    candidates: list[Figures]
    baselines: list[Figures]
    largest_share: float  # the share of the best candidate's loss that comes from its worst sample

    # The best candidate, fitted on all rows
    n_bands: int
    bands: list[BandRow]
    columns: list[int]
    pairs: list[list[int]] | None = None  # for indices, the two columns of each
    pair_scores: PairScores | None = None
    n_inputs: int  # the filters, or the channels, that its preprocessing needs
    channels: list[int]
    model_name: str = "PLS"
    reference_name: str = "PLS"
    n_components: int | None = None
    naive_error: float
    test_error: float | None = None
    full_test_error: float | None = None
    test: TestSet | None = None
    unit_errors: list[UnitErrors] = field(default_factory=list)
    transfer: Transfer | None = None  # of the model to use
    model: dict[str, Any] | None = None  # the document of the exported model
    full_model: dict[str, Any] | None = None
    unexportable: str | None = None

    # The calibration
    merit: list[Merit]
    merit_by_batch: list[Merit]
    full_merit: list[Merit] = field(default_factory=list)
    full_merit_by_batch: list[Merit] = field(default_factory=list)
    merit_by_class: list[dict[str, Any]]
    full_recall: list[float]  # that of the full spectrum, for each row of `merit_by_class`
    outliers: list[Outlier]
    error_without_outliers: float | None
    distances: DistancePlot | None
    checksum: str  # of the studied spectra and targets

    def stored(self) -> dict[str, Any]:
        """The findings as JSON holds them."""
        return {"version": VERSION, **vars(self)}
