import io
import json
import math
import sys

import numpy as np
import pytest
from formats.gltf_builder import TRIANGLE, Gltf, picture
from numpy.testing import assert_allclose

import facette as fc

RED_OVER_BLUE = [[[255, 0, 0]], [[0, 0, 255]]]


def test_sparse_accessors_are_applied(samples):
    scene = fc.load(samples / "gltf/SimpleSparseAccessor/SimpleSparseAccessor.gltf")
    assert scene.bounds[1, 1] == 4


def test_a_sparse_accessor_may_start_from_zeros():
    gltf = Gltf()
    indices = {"bufferView": gltf.view(bytes([2])), "componentType": 5121}
    values = {"bufferView": gltf.view(np.float32([7, 8, 9]).tobytes())}
    del gltf["accessors"][0]["bufferView"]
    gltf["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}
    assert gltf.mesh().vertices.tolist() == [[0, 0, 0], [0, 0, 0], [7, 8, 9]]


def test_interleaved_and_quantized_attributes():
    gltf = Gltf(extensionsRequired=["KHR_mesh_quantization"])
    rows = np.zeros(3, [("position", "<i2", 4), ("normal", "i1", 4)])
    rows["position"][:, :3], rows["normal"][:, 2] = np.multiply(TRIANGLE, -300), -128
    shared = {"bufferView": gltf.view(rows.tobytes(), byteStride=12), "count": 3, "type": "VEC3"}
    normal = shared | {"componentType": 5120, "byteOffset": 8, "normalized": True}
    gltf.attributes["POSITION"] = gltf.add("accessors", shared | {"componentType": 5122})
    gltf.attributes["NORMAL"] = gltf.add("accessors", normal)
    mesh = gltf.mesh()
    assert mesh.vertices.tolist() == [[0, 0, 0], [-300, 0, 0], [0, -300, 0]]
    assert mesh.normals.tolist() == [[0, 0, -1]] * 3


@pytest.mark.parametrize(
    ("mode", "kind", "primitives"),
    [
        (0, "points", [[0], [1], [2], [3], [4]]),
        (1, "lines", [[0, 1], [2, 3]]),
        (2, "lines", [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]]),
        (3, "lines", [[0, 1], [1, 2], [2, 3], [3, 4]]),
        (4, "triangles", [[0, 1, 2]]),
        (5, "triangles", [[0, 1, 2], [1, 3, 2], [2, 3, 4]]),
        (6, "triangles", [[1, 2, 0], [2, 3, 0], [3, 4, 0]]),
    ],
)
@pytest.mark.parametrize("indexed", [False, True])
def test_primitive_modes(mode, kind, primitives, indexed):
    gltf = Gltf(np.eye(5, 3))
    gltf.primitive["mode"] = mode
    if indexed:
        gltf.primitive["indices"] = gltf.accessor(range(5), "u1")
    mesh = gltf.mesh()
    assert (mesh.kind, mesh.primitives.tolist()) == (kind, primitives)


def test_a_primitive_keeps_only_its_share_of_a_common_vertex_array():
    gltf = Gltf(np.arange(300).reshape(100, 3))
    gltf.primitive["indices"] = gltf.accessor([50, 9, 70], "u2")
    mesh = gltf.mesh()
    assert len(mesh.vertices) == 3
    assert mesh.vertices[mesh.triangles][0, :, 0].tolist() == [150, 27, 210]


def test_colours_are_linear():
    gltf = Gltf()
    gltf.attributes["COLOR_0"] = gltf.accessor([[65535, 14027, 0, 32768]] * 3, "u2")
    gltf.material(pbrMetallicRoughness={"baseColorFactor": [0.214041, 1, 0, 0.25]})
    mesh = gltf.mesh()
    assert_allclose(mesh.vertex_colors[0], [1, 0.5, 0, 0.5], atol=1e-4)
    assert_allclose(mesh.material.color, [0.5, 1, 0, 0.25], atol=1e-4)
    assert mesh.alpha_mode == "opaque"


def test_material_defaults_are_the_specification_s():
    gltf = Gltf()
    gltf.material()
    mesh = gltf.mesh()
    assert (mesh.material.metallic, mesh.material.roughness, mesh.material.cull) == (1, 1, "back")
    assert mesh.crease_angle == 0


def test_material_settings():
    gltf = Gltf()
    gltf.material(
        alphaMode="MASK",
        alphaCutoff=0.25,
        doubleSided=True,
        emissiveFactor=[1, 0, 0],
        normalTexture=gltf.texture(RED_OVER_BLUE) | {"scale": 2},
        occlusionTexture={"index": 0, "strength": 0.5},
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    )
    material = gltf.mesh().material
    assert (material.alpha_mode, material.alpha_cutoff, material.cull) == ("mask", 0.25, None)
    assert (material.emissive, material.emissive_strength) == ((1, 0, 0, 1), 8)
    assert (material.normal_scale, material.occlusion_strength) == (2, 0.5)
    assert material.normal_map.pixels is material.occlusion_map.pixels


