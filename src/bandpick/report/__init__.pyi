from ._cautions import cautions as cautions
from ._page import render_report as render_report
from ._page import write_report as write_report
from ._samples import outliers as outliers
from ._words import headline as headline
from ._words import paragraphs as paragraphs
