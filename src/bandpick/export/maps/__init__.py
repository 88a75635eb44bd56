"""Maps: a model's prediction for each pixel of a scene, as a GeoTIFF and as a picture, and a map's strata."""

from bandpick.data.scenes import raster_extra

with raster_extra():
    from bandpick.export.maps._predict import WrittenMap, predict_raster
    from bandpick.export.maps._strata import Strata, open_strata

__all__ = ["Strata", "WrittenMap", "open_strata", "predict_raster"]
