"""The picture of a map: classes with a legend, quantities with a colour bar, and the pixels outside the calibration."""

import colorsys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
from matplotlib import colormaps, font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bandpick._arrays import Floats
from bandpick._files import whole_file
from bandpick.drawing._style import _RC, CONTRAST, FAINT, MUTED, PALETTE, _new_figure, figure_of, legend, literal

Colour = tuple[int, ...]  # red, green and blue from 0 to 255
Legend = dict[int, tuple[str, Colour]]
Extent = tuple[float, float, float, float]

_SIDE = 7.0  # inches along the longer side of a map
_MOST_PANELS, _MOST_ENTRIES, _LEGEND_ROWS = 6, 60, 20


def class_colours(given: Sequence[Sequence[int] | None]) -> list[Colour]:
    """A colour for each class: the one that is given, or else one that no other class has."""
    named = map(to_rgb, PALETTE) if len(given) <= len(PALETTE) else (colormaps["tab20"](i)[:3] for i in _by_hue(20))
    spread = (colorsys.hsv_to_rgb(n * 0.618 % 1, 0.45 + 0.25 * (n % 3), 0.95 - 0.3 * (n % 2)) for n in count())
    taken = {tuple(colour) for colour in given if colour}
    free = (colour for source in (named, spread) for colour in map(_bytes, source) if colour not in taken)
    return [tuple(colour) if colour else next(free) for colour in given]


def swatches(named: list[tuple[Colour, str]], most: int) -> list[tuple[Patch, str]]:
    """At most `most` entries of a legend of colours. If there are more, the last one counts them."""
    entries = [(Patch(facecolor=np.divide(colour, 255).tolist()), name) for colour, name in named]
    if len(entries) > most:
        entries[most - 1 :] = [(Patch(visible=False), f"and {len(entries) - most + 1} more")]
    return entries


def save_map(
    path: Path, layers: Floats, names: list[str], classes: Legend, checked: bool, extent: Extent, crs: str | None
) -> None:
    """Save one panel for each of `layers`, which are NaN without data. If `checked`, the last is 1 for outside."""
    shown = [*range(len(names) - checked)][:_MOST_PANELS] + [len(names) - 1] * checked
    shape = np.clip(abs((extent[3] - extent[2]) / (extent[1] - extent[0])), 0.35, 3)  # height over width
    width, height = _SIDE * min(1 / shape, 1), _SIDE * min(shape, 1)
    beside = 1.2 + 2.7 * max(-(-min(len(classes), _MOST_ENTRIES) // _LEGEND_ROWS), 1)
    height = max(height, 0.2 * min(len(classes), _LEGEND_ROWS))
    with rc_context(_RC):
        figure = _new_figure((width + beside, (height + 0.9) * len(shown)), with_pyplot=False)
        for ax, layer in zip(figure.subplots(len(shown), squeeze=False).flat, shown, strict=True):
            if checked and layer == len(names) - 1:
                sides = {0: ("Inside", _bytes(to_rgb(FAINT))), 1: ("Outside", _bytes(to_rgb(CONTRAST)))}
                _draw_classes(ax, layers[layer], sides, extent)
                ax.set_title("Pixels outside the calibration")
            elif classes and layer:
                _draw_quantity(ax, layers[layer], extent, (0, 100))
                ax.set_title("Confidence (%)")
            else:
                if classes:
                    _draw_classes(ax, layers[layer], classes, extent)
                else:
                    _draw_quantity(ax, layers[layer], extent)
                ax.set_title(f"Predicted {literal(_legible(names[layer], 'class' if classes else 'value'), 50)}")
            _label_axes(ax, crs)
        with whole_file(path) as draft:
            figure.savefig(draft, dpi=160, bbox_inches="tight", pil_kwargs={"compress_level": 2})


def _draw_classes(ax: Axes, codes: Floats, classes: Legend, extent: Extent) -> None:
    """The codes in `classes` must be sorted."""
    table = np.array([(*colour, 255) for _, colour in classes.values()] + [(0, 0, 0, 0)], dtype=np.uint8)
    places = np.searchsorted(list(classes), codes)  # NaN sorts last
    ax.imshow(table[places], extent=extent, interpolation="nearest")
    counts = np.bincount(places.ravel(), minlength=len(table))[:-1]
    named = [  # the shares show at once which classes a model never predicts
        (colour, f"{_legible(name, f'Code {code}')} ({100 * share:.1f} %)")
        for (code, (name, colour)), share in zip(classes.items(), counts / max(counts.sum(), 1), strict=True)
    ]
    entries = swatches(named, _MOST_ENTRIES)
    n_columns = -(-len(entries) // _LEGEND_ROWS)
    if np.isnan(codes).any():
        entries.append((Patch(facecolor="white", edgecolor=MUTED, linewidth=0.6), "No data"))
    legend(ax, entries, ncols=n_columns)


def _draw_quantity(ax: Axes, values: Floats, extent: Extent, ends: tuple[int, int] | None = None) -> None:
    known = values[~np.isnan(values)]
    # Without the percentiles, a few wild pixels would take all the colours.
    low, high = ends or (np.percentile(known, [1, 99]) if known.size else (0, 1))
    image = ax.imshow(values, "viridis", vmin=low, vmax=high, extent=extent, interpolation="nearest")
    bar = figure_of(ax).colorbar(image, ax.inset_axes((1.03, 0, 0.03, 1)), extend="neither" if ends else "both")
    bar.outline.set_visible(False)


def _label_axes(ax: Axes, crs: str | None) -> None:
    ax.set(xlabel=f"x in {crs}" if crs else "Column", ylabel="y" if crs else "Row")
    ax.ticklabel_format(style="plain", useOffset=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=not crs))
    ax.spines[:].set_visible(True)


def _legible(name: str, otherwise: str) -> str:
    """The name, if the font can draw it. It has no Chinese characters, for example."""
    glyphs = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    return name if all(ord(character) in glyphs or character.isspace() for character in name) else otherwise


def _by_hue(n_colours: int) -> list[int]:
    """The dark colours of a palette of dark and light pairs, and then the light ones."""
    return [*range(0, n_colours, 2), *range(1, n_colours, 2)]


def _bytes(colour: Sequence[float]) -> Colour:
    return tuple(round(255 * part) for part in colour)
