"""Emitted programs link on Mesa, and draw the same once they are bound by their table."""

import numpy as np
import pytest
from staging import data, wall

import facette as fc
from facette import gl, glsl
from facette import shader as s
from facette.gl.vertex_array import vertex_array
from facette.shader import vec2, vec3, vec4

DRAW = gl.Framebuffer.draw
PICTURE = np.random.default_rng(0).integers(60, 256, (8, 8, 4), np.uint8)


def follow(value, path, takes_all):
    """A uniform's data. The numbers in its path are lengths; those in a sampler's are indices."""
    if not path:
        return value
    if takes_all and isinstance(path[0], int):
        return [follow(each, path[1:], takes_all) for each in value]
    return follow(value[path[0]], path[1:], takes_all)


@pytest.fixture
def through_glsl(monkeypatch, llvmpipe):
    """Call it, and every draw goes through emitted source as a host would bind it."""

    def draw(target, program, attributes, indices=None, mode="triangles", uniforms=None, *rest):
        array, buffers = vertex_array(attributes, indices, mode, None)
        link = program.bind(array, uniforms or {})[0]
        outputs = {
            name: "int" if output.format.endswith("32i") else "float"
            for name, output in target.outputs.items()
        }
        vertex, fragment, table = glsl.emit_program(
            link.vertex, link.fragment, outputs, array.corners
        )
        llvmpipe.program(vertex_shader=vertex, fragment_shader=fragment).release()

        order = slice(None)
        if table.needs_unindexed and indices is not None:
            order, indices = indices.data.ravel(), None
        bound = {}
        for name, buffer in zip(attributes, buffers, strict=True):
            if name in table.attributes:
                rows = buffer if buffer.divisor else buffer.data[order]
                bound[table.attributes[name].name] = rows
        if table.vertex_id:
            bound[table.vertex_id] = order
        values = {
            name: np.reshape(follow(uniforms, u.path, True), (-1,) * bool(u.lengths) + u.type.shape)
            for u, name in table.uniforms.items()
        }
        values |= {name: follow(uniforms, t.path, False) for t, name in table.samplers.items()}
        DRAW(target, gl.Program(vertex, fragment), bound, indices, mode, values, *rest)

    return lambda: monkeypatch.setattr(gl.Framebuffer, "draw", draw)


def lit(material):
    lights = [fc.DirectionalLight(), fc.PointLight(), fc.SpotLight(), fc.AmbientLight()]
    return fc.Scene([wall(slope=(0.5, 0.2), material=material), *lights])


def morphed():
    mesh = wall(morph_targets=[fc.MorphTarget(positions=np.arange(12).reshape(4, 3) / 20)])
    return fc.Scene(fc.Node(mesh, morph_weights=[1.0]))


SCENES = {
    "unlit": lambda: wall(material=fc.Unlit(texture=PICTURE, alpha_mode="mask")),
    "blinn-phong": lambda: lit(fc.BlinnPhong("orange", normal_map=PICTURE, opacity=0.5)),
    "pbr": lambda: wall(material=fc.PBR(metallic=0.5, metallic_roughness_map=PICTURE)),
    "morphed": morphed,
}


@pytest.mark.parametrize("name", SCENES)
def test_built_in_materials_go_through(name, through_glsl):
    scene = SCENES[name]()
    expected = data(scene)
    through_glsl()
    found = data(scene)
    assert (expected.object_id >= 0).sum() > 500
    for output in expected.outputs:
        allowed = 1 if output == "color" else 1e-4
        np.testing.assert_allclose(found[output] * 1.0, expected[output], atol=allowed)


def same_picture(through_glsl, vertex, fragment, uniforms, attributes=None):
    def picture():
        target = gl.Framebuffer((16, 16), outputs="rgba32f")
        corners = np.array([(-1, -1), (3, -1), (-1, 3)], float)
        given = {"position": corners, **(attributes or {})}
        target.draw(gl.Program(vertex, fragment), given, None, "triangles", uniforms)
        return target.color

    expected = picture()
    through_glsl()
    np.testing.assert_allclose(picture(), expected, atol=1e-5)
    return expected


def test_any_names_become_legal_ones(through_glsl):
    names = [
        "in",
        "gl_Position",
        "a__b",
        "a_b",
        "_",
        "größe",
        "色",
        "u_in",
        "t1",
        "1 2",
        "x" * 2000,
    ]
    number = {name: float(at + 1) for at, name in enumerate(names)}

    def vertex(v, u):
        return vec4(v.position, 0, 1), {name: v[name] * u[name] for name in names}

    def fragment(f, u):
        return sum(f[name] * u[name] for name in names)

    columns = {name: np.full(3, value) for name, value in number.items()}
    assert same_picture(through_glsl, vertex, fragment, number, columns)[0, 0, 0] == pytest.approx(
        66**2
    )


def test_structs_arrays_and_varyings_of_every_kind(through_glsl):
    def vertex(v, u):
        own = {"on": v.position.x < 0, "id": v.vertex_id, "last": s.flat(v.position.y)}
        return vec4(v.position, 0, 1), own | {"turn": s.centroid(u.turn * v.position.x)}

    def fragment(f, u):
        lamp = u.lamps[int(f.coord.x) - 4]
        color = lamp.colors[int(f.coord.y) - 4] + u.lamps[1].colors[2] * lamp.on
        return vec4(color.xy, (f.turn @ vec2(1, 2)).y, f.id + f.last + f.on)

    rng = np.random.default_rng(1)
    lamps = [{"colors": rng.random((5, 3)), "on": on} for on in (True, False, True)]
    same_picture(through_glsl, vertex, fragment, {"lamps": lamps, "turn": rng.random((2, 2))})


def test_clip_distances_discard(through_glsl):
    def vertex(v, u):
        return vec4(v.position, 0, 1), {"clip_distance": [v.position.x, 0.5 - v.position.y]}

    covered = same_picture(through_glsl, vertex, lambda f, u: vec4(1), {})[..., 3]
    assert covered.sum() == 8 * 12


def test_every_kind_of_texture_look_up(through_glsl):
    depths = PICTURE[..., 0] / 255
    textures = {
        "maps": [gl.Texture(PICTURE), gl.Texture(PICTURE[::-1])],
        "ids": gl.Texture(PICTURE.astype(np.int32)),
        "volume": gl.Texture([PICTURE] * 2, target="3d"),
        "shadows": gl.Texture([depths] * 6, target="cube", compare="less"),
    }

    def vertex(v, u):
        return vec4(v.position, 0, 1), {"uv": v.position * s.texture(u.maps[0], (0, 0), 1).x}

    def fragment(f, u):
        return (
            s.texture(u.maps[1], f.uv, 0.5, offset=(1, -2))
            + s.texture_grad(u.maps[0], f.uv, vec2(0.3), vec2(0.1), offset=(1, 1))
            + s.texel_fetch(u.ids, s.ivec2(f.coord.xy) // 2) / s.texture_size(u.ids).x
            + s.texture_lod(u.volume, vec3(f.uv, 0.5), 1)
            + s.texture_lod(u.shadows, vec4(f.uv, 1, 0.6), 0)
        )

    same_picture(through_glsl, vertex, fragment, textures)
