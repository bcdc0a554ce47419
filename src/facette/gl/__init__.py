"""A programmable pipeline with WebGL 2's drawing model."""

from facette.gl.buffer import Buffer
from facette.gl.framebuffer import Framebuffer
from facette.gl.inspection import Fragment, Report
from facette.gl.program import Program
from facette.gl.reel import Reel
from facette.gl.state import State, Stencil
from facette.gl.surfaces import Output
from facette.gl.textures import Texture
from facette.gl.uniforms import UniformBlock

__all__ = [
    "Buffer",
    "Fragment",
    "Framebuffer",
    "Output",
    "Program",
    "Reel",
    "Report",
    "State",
    "Stencil",
    "Texture",
    "UniformBlock",
]
