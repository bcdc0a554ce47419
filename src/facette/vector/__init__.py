"""Scene -> Drawing -> SVG and PDF.

soup        the scene as one list of primitives, relative to the camera
projection  each primitive as a convex polygon in the picture
visibility  the pieces of those that nothing hides
solids      the same, sparing the inner sides of closed surfaces
painting    their colours, from the materials' own shaders
planar      pieces joined into a map with no gaps, and merged into outlines
linework    silhouettes, creases, boundaries and intersections as long paths
drawing     the result, which is all that a writer sees
"""
