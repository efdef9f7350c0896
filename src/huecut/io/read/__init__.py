"""Any file or array, as a `Raster`."""