def test_glass_can_be_seen_through():
    gltf = Gltf()
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    gltf.material(pbrMetallicRoughness={"metallicFactor": 0}, extensions=glass)
    mesh = gltf.mesh()
    assert mesh.alpha_mode == "blend" and 0 < mesh.material.opacity < 0.5


def test_unlit(samples):
    scene = fc.load(samples / "gltf/UnlitTest/UnlitTest.glb")
    assert {type(one.mesh.material) for one in scene.objects} == {fc.Unlit}


@pytest.mark.parametrize(
    ("diffuse", "specular", "color", "metallic"),
    [([0, 0, 0], [1, 0.8, 0.3], [1, 0.8, 0.3], 1), ([0.5, 0, 0], [0.04] * 3, [0.5, 0, 0], 0)],
)
def test_specular_glossiness_gives_metal_or_plastic(diffuse, specular, color, metallic):
    gltf = Gltf(extensionsRequired=["KHR_materials_pbrSpecularGlossiness"])
    legacy = {"diffuseFactor": [*diffuse, 1], "specularFactor": specular, "glossinessFactor": 0.75}
    gltf.material(extensions={"KHR_materials_pbrSpecularGlossiness": legacy})
    material = gltf.mesh().material
    assert_allclose([*material.color.linear[:3], material.metallic], [*color, metallic], atol=1e-4)
    assert material.roughness == 0.25

    legacy["specularGlossinessTexture"] = gltf.texture([[[255, 255, 255, 255]]])
    material = gltf.mesh().material
    assert material.metallic_roughness_map.pixels[0, 0, 1:].tolist() == [64, 255 * metallic]


