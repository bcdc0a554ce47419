"""Each setting of a scene gives the rasterizer's picture, or is refused by name."""

import numpy as np
import pypdfium2
import pytest
import staging

import facette as fc
from facette.shader import discard, fract, fwidth, step, vec3

SIZE = (120, 90)
Y, X = np.mgrid[:16, :16] / 15
IMAGE = np.dstack([X, Y, 1 - X, X > 0.4]).astype(np.float32)


def stripes(f, u):
    if fract(2 * f.position.y + u.time) < 0.4:
        discard()
    return vec3(1, 0.5, 0) if f.front_facing else vec3(0, 0.5, 1)


def band_of_eight_pixels(f, u):
    return step(4 * fwidth(f.position.y), abs(f.position.y))


def ball(**settings):
    return fc.shapes.sphere(segments=12, rings=6, **settings)


def box(**settings):
    return fc.shapes.box(**settings)


def cut(cap=False):
    return fc.Plane(0, 0, -1, 0.1, cap=cap)


def heights(**settings):
    return ball(material=fc.ColorMap(ball().vertices[:, 1], **settings))


# A scene with its options, and the same without the setting
SETTINGS = {
    "back material": (ball(clip_planes=cut(), back_material=fc.PBR("red")), {}, ball()),
    "clip plane": (box(clip_planes=fc.Plane(0, -1, 0)), {}, box()),
    "cap": (box(clip_planes=cut("red")), {}, box(clip_planes=cut())),
    "hatching": (box(clip_planes=cut(fc.Hatching(spacing=0.3))), {}, box(clip_planes=cut(True))),
    "opacity": (box(material=fc.PBR("navy", opacity=0.4)), {}, box(material=fc.PBR("navy"))),
    "colour map": (heights(), {}, ball()),
    "levels": (heights(levels=2), {}, heights()),
    "discard": (box(material=fc.ShaderMaterial(stripes)), {"time": 0.5}, None),
    "derivatives": (box(material=fc.ShaderMaterial(band_of_eight_pixels)), {}, box()),
    "mask": (box(material=fc.Unlit(texture=IMAGE, alpha_mode="mask")), {}, box()),
    "environment": (fc.Scene(ball(), environment=IMAGE[..., :3]), {}, ball()),
    "lights": ([box(), fc.PointLight((1, 1, 1), color="red")], {}, box()),
    "edges": (ball(), {"lines": "edges", "line_width": 3}, None),
    "wireframe": (box(), {"wireframe": True, "line_width": 3}, None),
    "photo": (box(), {"background": IMAGE[..., :3]}, None),
    "point size": ([box(), fc.shapes.points(box().vertices)], {"point_size": 16}, None),
    "bare cloud": (fc.shapes.points(ball().vertices), {"point_size": 12}, None),
}


def shown(drawing, path):
    fc.export(drawing, path, page_width=f"{drawing.size[0]}pt")
    with pypdfium2.PdfDocument(path) as document:
        return np.asarray(document[0].render().to_pil().convert("RGB"), float)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_looks_as_it_does_in_pixels(name, tmp_path):
    scene, options, plain = SETTINGS[name]
    common = {"camera": fc.Camera.fit(box(), SIZE), "size": SIZE, "background": "white"}
    seen = shown(fc.draw(scene, **common | options), tmp_path / "a.pdf")
    right = fc.render(scene, **common | options).color[..., :3]
    without = fc.render(plain or scene, **common).color[..., :3]
    error = np.abs(seen - right).mean()
    assert error < min(3, np.abs(seen - without).mean() / 2)


def test_flat_shading_keeps_the_holes_in_a_texture(tmp_path):
    leaf = staging.wall(half=0.64, material=fc.Unlit("black", texture=IMAGE, alpha_mode="mask"))
    row = shown(fc.draw(leaf, staging.camera(), shading="flat"), tmp_path / "a.pdf")[24, :, 0]
    assert row[17:29].min() > 250
    assert row[32:47].max() < 5


def test_a_section_of_a_cube_with_a_hole_stays_open():
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    profile = [(10, -10), (10, 10), (5, 10), (5, -10)]
    vertices = [(*corner * half, z) for half, z in profile for corner in square]
    here = np.arange(16).reshape(4, 4)
    ahead = np.roll(here, -1, axis=0)
    quads = np.dstack([here, np.roll(here, -1, axis=1), np.roll(ahead, -1, axis=1), ahead])
    cube = fc.Mesh(vertices, quads.reshape(-1, 4), clip_planes=cut(True))
    camera = fc.Camera(fc.Camera.look_at((0, 0, 50), (0, 0, 0)).view_from_world, height=40)
    (layer,) = fc.draw(cube, camera, (40, 40)).layers
    assert set(layer.face_ids) == {-1}
    assert layer.silhouette().areas() == pytest.approx([300])


@pytest.mark.parametrize(
    ("scene", "options", "name"),
    [
        (box(), {"shadows": True}, "shadows"),
        (fc.Scene(box(), ground=True), {}, "ground"),
        (box(), {"ambient_occlusion": True}, "ambient_occlusion"),
        (fc.shapes.plane(material=fc.Mirror()), {}, "Mirror"),
        (fc.shapes.plane(material=fc.Water()), {}, "Water"),
        (box(), {"camera": staging.camera(distortion=(0.1, 0, 0, 0))}, "distortion"),
        (box(), {"samples": 4}, "samples"),
    ],
)
def test_what_vectors_cannot_show_is_refused_by_name(scene, options, name):
    with pytest.raises(fc.Error, match=name):
        fc.draw(scene, **options)


def test_a_scene_s_shadows_can_be_turned_off_for_one_drawing():
    assert fc.draw(fc.Scene(box(), shadows=True), shadows=False).layers
