import io
import sys

import pytest
from formats.gltf_builder import picture
from numpy.testing import assert_allclose

import facette as fc

pytest.importorskip("collada")

# A square of side 4, then a square of side 1 inside it.
POSITIONS = "0 0 0 4 0 0 4 4 0 0 4 0 1 1 0 1 2 0 2 2 0 2 1 0"
VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
TRIANGLE = f'<triangles material="skin">{VERTEX}<p>0 1 2</p></triangles>'
INSTANCE = """<instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="skin" target="#m"/>
    </technique_common></bind_material></instance_geometry>"""


def source(id, numbers, names):
    parameters = "".join(f'<param name="{name}"/>' for name in names)
    accessor = f"<technique_common><accessor>{parameters}</accessor></technique_common>"
    return f'<source id="{id}"><float_array>{numbers}</float_array>{accessor}</source>'


def collada(primitive=TRIANGLE, node=INSTANCE, effect="", extra="", positions=POSITIONS):
    return f"""<?xml version="1.0"?>
    <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">{extra}
    <library_effects><effect id="e"><profile_COMMON>{effect}</profile_COMMON></effect>
    </library_effects>
    <library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
    <library_geometries><geometry id="g"><mesh>
    {source("p", positions, "XYZ")}{source("t", "0 0 1 0.25", "ST")}
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{primitive}
    </mesh></geometry></library_geometries>
    <library_visual_scenes><visual_scene id="s"><node id="n">{node}</node></visual_scene>
    </library_visual_scenes></COLLADA>"""


def load(**parts):
    return fc.load(io.StringIO(collada(**parts)))


def material(slots):
    return load(effect=f"<technique><phong>{slots}</phong></technique>").objects[0].mesh.material


def test_a_concave_polygon_is_not_fanned(samples):
    assert fc.load(samples / "formats/dae/ConcavePolygon.dae").area == pytest.approx(0.2455, 1e-3)


@pytest.mark.parametrize(
    ("tag", "body", "area"),
    [
        ("polylist", "<vcount>4 2 3</vcount><p>0 1 2 3 0 1 4 5 6</p>", 16.5),
        ("polygons", "<p>0 1 2 6 3</p><p/>", 12),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 15),
        ("trifans", "<p>0 1 2 3</p>", 16),
        ("tristrips", "<p>0 1 3 2</p>", 16),
        ("triangles", "", 0),
    ],
)
def test_surfaces(tag, body, area):
    assert load(primitive=f"<{tag}>{VERTEX}{body}</{tag}>").area == pytest.approx(area)


@pytest.mark.parametrize(("tag", "count"), [("lines", 2), ("linestrips", 3)])
def test_lines(tag, count):
    mesh = load(primitive=f"<{tag}>{VERTEX}<p>0 1 2 3</p></{tag}>").objects[0].mesh
    assert (mesh.kind, mesh.face_count) == ("lines", count)


def test_transforms_apply_last_to_first_and_instances_share():
    inner = f'<node id="i"><scale>2 1 1</scale>{INSTANCE}</node><instance_node url="#i"/>'
    moves = "<translate>5000000.25 0 0</translate><rotate>0 0 1 90</rotate>"
    scene = load(node=moves + inner, extra="<asset><up_axis>Z_UP</up_axis></asset>")
    assert_allclose(scene.bounds, [[4999996.25, 0, 0], [5000000.25, 8, 0]], rtol=0, atol=1e-5)
    assert scene.objects[0].mesh is scene.objects[1].mesh
    assert scene.up.tolist() == [0, 0, 1]


def test_map_coordinates_and_decimal_commas():
    scene = load(positions="5000000,125 0 0\t5000001 0 0\r\n5000001 +1. 0")
    assert scene.bounds[:, 0].tolist() == [5000000.125, 5000001]


def test_a_skinned_mesh_shows_in_its_bind_shape():
    matrix = "<bind_shape_matrix>1 0 0 7 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    controller = f'<controller id="c"><skin source="#g">{matrix}</skin></controller>'
    scene = load(node='<instance_controller url="#c"/>', extra=controller)
    assert scene.bounds[:, 0].tolist() == [7, 11]


def test_colours():
    slots = "<diffuse><color>1 0.5 0 1</color></diffuse><shininess><float>50</float></shininess>"
    shown = material(slots + "<specular><color>0 0 1 1</color></specular>")
    assert (shown.color, shown.specular, shown.shininess) == ((1, 0.5, 0, 1), (0, 0, 1, 1), 50)


@pytest.mark.parametrize(
    ("mode", "color", "amount", "opacity"),
    [
        ("A_ONE", "0 0 0 0.5", 0.5, 0.25),
        ("RGB_ZERO", "1 1 1 1", 0.25, 0.75),
        ("A_ONE", "1 1 1 1", 0, 1),
    ],
)
def test_transparency(mode, color, amount, opacity):
    slots = f'<transparent opaque="{mode}"><color>{color}</color></transparent>'
    slots += f"<transparency><float>{amount}</float></transparency>"
    assert material(slots).opacity == pytest.approx(opacity)


def test_textures_follow_the_file_rules(tmp_path):
    effect = """<newparam sid="a"><surface><init_from>i</init_from></surface></newparam>
        <newparam sid="b"><sampler2D><source>a</source><wrap_s>CLAMP</wrap_s></sampler2D></newparam>
        <technique><lambert><diffuse><texture texture="b"/></diffuse></lambert></technique>"""
    image = '<image id="i"><init_from>file:///C:/My%20Maps/Oak%20Wood.PNG</init_from></image>'
    uvs = '<input semantic="TEXCOORD" source="#t" offset="1"/>'
    primitive = f'<triangles material="skin">{VERTEX}{uvs}<p>0 0 1 1 2 0</p></triangles>'
    path = tmp_path / "table.dae"
    path.write_text(collada(primitive, effect=effect, extra=image))
    with pytest.warns(fc.ModelWarning, match="Wood.PNG"):
        assert fc.load(path).triangle_count == 1

    (tmp_path / "oak wood.png").write_bytes(picture([[70]]))
    mesh = fc.load(path).objects[0].mesh
    assert (mesh.material.texture.pixels[0, 0, 0], mesh.material.texture.wrap[0]) == (70, "clamp")
    assert mesh.uvs[0][mesh.triangles[0]].tolist() == [[0, 1], [1, 0.75], [0, 1]]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"node": '<instance_node url="#n"/>'}, "cycle"),
        ({"node": "<matrix>1 0 0</matrix>"}, "3 numbers, not 16"),
        ({"primitive": TRIANGLE.replace("0 1 2", "0 1 8")}, "geometry 'g' cannot be read"),
        ({"primitive": TRIANGLE.replace("0 1 2", "0 1 -1")}, "negative"),
        (
            {"primitive": f"<polylist>{VERTEX}<vcount>999999999</vcount><p>0</p></polylist>"},
            "add up",
        ),
    ],
)
def test_bad_files_are_refused(parts, message):
    with pytest.raises(fc.FileError, match=message):
        load(**parts)


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "collada", None)
    with pytest.raises(fc.FileError, match=r"facette\[dae\]"):
        load()