def test_samplers_uv_sets_and_texture_transforms():
    gltf = Gltf(samplers=[{"magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648}])
    for name, value in (("TEXCOORD_0", 0.0), ("TEXCOORD_1", 0.25)):
        gltf.attributes[name] = gltf.accessor([[value, value]] * 3)
    placement = {"offset": [10, 20], "rotation": math.pi / 2, "scale": [2, 3], "texCoord": 1}
    info = gltf.texture(RED_OVER_BLUE, sampler=0)
    info["extensions"] = {"KHR_texture_transform": placement}
    gltf.material(pbrMetallicRoughness={"baseColorTexture": info})
    mesh = gltf.mesh()
    texture = mesh.material.texture
    assert (texture.filter, texture.min_filter, texture.mipmap) == ("nearest", "linear", "nearest")
    assert texture.wrap == ("clamp", "mirror")
    assert texture.pixels[0, 0].tolist() == [255, 0, 0, 255]
    assert mesh.uvs[texture.uv_set].tolist() == [[0.25, 0.25]] * 3
    # A quarter turn counter-clockwise takes u to the top of the picture, where v is less.
    assert_allclose(texture.transform @ [1, 1, 1], [13, 18, 1])


def test_webp_textures():
    gltf = Gltf(extensionsRequired=["EXT_texture_webp"])
    gltf["images"] = [{"bufferView": gltf.view(picture(RED_OVER_BLUE, "WEBP"))}]
    gltf["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
    gltf.material(pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
    assert gltf.mesh().material.texture.pixels[1, 0].tolist() == [0, 0, 255, 255]


def test_a_damaged_image_is_a_warning_and_an_emissive_map_does_not_flood():
    gltf = Gltf(textures=[{"source": 0}])
    gltf["images"] = [{"name": "glow", "bufferView": gltf.view(b"not a picture")}]
    gltf.material(emissiveTexture={"index": 0}, emissiveFactor=[1, 1, 1])
    with pytest.warns(fc.ModelWarning, match="'glow'"):
        assert gltf.mesh().material.emissive == (0, 0, 0, 1)


def test_node_transforms_nest_and_matrices_are_column_major():
    parent = {"children": [0], "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]}
    gltf = Gltf(scenes=[{"nodes": [1]}])
    gltf.add("nodes", parent)
    gltf.node.update(translation=[0, 0, 7], rotation=[0, 0, 1, 0], scale=[-2, 1, 1])
    assert_allclose(gltf.load().objects[0].world_from_model @ [1, 0, 0, 1], [5, 2, 7, 1])


def test_scenes_are_chosen_by_default_index_or_name():
    gltf = Gltf(scenes=[{"name": "empty"}, {"name": "full", "nodes": [0]}], scene=1)
    assert [gltf.load(scene=key).triangle_count for key in (None, 0, "full")] == [1, 0, 1]
    with pytest.raises(fc.Error, match="no scene 2; the file has 0 'empty', 1 'full'"):
        gltf.load(scene=2)


def test_a_file_without_scenes_or_nodes_still_shows():
    assert Gltf(scenes=None).load().triangle_count == 1
    assert Gltf(scenes=None, nodes=None).load().triangle_count == 1


def test_a_deep_tree():
    gltf = Gltf(scenes=[{"nodes": [1500]}])
    gltf["nodes"] += [{"children": [below], "translation": [1, 0, 0]} for below in range(1500)]
    assert gltf.load().bounds[0, 0] == 1500


def test_hidden_nodes_hide_their_children():
    gltf = Gltf(scenes=[{"nodes": [1]}])
    gltf.add("nodes", {"children": [0], "extensions": {"KHR_node_visibility": {"visible": False}}})
    assert len(gltf.load().objects) == 0


def test_gpu_instances_are_objects():
    gltf = Gltf()
    moves = {"TRANSLATION": gltf.accessor([[0, 0, 1], [0, 0, 2]])}
    gltf.node.update(
        scale=[1, 1, 10], extensions={"EXT_mesh_gpu_instancing": {"attributes": moves}}
    )
    assert [one.world_from_model[2, 3] for one in gltf.load().objects] == [10, 20]


def test_cameras(samples):
    perspective, orthographic = fc.load(samples / "gltf/Cameras/Cameras.gltf").cameras
    assert (perspective.fov, perspective.near) == (pytest.approx(math.degrees(0.7)), 0.01)
    assert (orthographic.height, orthographic.far) == (2, 100)
    assert_allclose(perspective.eye, [0.5, 0.5, 3])


def test_lights_follow_their_nodes():
    spot = {"type": "spot", "intensity": 9, "range": 4, "spot": {"outerConeAngle": math.pi / 6}}
    gltf = Gltf(extensions={"KHR_lights_punctual": {"lights": [spot]}})
    gltf.node.update(translation=[1, 2, 3], rotation=[0, 1, 0, 0])
    gltf.node["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    (light,) = gltf.load().lights
    assert (light.intensity, light.range, light.outer_angle) == (9, 4, pytest.approx(30))
    assert_allclose([light.position, light.direction], [[1, 2, 3], [0, 0, 1]])


def test_morph_weights_come_from_the_mesh_the_node_or_an_animation():
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor([[0, 0, z]] * 3)} for z in (1, 10)]
    gltf["meshes"][0]["weights"] = [0.5, 0]
    assert gltf.load().bounds[0, 2] == 0.5
    gltf.node["weights"] = [0, 0.5]
    gltf.animate(0, "weights", [0, 2], [0, 0, 2, 4])
    assert (gltf.load().bounds[0, 2], gltf.load().at(1).bounds[0, 2]) == (5, 21)


def test_cubic_keys_hold_slope_value_slope():
    gltf = Gltf()
    keys = np.outer([99, 1, 4, 0, 3, 99], [0, 0, 1])
    gltf.animate(0, "translation", [0, 2], keys, "CUBICSPLINE")
    assert gltf.load().at(1).bounds[0, 2] == (1 + 3) / 2 + 2 * 4 / 8


def test_eight_joints_and_a_skeleton_outside_the_scene():
    gltf = Gltf(skins=[{"joints": [1, 2]}])
    gltf["nodes"] += [{"translation": [0, 0, 4], "children": [2]}, {"translation": [0, 0, 4]}]
    gltf.node.update(skin=0, translation=[100, 0, 0])
    for number in (0, 1):
        gltf.attributes[f"JOINTS_{number}"] = gltf.accessor([[number, 255, 0, 0]] * 3, "u1")
        gltf.attributes[f"WEIGHTS_{number}"] = gltf.accessor([[127, 0, 0, 0]] * 3, "u1")
    assert_allclose(gltf.load().bounds, [[0, 0, 6], [1, 1, 6]], atol=1e-6)


def test_the_simple_skin_bends_a_quarter_turn(samples):
    # At 1 s the upper joint, at y = 1, has turned by 90 degrees; the tip was at y = 2.
    scene = fc.load(samples / "gltf/SimpleSkin/SimpleSkin.gltf")
    assert scene.at(1).bounds[0, 0] == pytest.approx(-1, abs=1e-3)
    assert scene.bounds[:, 0].tolist() == [-0.5, 0.5]


@pytest.mark.parametrize(
    ("plain", "packed", "module", "extra"),
    [
        ("CesiumMan/CesiumMan.glb", "CesiumMan/draco/CesiumMan.gltf", "DracoPy", "draco"),
        ("Fox/Fox.glb", "Fox/meshopt/Fox.glb", "meshopt", "meshopt"),
    ],
)
def test_compressed_models_match_plain_ones(samples, monkeypatch, plain, packed, module, extra):
    pytest.importorskip(module)
    expected, scene = (fc.load(samples / "gltf" / name).at(0.7) for name in (plain, packed))
    assert_allclose(scene.bounds, expected.bounds, atol=0.01 * np.ptp(expected.bounds))
    assert scene.area == pytest.approx(expected.area, rel=0.01)

    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(fc.FileError, match=rf"compression needs .*facette\[{extra}\]"):
        fc.load(samples / "gltf" / packed)


def test_json_as_people_save_it():
    document = json.loads(Gltf().text())
    document["accessors"][0] |= {"count": 3.0, "byteOffset": None}
    text = "\ufeff\r\n" + json.dumps(document, indent="\t").replace("\n", "\r\n")
    assert fc.load(io.BytesIO(text.encode())).area == 0.5
