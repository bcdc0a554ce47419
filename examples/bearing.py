"""A capped and hatched section through an assembly: a shaft in a ball bearing in a flange."""

import numpy as np

import facette as fc

SEGMENTS, BALLS = 96, 12


def turned(profile, color):
    """A closed outline of (radius, height), counter-clockwise, revolved about Y."""
    radius, height = np.transpose(profile)[:, :, None]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    vertices = np.dstack([radius * np.sin(angles), height + 0 * angles, radius * np.cos(angles)])
    here = np.arange(len(profile) * SEGMENTS).reshape(-1, SEGMENTS)
    ahead = np.roll(here, -1, axis=1)
    quads = np.dstack([here, ahead, np.roll(ahead, -1, axis=0), np.roll(here, -1, axis=0)])
    return fc.Mesh(vertices.reshape(-1, 3), quads.reshape(-1, 4), color=color, crease_angle=30)


def race(back, lip):
    """A ring from the radius `back` to `lip`, where it has a groove for the balls."""
    side = np.sign(lip - 20)
    angles = np.linspace(-1, 1, 9) * np.arccos(abs(lip - 20) / 4)
    groove = np.column_stack([20 + side * 4 * np.cos(angles), 12 + 4 * np.sin(angles)])
    outline = [(back, 6), (lip, 6), *groove, (lip, 18), (back, 18)]
    return turned(outline[:: -int(side)], "#c9ced6")


FLANGE = [(22, -4), (46, -4), (46, 2), (34, 2), (34, 16), (32, 18), (27, 18), (27, 6), (22, 6)]
SHAFT = [(5, -14), (13, -14), (13, 18), (16, 18), (16, 23), (11, 23), (11, 38), (9, 40), (5, 40)]


def assembly(cap="hatch"):
    ball = fc.shapes.sphere(3.98, 32, 16, color="#f2b632")
    angles = 2 * np.pi * np.arange(BALLS) / BALLS
    balls = [fc.Node(ball, translation=(20 * np.cos(a), 12, 20 * np.sin(a))) for a in angles]
    parts = [turned(FLANGE, "#4f8fd6"), turned(SHAFT, "#e2603f"), race(13, 17.5), race(27, 22.5)]
    cut = fc.Node(children=parts, clip_planes=fc.Plane(0, 0, -1, cap=cap))
    whole = [node for node in balls if node.translation[2] < 1]  # a drawing leaves balls uncut
    return fc.Scene([cut, *whole], linework=fc.Linework(True, line_color="#1c2430"))


def picture():
    camera = fc.Camera.look_at((55, 85, 170), (2, 9, -6), fov=20)
    return fc.render(assembly(), camera, (440, 320), background="white")


def test_each_cap_has_twice_the_area_of_its_profile():
    camera = fc.Camera.look_at((0, 10, 200), (0, 10, 0), height=100, size=(200, 200))
    frame = fc.render(assembly(cap=True), camera, outputs=("object_id", "face_id"))
    for number, profile in enumerate([FLANGE, SHAFT]):
        x, y = np.transpose(profile)
        shoelace = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2
        area = ((frame.object_id == number) & (frame.face_id == -1)).sum() * 0.5**2
        assert abs(area - 2 * shoelace) < 2


if __name__ == "__main__":
    picture().save("bearing.png")
