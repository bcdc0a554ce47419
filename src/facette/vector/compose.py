"""From a Scene to a Drawing."""

import numpy as np

from facette.scene.camera import Camera, Size
from facette.scene.scene import Scene
from facette.vector.batches import batches_of
from facette.vector.drawing import Drawing
from facette.vector.hulls import tree_of_faces
from facette.vector.layering import layers_of
from facette.vector.linework import linework
from facette.vector.painting import paint
from facette.vector.projection import Lens, project
from facette.vector.shading import Shader
from facette.vector.solids import visible_faces
from facette.vector.soup import gather
from facette.vector.strokes import Marks, mesh_marks
from facette.vector.style import Style, check_view
from facette.vector.visibility import visible_pieces


def draw(
    scene: Scene, camera: Camera, size: Size, time: float, style: Style, intersections: bool
) -> Drawing:
    """`intersections` adds the curves in which faces cross to the scene's line work."""
    check_view(scene, camera)
    lens = Lens(camera, size)
    with np.errstate(all="ignore"):
        soup = gather(batches_of(scene, lens, style), lens)
    shapes = project(soup.primitives, lens)
    batch_numbers = soup.batch_numbers(shapes.records["primitive"])
    roles = np.array([(batch.is_painted, batch.hides) for batch in soup.batches], bool)
    is_painted, hides = roles.reshape(-1, 2).T.take(batch_numbers, axis=1)
    shader = Shader(scene, soup, shapes, lens, time)
    painted, paints = paint(visible_faces(shapes, lens, is_painted, hides), shader, style)

    marks, thin = [], np.flatnonzero(shapes.records["size"] < 3)
    has_pens = any(batch.pen for batch in soup.batches)
    if len(thin) or has_pens:
        tree = tree_of_faces(shapes, lens, hides)
        if len(thin):
            seen = visible_pieces(thin, shapes, shapes, tree)
            marks.append(mesh_marks(seen, shader, style.tolerance))
        if has_pens:
            marks.append(linework(soup, shapes, tree, lens, style.cull, intersections))

    layers = list(layers_of(painted, paints, Marks.joined(marks), shader))
    shown = [ids for layer in layers for ids in (layer.object_ids, layer.strokes.object_ids)]
    shown_ids = np.flatnonzero(np.bincount(np.concatenate([np.empty(0, int), *shown]))).tolist()
    names = {id: scene.objects[id].name for id in shown_ids}
    unlit = (batch.object_ids.tolist() for batch in soup.batches if batch.has_own_colors)
    return Drawing(size, None, layers, paints, names, frozenset().union(*unlit))
