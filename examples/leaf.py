"""A leaf with a glossy top and a pale underside, turning under one light."""

import numpy as np

import facette as fc
from facette.images import write_animation

FRAMES = 24


def veined(blade, vein):
    """A texture with the midrib down its middle."""
    along, across = np.mgrid[0:1:256j, -1:1:128j]
    ribs = abs((7 * (along + 0.2 * abs(across))) % 1 - 0.5) < 0.045
    return np.uint8(np.where((ribs | (abs(across) < 0.06))[..., None], vein, blade))


def leaf():
    along, across = np.mgrid[0:1:48j, -1:1:13j]
    x = across * (0.015 + 0.52 * np.sin(np.pi * np.clip(along / 0.86, 0, 1) ** 1.35) ** 1.1)
    z = 0.35 * abs(x) - 1.1 * (along - 0.5) ** 2 + 0.1 * x**2 * np.sin(22 * along)
    grid = np.arange(x.size).reshape(x.shape)
    quads = np.dstack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]])
    return fc.Mesh(
        np.dstack([x, 1 - 2 * along, z]).reshape(-1, 3),
        quads.reshape(-1, 4),
        uvs=np.dstack([across / 2 + 0.5, along]).reshape(-1, 2),
        material=fc.PBR(texture=veined((36, 122, 44), (150, 200, 90)), roughness=0.4),
        back_material=fc.PBR(texture=veined((222, 186, 110), (160, 84, 50)), roughness=0.9),
    )


def shot(degrees):
    lights = [fc.DirectionalLight((1, -1, -2), intensity=2.8), fc.AmbientLight(intensity=0.2)]
    turned = fc.Node(leaf()).rotate("z", -20).rotate("y", degrees)
    camera = fc.Camera.look_at((0, 0.4, 4.1), fov=30)
    return fc.render([turned, *lights], camera, (200, 200), background="#10161c")


def frames():
    return [shot(360 * step / FRAMES) for step in range(FRAMES)]


def test_the_top_is_green_and_the_underside_is_tan():
    top, underside = (
        np.median(shot(degrees).color[85:115, 85:115], axis=(0, 1)) for degrees in (0, 180)
    )
    assert top[1] > 1.5 * top[0]
    assert underside[0] > underside[1] > 120  # and so it is lit, though its normals face away


if __name__ == "__main__":
    write_animation("leaf.gif", frames(), fps=12)
