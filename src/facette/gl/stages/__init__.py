"""The pipeline's stages, written in the traced language and compiled like any shader.

A batch of draws runs in three parallel phases:

    vertices     vertex      shade each vertex once, and project it
    primitives   setup       drop those that cannot show
                 clipping    cut the few that cross the near or far plane or the guard band
                 binning     sort the rest into tiles, in order
    tiles        tile        take one 64x64 tile, which stays in cache, through all its draws
                 raster      find the samples that each primitive covers
                 queue       pack the fragments to shade into full vectors
                 varyings    interpolate
                 fragment    run the fragment shader
                 merge       test and blend
                 resolve     average the samples into the caller's arrays

Opaque draws leave only a depth and an id in each sample, and are shaded afterwards, once for
each visible pixel. Draws whose order matters go through the same stages a layer at a time.
"""
