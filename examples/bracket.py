"""A bearing bracket as a shaded outline, a drawing with dashed hidden lines, and its polygons."""

import numpy as np

import facette as fc

SIZE = (300, 260)
STYLES = [
    {"lines": True, "line_width": 1.5},
    {"lines": True, "line_width": 2, "wireframe": True, "hidden_lines": "dashed"},
    {"lines": "edges", "line_color": "#20304a"},
]


def bracket(steps=32):
    """A block with a round top and a bore, as four rings of quads."""
    angles = np.linspace(0, 2 * np.pi, steps, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    square = circle / np.abs(circle).max(axis=1, keepdims=True)
    outside, bore = np.where(circle[:, 1:] < 0, square, circle), 0.55 * circle
    profile = [(outside, 0.5), (outside, -0.5), (bore, -0.5), (bore, 0.5)]
    vertices = np.vstack([np.column_stack([ring, np.full(steps, z)]) for ring, z in profile])

    here = np.arange(len(vertices)).reshape(4, steps)
    beyond = np.roll(here, -1, axis=0)
    quads = np.dstack([here, beyond, np.roll(beyond, -1, axis=1), np.roll(here, -1, axis=1)])
    return fc.Mesh(vertices, quads.reshape(-1, 4), color="#e8b04a")


def picture():
    part = bracket()
    return np.hstack(
        [fc.render(part, size=SIZE, background="white", **pen).color for pen in STYLES]
    )


def test_from_the_side_the_bore_is_two_dashed_lines():
    camera = fc.Camera.look_at((5, 0, 0), height=4, size=(80, 80))
    rows = fc.render(bracket(), camera, **STYLES[1]).color[:, 34:46, 3].mean(axis=1) / 255
    # At 20 pixels to the unit, the bore's walls are 11 from the middle, and the outline 20.
    assert np.flatnonzero(rows > 0.9).tolist() == [19, 20, 59, 60]
    assert np.flatnonzero((rows > 0.1) & (rows < 0.9)).tolist() == [28, 29, 50, 51]


if __name__ == "__main__":
    fc.export(bracket(), "bracket.svg", **STYLES[1])
