"""Passes -> a page that replays them in WebGL 2.

`scenes` and `shaders` record the steps of `facette.raster.replay`, `packing` stores them, and
`page` puts them beside the script in `assets`, which follows them and sets the live uniforms.
"""
