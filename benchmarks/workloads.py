"""Frames for `gl`, each written once for facette and for llvmpipe."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import shaders
from models import Model, cube, model, move, pattern, perspective, square, subdivided, turn

from facette.gl import State

HD = (1920, 1080)
DEPTH = State(depth_test="less")
SOLID = State(depth_test="less", cull="back")
OVER = ("src_alpha", "one_minus_src_alpha")
FRONT_VIEW = move(0, 0, -3.2) @ turn(30, 15)


class Frame:
    """Collects draws, uploading each array once, and then repeats them when called."""

    def __init__(self, gl: Any, size: tuple[int, int] = HD, samples: int = 1) -> None:
        self.gl, self.target, self.draws = gl, gl.Framebuffer(size, samples), []
        self._program, self._buffers = cache(gl.Program), {}
        self._usual = {
            "clip_from_view": perspective(size),
            "light": np.array([2, 3, 6]) / 7,
            "tint": np.array([0.9, 0.6, 0.4, 1]),
            "shininess": 40.0,
        }

    def buffer(self, array: np.ndarray, **options: Any) -> Any:
        if id(array) not in self._buffers:
            self._buffers[id(array)] = array, self.gl.Buffer(array, **options)
        return self._buffers[id(array)][1]

    def add(
        self,
        mesh: Model,
        view_from_model: np.ndarray = FRONT_VIEW,
        fragment: str = shaders.BLINN_PHONG,
        state: State = SOLID,
        vertex: str = shaders.MESH,
        mode: str = "triangles",
        places: np.ndarray | None = None,
        **uniforms: Any,
    ) -> "Frame":
        attributes = {name: self.buffer(getattr(mesh, name)) for name in Model._fields[:3]}
        if places is not None:
            attributes["place"] = self.buffer(places, divisor=1)
        uniforms = self._usual | {"view_from_model": view_from_model} | uniforms
        indices = None if mesh.faces is None else self.buffer(mesh.faces)
        instances = 1 if places is None else len(places)
        program = self._program(vertex, fragment)
        self.draws.append((program, attributes, indices, mode, uniforms, instances, state))
        return self

    def __call__(self) -> np.ndarray:
        self.target.clear()
        for draw in self.draws:
            self.target.draw(*draw)
        return self.target.color


class Workload(NamedTuple):
    build: Callable[[Any], Frame]
    group: str
    # The pictures agree if at most `share` of the covered pixels differ by more than `levels`.
    levels: int
    share: float


WORKLOADS: dict[str, Workload] = {}


def workload(name: str, group: str, levels: int = 2, share: float = 0.001) -> Callable[..., Any]:
    return lambda build: WORKLOADS.setdefault(name, Workload(build, group, levels, share))


def _scattered(count: int, spread: tuple[float, float, float], scale: float) -> list[np.ndarray]:
    rng = np.random.default_rng(count)
    centres = rng.uniform(-1, 1, (count, 3)) * spread - (0, 0, 4 + spread[2])
    return [move(*centre, scale) @ turn(*rng.uniform(0, 360, 2)) for centre in centres]


def _filling(distance: float) -> np.ndarray:
    return move(0, 0, -distance) @ np.diag([0.74 * distance, 0.42 * distance, 1, 1])


workload("6k triangles, 256x256", "core")(lambda gl: Frame(gl, (256, 256)).add(model("spot")))
workload("69k triangles", "core")(lambda gl: Frame(gl).add(model("bunny")))
workload("1.1M triangles", "core")(lambda gl: Frame(gl).add(subdivided(subdivided(model("bunny")))))


@workload("100 overlapping meshes", "core")
def _(gl: Any) -> Frame:
    frame = Frame(gl)
    for place in _scattered(100, (3, 1.5, 2), 0.8):
        frame.add(model("spot"), place)
    return frame


workload("one quad", "core")(lambda gl: Frame(gl).add(square(), _filling(2)))


# OpenGL leaves the level of detail and the precision of filtering loose.
def textured(name: str, group: str) -> Callable[..., Any]:
    return workload(name, group, levels=12, share=0.01)


@textured("textured spot, 4x MSAA", "more")
def _(gl: Any) -> Frame:
    image = gl.Texture(pattern(1024))
    return Frame(gl, samples=4).add(model("spot"), fragment=shaders.TEXTURED, image=image)


@workload("100 draws, three programs", "more")
def _(gl: Any) -> Frame:
    frame, fragments = Frame(gl), (shaders.BLINN_PHONG, shaders.LAMBERT, shaders.NORMALS)
    for index, place in enumerate(_scattered(100, (3.5, 2, 1), 0.3)):
        frame.add(model("spot"), place, fragments[index % 3])
    return frame


@workload("blend and discard after opaque", "more", share=0.002)
def _(gl: Any) -> Frame:
    frame = Frame(gl).add(model("bunny")).add(model("spot"), move(1.5, 0, -5))
    state = State(depth_test="less", blend=OVER)
    return frame.add(model("spot"), move(-0.5, 0, -2.8) @ turn(80), shaders.STRIPED, state)


@textured("trilinear floor", "more")
def _(gl: Any) -> Frame:
    floor = square()._replace(uv=square().uv * 12)
    place = turn(0, 25) @ move(0, -1, 0, 30) @ turn(20) @ turn(0, -90)
    return Frame(gl).add(floor, place, shaders.PICTURE, image=gl.Texture(pattern(1024)))


# Each of 20 blends may round the other way.
@workload("20 blended layers", "more", levels=5)
def _(gl: Any) -> Frame:
    frame, quad = Frame(gl), square()
    for tint in np.random.default_rng(0).uniform(0, (1, 1, 1, 0.6), (20, 4)):
        frame.add(quad, _filling(2), shaders.VEIL, State(blend=OVER), tint=tint)
    return frame


@workload("alpha-tested foliage", "more", levels=12, share=0.03)
def _(gl: Any) -> Frame:
    leaf, places = square(), _scattered(2000, (4, 2, 2), 0.25)
    position = np.concatenate([leaf.position @ m[:3, :3].T + m[:3, 3] for m in places])
    faces = np.concatenate([leaf.faces + 4 * index for index in range(len(places))])
    bush = Model(np.float32(position), *(np.tile(x, (2000, 1)) for x in leaf[1:3]), faces)
    return Frame(gl).add(bush, np.eye(4), shaders.LEAVES, DEPTH, image=gl.Texture(pattern(256)))


@workload("10,000 instances", "more")
def _(gl: Any) -> Frame:
    places = np.random.default_rng(0).uniform((-2, -1, -1, 0.01), (2, 1, 1, 0.03), (10_000, 4))
    return Frame(gl).add(cube(), vertex=shaders.INSTANCED, places=np.float32(places))


@workload("a million points", "more", share=0.02)
def _(gl: Any) -> Frame:
    directions = np.random.default_rng(0).normal(size=(1_000_000, 3)).astype(np.float32)
    cloud = Model(directions * 0.4, directions / 3, directions[:, :2], None)
    return Frame(gl).add(cloud, FRONT_VIEW, shaders.TINTED, DEPTH, shaders.DOTS, "points")


# A line's pixels may each be off by one.
@workload("100,000 lines", "more", levels=12, share=0.03)
def _(gl: Any) -> Frame:
    bunny = model("bunny")
    edges = np.unique(np.sort(bunny.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    wires = bunny._replace(faces=edges[:100_000])
    return Frame(gl).add(wires, FRONT_VIEW, shaders.TINTED, DEPTH, shaders.DOTS, "lines")


@workload("ray marching, 960x540", "more")
def _(gl: Any) -> Frame:
    return Frame(gl, (960, 540)).add(square(), _filling(2), shaders.MARCHED)


workload("6k triangles, 128x128", "wide")(lambda gl: Frame(gl, (128, 128)).add(model("spot")))
workload("6k triangles", "wide")(lambda gl: Frame(gl).add(model("spot"), FRONT_VIEW @ turn(100)))
workload("95k triangles, 4K", "wide")(lambda gl: Frame(gl, (3840, 2160)).add(model("helmet")))


@workload("95k triangles, 4x MSAA", "wide", share=0.005)
def _(gl: Any) -> Frame:
    return Frame(gl, samples=4).add(model("helmet"), state=DEPTH)


@workload("long thin CAD triangles", "wide")
def _(gl: Any) -> Frame:
    return Frame(gl).add(model("tray"), move(0, 0, -2.4) @ turn(0, -40) @ turn(20), state=DEPTH)


def _overdraw(gl: Any, distances: np.ndarray) -> Frame:
    frame, quad = Frame(gl), square()
    for distance in distances:
        frame.add(quad, _filling(distance) @ turn(5))
    return frame


workload("overdraw, front to back", "wide")(lambda gl: _overdraw(gl, np.arange(2, 22)))
workload("overdraw, back to front", "wide")(lambda gl: _overdraw(gl, np.arange(21, 1, -1)))


@workload("camera inside a scene", "wide")
def _(gl: Any) -> Frame:
    frame = Frame(gl).add(cube(), move(1, 3, -4, 9) @ turn(20), state=DEPTH)
    for place in _scattered(30, (5, 2, 5), 1):
        frame.add(model("tray"), move(0, 0, 6) @ place, state=DEPTH)
    return frame


@textured("minified texture", "wide")
def _(gl: Any) -> Frame:
    image = gl.Texture(pattern(4096))
    return Frame(gl).add(square(), _filling(2) @ turn(10), shaders.PICTURE, image=image)


@textured("magnified texture", "wide")
def _(gl: Any) -> Frame:
    return Frame(gl).add(square(), _filling(2), shaders.PICTURE, image=gl.Texture(pattern(256)))


@textured("PBR, three lights", "wide")
def _(gl: Any) -> Frame:
    place, image = move(0, 0, -2.4) @ turn(130, 10), gl.Texture(pattern(1024))
    return Frame(gl).add(model("spot"), place, shaders.PBR, image=image)


@workload("blended 95k triangles", "wide", levels=4)
def _(gl: Any) -> Frame:
    tint = np.array([0.4, 0.7, 0.9, 0.4])
    return Frame(gl).add(model("helmet"), state=State(blend=OVER), tint=tint)


@workload("2,000 draws", "wide")
def _(gl: Any) -> Callable[[], np.ndarray]:
    frame, box, places = Frame(gl), cube(), _scattered(2000, (4, 2, 1), 0.05)
    for place in places:
        frame.add(box, place)
    if gl.__name__ != "llvmpipe":
        return frame

    # Here the Python round each call counts, so OpenGL gets the least that it needs.
    def by_hand() -> np.ndarray:
        write = frame.draws[0][0].linked["view_from_model"].write
        frame.target.clear()
        write(places[0].astype("f4").T.tobytes())
        draw_again = frame.target.draw(*frame.draws[0])
        for place in places[1:]:
            write(place.astype("f4").T.tobytes())
            draw_again()
        return frame.target.color

    return by_hand
