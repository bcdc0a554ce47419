import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import facette as fc
from facette.formats import text

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
RED, BLUE = (255, 0, 0), (0, 0, 255)


def meshes(obj):
    return fc.load(io.BytesIO(obj.encode()), format="obj").objects.meshes


def at_corners(mesh, array):
    return array[mesh.polygons.indices].tolist()


@pytest.fixture
def with_mtl(tmp_path):
    """Loads a mapped triangle whose material has some statements and pictures."""

    def load(statements, **pictures):
        for name, pixels in pictures.items():
            Image.fromarray(np.uint8(pixels)).save(tmp_path / f"{name} 1.png")
        (tmp_path / "my library.mtl").write_text(f"newmtl old paint\n{statements}\n")
        (tmp_path / "a.obj").write_text(
            f"mtllib my library.mtl\n{SQUARE}vt 0.25 0\nusemtl old paint\nf 1/1 2/1 3/1\n"
        )
        return fc.load(tmp_path / "a.obj").objects[0].mesh

    return load


@pytest.mark.filterwarnings("ignore::facette.ModelWarning")
@pytest.mark.parametrize(
    ("name", "area", "within"),
    [
        ("concave_polygon", 0.2455, 1e-4),
        ("wallhole", 721.4, 0.1),
        ("cornell_box_multimaterial", 1.99e6, 1e3),
    ],
)
def test_areas_of_concave_polygons_and_relative_indices(samples, name, area, within):
    assert fc.load(samples / f"formats/obj/{name}.obj").area == pytest.approx(area, abs=within)


def test_vertices_keep_their_numbers_and_polygons_stay_whole():
    (mesh,) = meshes(f"{SQUARE}v 6000000.001 0 0 1\nf 4 3 2 1\nf 2 3 5")
    assert [face.tolist() for face in mesh.faces] == [[3, 2, 1, 0], [1, 2, 4]]
    assert mesh.vertices[4].tolist() == [6000000.001, 0, 0]


@pytest.mark.parametrize("block", [7, 40, 1 << 19])
def test_state_and_indices_carry_across_blocks_of_any_size(monkeypatch, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    first, second = meshes(
        f"o one\nf 1 2 3\n{SQUARE}vt 0 0\nvt 1 0.25\nvn 0 1 0\ns 2\no two\n"
        "f -3/2/1 -2//-1 \\\n -1/-2\nv 5 5 5\ns off\nf -1 1 2\n"
    )
    assert (first.name, first.face_count, first.uvs, first.normals) == ("one", 1, (), None)
    assert at_corners(second, second.vertices[:, 0]) == [1, 1, 0, 5, 0, 1]
    assert at_corners(second, second.uvs[0])[:3] == [[1, 0.75], [0, 0], [0, 1]]
    assert at_corners(second, second.normals[:, 1]) == [1, 1, 0, 0, 0, 0]
    assert second.smoothing_groups.tolist() == [2, 0]


def test_a_mesh_for_each_group_and_material_and_kind():
    found = meshes(f"{SQUARE}g a\nf 1 2 3\ng b c\nl 1 2 3\np 4 1\ng a\nf 1 3 4\nusemtl m\nf 2 3 4")
    assert [(one.name, one.kind, one.face_count) for one in found] == [
        ("a", "triangles", 2),
        ("b c", "lines", 2),
        ("b c", "points", 2),
        ("a", "triangles", 1),
    ]


@pytest.mark.parametrize(("statement", "count"), [("s 1", 4), ("s on", 4), ("s off", 6), ("", 6)])
def test_a_smoothing_group_smooths_even_a_right_angle(statement, count):
    (mesh,) = meshes(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n{statement}\nf 1 2 3\nf 2 1 4\n")
    assert len(mesh.surface().normals) == count


@pytest.mark.parametrize("full", ["1", "255"])
def test_vertices_alone_are_a_point_cloud_with_their_colours(full):
    (mesh,) = meshes(f"v 0 0 0 {full} 0 0\nv 1 0 0\n")
    assert mesh.kind == "points"
    assert (mesh.vertex_colors / float(full)).tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("f 1 2 3\nf 1 2 912\n", "line 6: face uses vertex 912, but the file has only 4 vertices"),
        ("f 0 1 2\n", "line 5: face uses vertex 0, but .* numbered from 1"),
        ("f -5 1 2\nv 0 0 0\n", "line 5: face uses vertex -5, but 4 vertices come before it"),
        ("f 1 2 2.5\n", "line 5: face uses vertex 2.5"),
        ("f 1 2 4294967299\n", "line 5: face uses vertex 4294967299"),
        ("vn 0 0 1\r\n\r# c\nf 1//1 2//2 3//1\n", "line 8: face uses normal 2"),
        ("f 1 2 3/x\n", "line 5: '3/x' is not a number"),
        ("v 0,5 1 2\n", "line 5: '0,5' is not a number; write decimals with a point"),
        ("v 1 2", "line 5: a vertex needs 3 numbers, but has 2"),
        ("f 1 2 3\nf 1 2", "line 6: the file ends inside a face"),
    ],
)
def test_a_fault_is_reported_at_its_line(ending, message):
    with pytest.raises(fc.FileError, match=message):
        meshes(SQUARE + ending)


