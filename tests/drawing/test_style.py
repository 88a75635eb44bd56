import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure

from bandpick.drawing._spectra import Abscissa, shade_columns
from bandpick.drawing._style import as_svg, canvas, figure_of, legend, literal


@settings(max_examples=10)
@given(st.text("$\\^_{}<>&\"'=x漢", min_size=1, max_size=8))
@example("$x^$")
@example(r"\$x$")
@example("_</svg><script>")
@example('<g id="x">')
def test_any_name_is_drawn_as_typed(name):
    def draw(ax):
        ax.set_axis_off()
        ax.set_title(literal(name))
        legend(ax, [(ax.plot([])[0], name)])

    drawn = ElementTree.fromstring(as_svg(draw, "test"))
    assert [text.text for text in drawn.iter("{http://www.w3.org/2000/svg}text")] == [name, name]


def test_a_long_name_keeps_both_its_ends_and_a_line_break_becomes_a_space():
    assert literal("CARS with\nmany runs, seed 12", 16) == "CARS wit…seed 12"
    assert literal("a\nb") == "a b"


def test_a_figure_shows_in_a_notebook_or_through_pyplot_and_can_be_pickled(tmp_path):
    with canvas(save_path=tmp_path / "saved.pdf") as saved, canvas() as unsaved:
        pass
    assert pyplot.gcf() is figure_of(unsaved)
    pyplot.close(figure_of(unsaved))
    assert figure_of(saved)._repr_mimebundle_(include=None, exclude=None)["image/png"].startswith(b"\x89PNG")
    assert isinstance(pickle.loads(pickle.dumps(figure_of(saved))), Figure)


def test_the_whole_figure_is_saved_from_a_subfigure(tmp_path):
    figure = Figure()
    with canvas(figure.subfigures(1, 2)[0].add_subplot(), tmp_path / "part.svg") as ax:
        assert figure_of(ax) is figure
    assert (tmp_path / "part.svg").exists()


def test_a_line_is_broken_where_nothing_was_measured():
    x, y = Abscissa(4, [1502, 1500, 1102, 1100]).trace([4, 3, 2, 1])
    np.testing.assert_array_equal(x, [1100, 1102, np.nan, 1500, 1502])
    np.testing.assert_array_equal(y, [1, 2, np.nan, 3, 4])


@pytest.mark.parametrize(
    ("axis", "columns", "spans"),
    [([18, 16, 14, 12, 10], [0, 1, 3], [[11, 13], [15, 19]]), ([1, 2, 50, 51], [1, 2], [[1.5, 2.5], [49.5, 50.5]])],
)
def test_neighbouring_columns_are_shaded_as_one_block(axis, columns, spans):
    blocks = shade_columns(Figure().add_subplot(), Abscissa(len(axis), axis), columns)
    assert [path.get_extents().intervalx.tolist() for path in blocks.get_paths()] == spans
