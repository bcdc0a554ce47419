import io
import zipfile

import numpy as np
import pytest
from formats.gltf_builder import picture
from numpy.testing import assert_allclose

import facette as fc

VERTICES = '<vertex x="0" y="0" z="0"/><vertex x="2" y="0" z="0"/><vertex x="0" y="1.5" z="0"/>'
COLORS = (
    '<m:colorgroup id="9"><m:color color="#FF0000"/><m:color color="#0000ff80"/></m:colorgroup>'
)


def part(*extras, vertices=VERTICES, attributes=""):
    rows = "".join(f'<triangle v1="0" v2="1" v3="2" {extra}/>' for extra in extras or [""])
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{rows}</triangles></mesh>"
    return f'<object id="1" name="wedge" {attributes}>{mesh}</object>'


def model(resources, build='<item objectid="1"/>', attributes=""):
    return f"<model {attributes}><resources>{resources}</resources><build>{build}</build></model>"


def archive(text, **others):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in {"3dmodel.model": text, **others}.items():
            package.writestr(f"3D/{name}", data)
    return io.BytesIO(file.getvalue())


def meshes(resources, **others):
    return fc.load(archive(model(resources), **others)).objects.meshes


def test_units_become_millimetres_and_z_is_up():
    scene = fc.load(archive(model(part(), attributes='unit="inch"')))
    assert_allclose(scene.bounds[1], [50.8, 38.1, 0])
    assert scene.up.tolist() == [0, 0, 1]
    assert scene.objects[0].name == "wedge"


def test_components_nest_and_reach_other_parts():
    quarter_turn = 'transform="0 1 0 -1 0 0 0 0 1 0 0 0"'
    component = f'<component p:path="/3d/PARTS" objectid="1" {quarter_turn}/>'
    assembly = f'<object id="1"><components>{component * 2}</components></object>'
    item = '<item objectid="1" transform="1 0 0 0 1 0 0 0 1 10 20 30"/>'
    scene = fc.load(archive(model(assembly, item), parts=model(part(), "")))
    assert scene.bounds.tolist() == [[8.5, 20, 30], [10, 22, 30]]
    assert scene.objects[0].mesh is scene.objects[1].mesh


@pytest.mark.parametrize(
    "vertices",
    [
        VERTICES.replace('"', "'"),
        VERTICES.replace(" ", "\r\n\t"),
        VERTICES.replace("=", " = "),
        VERTICES.replace("/>", "></vertex>"),
        VERTICES.replace('"2"', '" +.2E1 "').replace("1.5", "15e-1"),
        VERTICES.replace('x="2" y="0"', 'y="0" max="7" x="2" a:x="8" note="x=9"'),
        '<!-- <vertex x="9" y="9" z="9"/> -->' + VERTICES,
    ],
)
def test_any_spelling_of_the_xml_gives_the_same_vertices(vertices):
    (mesh,) = meshes(part(vertices=vertices))
    assert mesh.vertices.tolist() == [[0, 0, 0], [2, 0, 0], [0, 1.5, 0]]


def test_lists_longer_than_one_chunk():
    points = np.random.default_rng(0).normal(size=(19000, 3))
    rows = "\n".join(f'<vertex x="{x!r}" y="{y!r}" z="{z!r}"/>' for x, y, z in points.tolist())
    (mesh,) = meshes(COLORS + part(*[""] * 19000, 'pid="9" p1="1"', vertices=rows))
    assert np.array_equal(mesh.vertices, points)
    assert np.flatnonzero(mesh.face_colors[:, 0] == 0).tolist() == [19000]


def test_triangles_inherit_the_object_s_colour():
    (mesh,) = meshes(COLORS + part("", 'p1="1"', attributes='pid="9" pindex="0"'))
    assert mesh.face_colors.tolist() == [[255, 0, 0, 255], [0, 0, 255, 255]]


def test_colours_per_corner():
    (mesh,) = meshes(COLORS + part('pid="9" p1="0" p2="1" p3="0"', 'pid="9" p1="1"'))
    assert mesh.vertex_colors[mesh.triangles, 0].tolist() == [[255, 0, 255], [0, 0, 0]]


def test_base_materials_and_their_mixtures():
    bases = '<base displaycolor="#FFFFFF33"/><base displaycolor="#000000"/>'
    resources = f'<basematerials id="5">{bases}</basematerials>'
    resources += '<m:compositematerials id="6" matid="5" matindices="0 1">'
    resources += '<m:composite values="0.2 0.2"/></m:compositematerials>'
    (mesh,) = meshes(resources + part('pid="5" p1="0"', 'pid="6" p1="0"'))
    assert mesh.face_colors.tolist() == [[255, 255, 255, 51], [188, 188, 188, 255]]


