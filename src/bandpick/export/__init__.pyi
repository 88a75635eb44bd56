from ._file import predict_file as predict_file
from ._held_out import calibrated as calibrated
from ._model import ExportedModel as ExportedModel
from ._model import load_model as load_model
from ._smoothing import with_smoothing as with_smoothing
from ._translate import unexportable as unexportable
from .upkeep import choose_samples as choose_samples
