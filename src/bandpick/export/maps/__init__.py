"""Maps: a model's prediction for each pixel of a scene, as a GeoTIFF and as a picture, and a map's accuracy."""

from bandpick.data.scenes import raster_extra

with raster_extra():
    from bandpick.export.maps._assess import assess_map, sample_map
    from bandpick.export.maps._predict import WrittenMap, predict_raster

__all__ = ["WrittenMap", "assess_map", "predict_raster", "sample_map"]
