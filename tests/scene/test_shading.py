import numpy as np
import pytest

import facette as fc
from facette.scene.shading import shade_together


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normals_made_in_bulk_are_those_made_alone_to_the_bit(dtype):
    shapes = fc.shapes.box(), fc.shapes.sphere(1, 12, 6), fc.shapes.cylinder(1, 2, 16)

    def crowd():
        return [
            fc.Mesh(((shape.vertices + 0.3) * scale).astype(dtype), shape.faces)
            for scale in (1, 1, 3e-9, 7e11)
            for shape in shapes
        ]

    together = crowd()
    shade_together(together)
    for mesh, alone in zip(together, crowd(), strict=True):
        assert mesh.has_cached("surface")
        assert np.array_equal(mesh.triangles, alone.triangles)
        one, other = mesh.surface(), alone.surface()
        assert (one.normals[one.triangles] == other.normals[other.triangles]).all()
        assert (one.sources[one.triangles] == mesh.triangles).all()
