"""Hulls round slivers, spared insides and merged colours save work without harming the picture."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facette as fc
from facette.vector import solids

SIZE = (160, 120)


def face_areas(scene, camera, **options):
    drawing = fc.draw(scene, camera, SIZE, shading="flat", **options)
    areas = np.zeros((len(scene), 4000))
    for layer in drawing.layers:
        np.add.at(areas, (layer.object_ids, layer.face_ids), layer.map.areas)
    return areas


def line_lengths(scene, camera):
    drawing = fc.draw(scene, camera, SIZE, shading="none", lines=["edges", "intersections"])
    runs = (run for layer in drawing.layers for shape in layer.strokes.paths for run in shape)
    return sum(np.hypot(*np.diff(run, axis=0).T).sum() for run in runs)


def without_shortcuts(patch):
    patch.setattr("facette.vector.batches._MANY_FACES", np.inf)
    patch.setattr("facette.vector.hulls._number_hulls", lambda *given: given[-1].fill(-1) or 0)


def solid(random, kind):
    whole = fc.shapes.cylinder(segments=200) if kind == "rod" else fc.shapes.torus(segments=16)
    vertices, triangles = np.array(whole.vertices), whole.triangles
    if kind == "crumpled":  # through itself, so that inner sides come out
        vertices += 0.4 * np.sin(vertices @ random.normal(scale=5, size=(3, 3)))
    if kind == "half inside out":
        vertices = np.concatenate([vertices, 0.7 * vertices[:, [1, 0, 2]] + 0.3])
        triangles = np.concatenate([triangles, triangles + len(whole.vertices)])
    if kind == "open":
        triangles = triangles[40:]
    return fc.Mesh(vertices @ random.normal(size=(3, 3)), triangles)


@pytest.mark.parametrize("kind", ["rod", "crumpled", "half inside out", "open"])
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), distance=st.sampled_from([0.2, 4]), glass=st.booleans())
def test_the_same_parts_of_the_same_faces_show(kind, seed, distance, glass):
    random = np.random.default_rng(seed)
    other = fc.shapes.cylinder(0.2, 3, 60, material=fc.Unlit(opacity=0.5 if glass else 1))
    scene = [solid(random, kind), other]
    camera = fc.Camera.look_at(distance * random.normal(size=3), (0, 0, 0))
    found = face_areas(scene, camera), line_lengths(scene, camera)
    with pytest.MonkeyPatch.context() as patch:
        without_shortcuts(patch)
        assert found[0] == pytest.approx(face_areas(scene, camera), abs=1e-3)
        assert found[1] == pytest.approx(line_lengths(scene, camera), abs=0.05)


@pytest.mark.parametrize("kind", ["rod", "crumpled", "half inside out"])
@pytest.mark.parametrize("cap", [True, False, fc.Unlit(opacity=0.5)])
@settings(max_examples=5)
@given(seed=st.integers(0, 2**32), planes=st.integers(1, 2))
def test_a_cut_solid_shows_the_same(kind, cap, seed, planes):
    random = np.random.default_rng(seed)
    mesh = solid(random, kind)
    mesh.clip_planes = [fc.Plane(*random.normal(size=3), 0.1, cap=cap) for _ in range(planes)]
    camera = fc.Camera.look_at(6 * random.normal(size=3), (0, 0, 0))
    found = face_areas([mesh], camera)
    with pytest.MonkeyPatch.context() as patch:
        without_shortcuts(patch)
        assert found == pytest.approx(face_areas([mesh], camera), abs=1e-3)


@pytest.mark.parametrize("scale", [1, -1])
@pytest.mark.parametrize("winding", [1, -1])
def test_only_the_outside_of_a_solid_is_searched(monkeypatch, scale, winding):
    search, counts = solids.visible_pieces, []

    def counted(subjects, *others):
        counts.append(len(subjects))
        return search(subjects, *others)

    monkeypatch.setattr(solids, "visible_pieces", counted)
    rod = fc.shapes.cylinder(segments=500)
    node = fc.Node(fc.Mesh(rod.vertices, rod.triangles[:, ::winding]), scale=(scale, 1, 1))
    (layer,) = fc.draw(node, shading="flat").layers
    assert counts == [len(layer.face_ids)]


def test_tiny_faces_share_colours_in_bands_of_about_a_pixel(monkeypatch):
    ball = fc.shapes.sphere(segments=200, rings=100, color="gold")

    def colors():
        (layer,) = fc.draw(ball, size=(48, 48)).layers
        return layer.colors.astype(int), layer.map.areas, len(layer.fills().paths.points)

    merged, areas, corners = colors()
    monkeypatch.setattr("facette.vector.painting._COARSEST", 1)
    own, _, own_corners = colors()
    assert corners < 0.7 * own_corners
    assert np.average(np.abs(merged - own).max(axis=1), weights=areas) < 2
