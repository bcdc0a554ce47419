"""Lines and points of any width, drawn as triangles that the vertex shader spreads on the screen.

`strokes` draws the meshes that consist of lines or points, and `edges` decorates surfaces.
"""