def test_a_face_of_two_corners_is_left_out_with_a_warning():
    with pytest.warns(fc.ModelWarning, match="fewer than 3 corners"):
        assert meshes(f"{SQUARE}f 1 2\nf 1 2 3\n")[0].face_count == 1


def test_v_zero_is_the_bottom_of_the_picture(with_mtl):
    mesh = with_mtl("map_Kd .\\PAINT 1.PNG", paint=[[RED], [BLUE]])
    assert mesh.uvs[0][0].tolist() == [0.25, 1]
    assert tuple(mesh.material.texture.pixels[-1, 0, :3]) == BLUE
    assert mesh.material.color == (1, 1, 1, 1)


def test_texture_options_act_on_objs_own_uvs(with_mtl):
    mesh = with_mtl("map_Kd -o 0.5 0.25 0 -s 2 3 -clamp on -mm 0 1 paint 1.png", paint=[[RED]])
    texture = mesh.material.texture
    assert_allclose(texture.transform @ (*mesh.uvs[0][0], 1), (1, 1 - 0.25, 1))
    assert texture.wrap == ("clamp", "clamp")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Kd 1 .5 0 # orange\nKs 0.5\nNs 80", {"color": (1, 0.5, 0, 1), "shininess": 80}),
        ("Ks 1 1 1\nNs 0", {"specular": (0, 0, 0, 1)}),
        ("KE 0 9 0\nd 0.25\nTr 0", {"emissive": (0, 1, 0, 1), "opacity": 0.25}),
        ("Tr 0.25", {"opacity": 0.75}),
        ("Tr 1", {"opacity": 1}),
        ("Pr 0.25\nPm 1", {"roughness": 0.25, "metallic": 1}),
    ],
)
def test_material_statements(with_mtl, statements, expected):
    material = with_mtl(statements).material
    assert {name: getattr(material, name) for name in expected} == expected


def test_separate_maps_are_packed_into_channels(with_mtl):
    statements = "map_Kd paint 1.png\nmap_d grey 1.png\nmap_Pm grey 1.png"
    material = with_mtl(statements, paint=[[RED]], grey=[[10, 200]]).material
    assert material.texture.pixels.tolist() == [[[*RED, 10], [*RED, 200]]]
    assert material.metallic_roughness_map.pixels[0, :, 1:3].tolist() == [[255, 10], [255, 200]]


def test_a_bump_map_may_hold_normals_or_heights(with_mtl):
    material = with_mtl("map_Bump -bm 0.5 n 1.png", n=[[(140, 120, 250)]]).material
    assert_array_equal(material.normal_map.pixels[0, 0, :3], (140, 120, 250))
    assert material.normal_scale == 0.5
    rising_right_and_down = np.add.outer(np.arange(64), np.arange(64)) * 2
    pixels = with_mtl("bump h 1.png", h=rising_right_and_down).material.normal_map.pixels
    assert pixels[9, 9, 0] < 128 <= pixels[9, 9, 1] < pixels[9, 9, 2]


@pytest.mark.parametrize(
    ("statements", "message"), [("map_Kd gone.png", "gone.png"), ("Kd 0,5 0 0", "mtl, line 2")]
)
def test_a_faulty_material_gives_one_warning_and_the_model_still_loads(
    with_mtl, statements, message
):
    with pytest.warns(fc.ModelWarning, match=message) as warnings:
        assert with_mtl(statements).material.color == (0.8, 0.8, 0.8, 1)
    assert len(warnings) == 1


def test_a_missing_library_gives_one_warning():
    with pytest.warns(fc.ModelWarning, match="gone.mtl") as warnings:
        meshes(f"mtllib gone.mtl\n{SQUARE}usemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n")
    assert len(warnings) == 1
