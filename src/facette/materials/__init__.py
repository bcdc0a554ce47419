"""Materials and lights as shaders, written in the public shader language.

Shading happens along the world's axes, with the camera at the origin.
"""
