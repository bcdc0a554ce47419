"""From a Scene to a Drawing."""

import numpy as np

from facette.scene.camera import Camera, Size
from facette.scene.color import Color
from facette.scene.material import Unlit
from facette.scene.scene import Scene
from facette.vector.batches import batches_of
from facette.vector.drawing import Drawing
from facette.vector.layering import layers_of
from facette.vector.linework import linework
from facette.vector.painting import paint
from facette.vector.projection import Lens, project
from facette.vector.shading import Shader
from facette.vector.soup import gather
from facette.vector.strokes import Marks, mesh_marks
from facette.vector.style import Style
from facette.vector.visibility import tree_of_faces, visible_pieces


def draw(
    scene: Scene, camera: Camera, size: Size, style: Style, background: Color | None = None
) -> Drawing:
    lens = Lens(camera, size)
    with np.errstate(all="ignore"):
        soup = gather(list(batches_of(scene, lens, style)), lens)
    shapes = project(soup.primitives, lens)
    tree = tree_of_faces(shapes, lens)
    shader = Shader(scene, soup, shapes, lens)

    filled = tree.items[: 0 if style.shading == "none" else None]
    painted, paints = paint(visible_pieces(filled, shapes, shapes, tree), shader, style)

    marks = []
    if len(thin := np.flatnonzero(shapes.records["size"] < 3)):
        marks.append(
            mesh_marks(visible_pieces(thin, shapes, shapes, tree), shader, style.tolerance)
        )
    if style.line_kinds:
        marks.append(linework(soup, shapes, tree, lens, style))

    layers = list(layers_of(painted, paints, Marks.joined(marks), shader))
    shown = [ids for layer in layers for ids in (layer.object_ids, layer.strokes.object_ids)]
    shown_ids = np.flatnonzero(np.bincount(np.concatenate([np.empty(0, int), *shown]))).tolist()
    objects = scene.objects
    red, green, blue, alpha = (round(255 * each) for each in background or (0, 0, 0, 0))
    backdrop = (red, green, blue, alpha) if alpha else None
    names = {id: objects[id].name for id in shown_ids}
    unlit = frozenset(id for id in shown_ids if isinstance(objects.meshes[id].material, Unlit))
    return Drawing(size, backdrop, layers, paints, names, unlit)
