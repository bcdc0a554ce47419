"""Passes -> arrays, on OpenGL. `device` follows the steps of `facette.raster.replay`."""
