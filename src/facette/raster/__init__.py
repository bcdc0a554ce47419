"""Scene -> passes -> Frame.

`prepare` turns a scene into passes, which are plain data and know nothing of the camera. `view`
gives the uniforms through which a camera enters, and `device` runs passes on `facette.gl`.
"""
