"""WebGL 2's textures: `Texture` holds the texels, and `look_up` reads them inside a kernel."""

from facette.gl.textures.lookup import look_up
from facette.gl.textures.texture import Texture
from facette.gl.textures.variant import Variant

__all__ = ["Texture", "Variant", "look_up"]
