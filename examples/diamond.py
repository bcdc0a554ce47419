"""A brilliant-cut diamond: as a wireframe, with its hidden lines dashed, and filled."""

import numpy as np

import facette as fc
from facette.images import write_image

SIDES = 8


def diamond(**settings):
    def ring(radius, height, turn):
        angles = 2 * np.pi * (np.arange(SIDES) + turn) / SIDES
        return np.column_stack([radius * np.sin(angles), [height] * SIDES, radius * np.cos(angles)])

    vertices = np.vstack([ring(0.58, 0.36, 0.5), ring(1, 0, 0), [(0, -0.95, 0)]])
    table, girdle = np.arange(SIDES), SIDES + np.arange(SIDES)
    ahead, culet = np.roll(girdle, -1), np.full(SIDES, 2 * SIDES)
    facets = [(girdle, ahead, table), (table, ahead, np.roll(table, -1)), (ahead, girdle, culet)]
    faces = [table.tolist(), *np.hstack(facets).T.tolist()]
    return fc.Mesh(vertices, faces, crease_angle=0, **settings)


def shot(mesh, **options):
    return fc.render(mesh, size=(200, 170), azimuth=10, elevation=18, **options)


def picture():
    pen = {"line_color": "#8fd3ff", "line_width": 1.5}
    stone = fc.PBR("#8fd3ff", metallic=0.6, roughness=0.25)
    meshes = [
        diamond(linework=fc.Linework(wireframe=True, **pen)),
        diamond(linework=fc.Linework(wireframe=True, hidden_lines="dashed", **pen)),
        diamond(linework=fc.Linework(line_color="white"), material=stone),
    ]
    return np.hstack([shot(mesh, background="#10161c").color for mesh in meshes])


def test_the_table_is_one_face_with_no_lines_across_it():
    top = {"size": (100, 100), "view": "top", "orthographic": True}
    wire = diamond(linework=fc.Linework(wireframe=True, hidden_lines="removed"))
    assert not fc.render(wire, **top).color[35:65, 35:65, 3].any()
    assert fc.render(wire, **top).color[..., 3].any()
    assert (fc.render(diamond(), outputs="face_id", **top).face_id[35:65, 35:65] == 0).all()


if __name__ == "__main__":
    write_image("diamond.png", picture())
