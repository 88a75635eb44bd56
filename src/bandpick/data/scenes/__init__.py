"""Rasters and cubes, and the labelled pixels in them.

`open_scene` is the one source of pixels, for `read_scene` and for maps. Both need the extra `raster`.
"""

from typing import Any

import lazy_loader

from bandpick.data.scenes._extra import raster_extra

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with raster_extra():
        return _load(name)
