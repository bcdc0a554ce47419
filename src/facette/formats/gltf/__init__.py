"""glTF 2.0, as .gltf or .glb."""

import numpy as np

from facette.formats.gltf.accessors import Accessors
from facette.formats.gltf.animations import read_animations
from facette.formats.gltf.buffers import Buffers
from facette.formats.gltf.document import read_document
from facette.formats.gltf.materials import Materials
from facette.formats.gltf.meshes import Meshes
from facette.formats.gltf.nodes import Nodes
from facette.formats.gltf.textures import Textures
from facette.formats.source import Source
from facette.scene.scene import Scene


def read(source: Source) -> Scene:
    """The chosen scene. What only other scenes use is not read."""
    document, binary_chunk = read_document(source)
    buffers = Buffers(binary_chunk)
    accessors = Accessors(buffers)
    meshes = Meshes(accessors, Materials(Textures(buffers)))
    with np.errstate(all="ignore"):  # any bytes may stand where floats should
        nodes = Nodes(document, accessors, meshes)
        animations = read_animations(document, accessors, nodes.in_scene)
    return Scene(nodes.roots, animations=animations, name=nodes.scene_name or source.stem)
