"""Users' own shaders, and the materials for looking at data."""

import numpy as np
import pytest
from staging import CENTRE, centre_color, data, shot, srgb, wall

import facette as fc
from facette.raster import shaders
from facette.shader import discard, vec3, vec4


def tinted(f, u):
    return vec4(u.tint, 0.5)


def test_a_shader_is_clipped_sorted_and_gives_data():
    material = fc.ShaderMaterial(tinted, {"tint": (1.0, 0.0, 0.0)})
    own = wall(material=material, clip_planes=fc.Plane(1, 0, 0))
    frame = data([own, wall(3, material=fc.Unlit("lime", opacity=0.5))], background="black")
    assert frame.color[24, 32] == pytest.approx((128, 64, 0, 255), abs=1)
    assert frame.color[24, 31] == pytest.approx((0, 128, 0, 255), abs=1)
    assert frame.depth[24, 31:33].tolist() == [3, 2]
    assert frame.object_id[24, 31:33].tolist() == [1, 0]
    assert frame.normal[CENTRE].tolist() == [0, 0, -1]


def test_what_a_shader_discards_is_missing_from_the_data_too():
    def right_half(f, u):
        if f.position.x < 0:
            discard()
        return vec3(1)

    scene = wall(material=fc.ShaderMaterial(right_half))
    assert shot(scene, outputs="object_id").object_id[24, 31:33].tolist() == [-1, 0]


def test_a_shader_sees_the_world_and_the_time():
    material = fc.ShaderMaterial(lambda f, u: vec3(f.position.x, f.uv.x, u.time))
    x = (44 - 31.5) / 25
    color = shot(wall(material=material), time=0.2).color[24, 44, :3]
    assert color == pytest.approx(255 * np.array([x, (x + 1) / 2, 0.2]), abs=1)


def test_a_new_uniform_shows_without_a_new_program():
    material = fc.ShaderMaterial(tinted, {"tint": (1.0, 0.0, 0.0)})
    scene = fc.Scene(wall(material=material))
    centre_color(scene)
    programs = shaders.program.cache_info().misses
    material.uniforms["tint"] = (0.0, 0.0, 1.0)
    assert centre_color(scene) == (0, 0, 255, 128)
    assert shaders.program.cache_info().misses == programs


def test_a_shader_can_use_the_scenes_light():
    material = fc.ShaderMaterial(lambda f, u: f.lit(vec3(1, 0, 0)))
    sun = fc.DirectionalLight((3**0.5, 0, 1), intensity=np.pi)
    assert centre_color([wall(material=material), sun])[0] == pytest.approx(srgb(0.5), abs=1)


def test_a_mistake_names_what_there_is():
    with pytest.raises(fc.ShaderError, match=r"no 'nromal'.*normal"):
        shot(wall(material=fc.ShaderMaterial(lambda f, u: f.nromal)))


def test_flat_shading_ignores_the_normals_that_smooth_shading_follows():
    leaning = np.tile((3**0.5 / 2, 0, -0.5), (4, 1))
    sun = fc.DirectionalLight((0, 0, 1), intensity=np.pi / 2)
    flat, smooth = (
        centre_color([wall(material=kind(), normals=leaning), sun])[0]
        for kind in (fc.Flat, fc.Smooth)
    )
    assert (flat, smooth) == pytest.approx(srgb([0.5, 0.25]), abs=1)


@pytest.mark.parametrize(("space", "blue"), [("view", 255), ("world", 0)])
def test_normals_as_colours(space, blue):
    color = centre_color(wall(material=fc.Normals(space=space)))
    assert color == pytest.approx((127.5, 127.5, blue, 255), abs=1)


def test_a_colour_map_interpolates_the_value_and_not_the_colour():
    material = fc.ColorMap([0, 0, 1, 1], ["red", "lime", "blue"], lit=False)
    row = shot(wall(material=material)).color[24, :, :3]
    assert row[19] == pytest.approx((127.5, 127.5, 0), abs=2)  # a quarter of the way across
    assert row[44] == pytest.approx((0, 127.5, 127.5), abs=2)


def test_a_colour_map_has_bands_and_a_colour_for_missing_values():
    bands = fc.ColorMap([0, 0, 1, 1], ["red", "blue"], levels=2, lit=False)
    assert shot(wall(material=bands)).color[24, 31:33, 0].tolist() == [255, 0]
    missing = fc.ColorMap([np.nan], missing="lime", lit=False)
    assert centre_color(wall(material=missing)) == (0, 255, 0, 255)
