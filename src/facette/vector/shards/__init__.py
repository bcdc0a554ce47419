"""Figures of a few coloured triangles, and the page on which one morphs into the next.

model -> portrait -> outline + seeds -> mosaic -> Figure -> matching -> page
                             SVG or arrays -----> Figure
"""