def textured(options=""):
    uvs = '<m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0.25"/>'
    texture = f'<m:texture2d id="2" path="/3D/logo" {options}/>'
    return f'{texture}<m:texture2dgroup id="3" texid="2">{uvs}</m:texture2dgroup>'


def test_textures_start_at_the_bottom_left():
    resources = textured('tilestyleu="mirror"') + part('pid="3" p1="0" p2="1" p3="0"', "")
    shown = {mesh.material is None: mesh for mesh in meshes(resources, logo=picture([[9]]))}
    mesh = shown[False]
    assert mesh.uvs[0][mesh.triangles[0]].tolist() == [[0, 1], [1, 0.75], [0, 1]]
    assert mesh.material.texture.wrap == ("mirror", "repeat")
    assert shown[True].triangle_count == 1


def test_a_decal_shows_the_layer_beneath_through_it_and_around_it():
    layers = '<m:multiproperties id="4" pids="9 3"><m:multi pindices="0 1"/></m:multiproperties>'
    resources = COLORS + textured('tilestyleu="none"') + layers + part('pid="4" p1="0"')
    (mesh,) = meshes(resources, logo=picture([[[0, 255, 0, 255], [0, 255, 0, 0]]]))
    red, green = [255, 0, 0, 255], [0, 255, 0, 255]
    assert mesh.material.texture.pixels.tolist() == [[red, green, red, red]]
    assert (mesh.material.texture.transform @ [1, 1, 1]).tolist() == [0.75, 1, 1]


def test_a_textured_face_is_shaded_smoothly_into_a_plain_one():
    # A low roof: the ridge runs along x, and its normals point straight up.
    corners = [(0, 0, 1), (2, 0, 1), (1, 9, 0), (1, -9, 0)]
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in corners)
    roof = part('pid="3" p1="0"/><triangle v1="1" v2="0" v3="3"', vertices=vertices)
    slopes = meshes(textured() + roof, logo=picture([[9]]))
    ridge = [slope.normals[slope.triangles[0, :2]] for slope in slopes]
    assert_allclose(ridge, [[[0, 0, 1]] * 2] * 2, atol=1e-6)


def test_a_missing_texture_is_one_warning():
    with pytest.warns(fc.ModelWarning, match="/3D/logo") as caught:
        (mesh,) = meshes(textured() + part('pid="3" p1="0"'))
    assert (len(caught), mesh.triangle_count) == (1, 1)


def assembly(id, *parts):
    components = "".join(f'<component objectid="{part}"/>' for part in parts)
    return f'<object id="{id}"><components>{components}</components></object>'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (model(part())[:-20], "truncated"),
        (model(part().replace('v3="2"', 'v3="3"')), "object 1: index 3 is used, but there are 3"),
        (model(part().replace(' z="0"', "", 1)), "<vertex> has no number for z"),
        (model(part().replace("1.5", "1..5")), "bad number.*1..5"),
        (model(part(), '<item objectid="2"/>'), "object 2 is used"),
        (model(part(), attributes='unit="ell"'), "unit must be one of"),
        (model("", attributes='xmlns:b="x/beams" requiredextensions="b"'), "support: 'x/beams'"),
        (model(assembly(1, 2) + assembly(2, 1)), "cycle"),
        (model("".join(assembly(n, n + 1, n + 1) for n in range(1, 50)) + assembly(50)), "limit"),
        ('<!DOCTYPE model [<!ENTITY a "aaaa">]>' + model("&a;"), "XML entities"),
        (model("<a/>" * 400_000), "would inflate"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_models_are_refused(text, message):
    with pytest.raises(fc.FileError, match=message):
        fc.load(archive(text))


def test_a_small_archive_of_countless_lists_is_refused():
    with pytest.raises(fc.FileError, match="lists of vertices and triangles would inflate"):
        fc.load(archive(model("<vertices></vertices>" * 100_000)))


def test_a_slicer_s_attributes_among_the_triangle_s_own_are_passed_over():
    (mesh,) = meshes(part('paint_color="1C" slic3r:v1="7" xv2="9"'))
    assert mesh.triangles.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(("stated", "message"), [(2**31, "would inflate"), (10, "damaged")])
def test_a_part_s_stated_size_is_limited_and_binding(stated, message):
    data = bytearray(archive(model(part())).read())
    size = data.index(b"PK\x01\x02") + 24
    data[size : size + 4] = stated.to_bytes(4, "little")
    with pytest.raises(fc.FileError, match=message):
        fc.load(io.BytesIO(data))
