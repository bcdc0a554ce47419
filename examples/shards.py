"""A fox and a crane drawn as triangles, and a knot cut into as many. Run this for shards.html."""

import knot
import numpy as np

import facette as fc

# fmt: off
# A letter names a corner, and three letters a triangle. Y points down.
FOX = {
    "e": (-40, -50), "i": (-14, -24), "o": (-38, -8), "h": (-29, -21), "t": (0, -26),
    "c": (-52, 12), "m": (-15, 9), "k": (0, -4), "n": (-7, 36), "b": (0, 33), "s": (0, 44),
    "w": (-25, 27), "x": (-25, -1), "y": (-14, 1), "z": (-15, 7),
}
FOX_SHARDS = {
    "eih": "#d9531e", "eho": "#5c2432", "iho": "#e8702a", "itk": "#ffb057", "ikm": "#fb9740",
    "imo": "#f28232", "omc": "#e06425", "cmw": "#fff6e8", "mwn": "#f0dcc8", "mkn": "#ffa64d",
    "knb": "#ffbd6e", "nbs": "#2b1a2c", "xyz": "#2b1a2c",
}
CRANE = {
    "b": (-64, -12), "h": (-46, -30), "j": (-42, -20), "f": (-18, 30), "n": (-14, 10),
    "u": (2, 2), "d": (4, 38), "r": (24, 28), "q": (22, 10), "t": (62, -24),
    "w": (26, -52), "v": (-20, -46), "e": (26, -6), "g": (-20, -8),
}
CRANE_SHARDS = {
    "vgn": "#8f7fc8", "vnu": "#a99bdb", "vuq": "#7c6bb8", "hfn": "#e4dcf7", "hjf": "#fffaff",
    "bhj": "#e2574c", "tqr": "#cfc4ee", "tqu": "#f3edff", "nfd": "#c2b5e8", "ndq": "#ded5f5",
    "qdr": "#a99bdb", "nuq": "#fffaff", "wnu": "#fffaff", "wuq": "#ede6fc", "wqe": "#cfc4ee",
}
# fmt: on


def triangles(corners, shards, **moved):
    return np.array([[(corners | moved)[letter] for letter in shard] for shard in shards], float)


def fox():
    """It pricks its ears and narrows its eyes. The right half is the left, mirrored and darker."""
    left = np.array(
        [triangles(FOX, FOX_SHARDS), triangles(FOX, FOX_SHARDS, e=(-34, -54), y=(-14, 5))]
    )
    colors = np.array([list(bytes.fromhex(color[1:])) for color in FOX_SHARDS.values()])
    shaded = np.rint(colors * (0.94, 0.87, 0.85)).astype(int)
    poses = np.concatenate([left, left * (-1, 1)], axis=1)
    return fc.Figure(poses, np.vstack([colors, shaded]), name="Fox", background="#16697a")


def crane():
    beat = {"w": (40, -34), "v": (-28, -28), "e": (32, 0)}
    poses = [triangles(CRANE, CRANE_SHARDS), triangles(CRANE, CRANE_SHARDS, **beat)]
    return fc.Figure(poses, list(CRANE_SHARDS.values()), name="Crane", background="#3d3270")


def still(figure):
    """A figure's first pose, with each shard a little nearer than the one before."""
    x, y = figure.poses[0].reshape(-1, 2).T
    vertices = np.c_[x, -y, np.arange(len(x)) // 3 / 100]
    mesh = fc.Mesh(vertices, face_colors=figure.colors[0], material=fc.Unlit("white"))
    look = {"view": "front", "orthographic": True, "background": figure.background}
    return fc.render(mesh, size=(320, 320), margin=0.06, **look).color


def picture():
    return np.hstack([still(fox()), still(crane())])


def test_a_figure_looks_the_same_in_more_shards():
    difference = still(fox()).astype(int) - still(fox().split(120))
    assert (np.abs(difference) > 8).mean() < 0.001


if __name__ == "__main__":
    fc.shards([fox(), crane(), knot.mesh()], "shards.html", names=["Fox", "Crane", "Knot"])
