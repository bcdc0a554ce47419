"""Passes as steps that WebGL 2 and OpenGL can both carry out.

`recording` makes the steps, which `steps` defines. All that differs between `facette.gl` and those
two is settled here, so the page's script and the GPU device only follow orders.
"""
