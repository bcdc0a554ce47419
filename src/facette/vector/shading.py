"""The colours of shapes at points of the picture."""

from collections.abc import Iterator

import numpy as np

from facette import gl, jit
from facette.jit import Pointer, PointerTo, dvec3
from facette.materials.lighting import Lighting
from facette.materials.precision import split
from facette.scene.scene import Scene
from facette.shader import Int, cross, dot, float_, int_, ivec3, max_, sqrt, vec3
from facette.vector.looks import Look
from facette.vector.projection import Lens, Shapes
from facette.vector.soup import Soup

# Samples are laid out as the pixels of a framebuffer this wide, so many at a time.
_ROW = 256
_SAMPLES_AT_ONCE = 1 << 18


class Shader:
    """Shades the shapes of one soup."""

    def __init__(self, scene: Scene, soup: Soup, shapes: Shapes, lens: Lens, time: float) -> None:
        self.soup, self.shapes, self.lens = soup, shapes, lens
        lighting = Lighting(scene.lights, scene.environment, scene.up)
        eye = [0, 0, 0, 1.0] if lens.perspective else [*lens.view_from_world[2], 0]
        self._lighting = lighting.kind
        self._uniforms = {
            "eye": np.array(eye),
            "time": float(time),
            "window_from_world": lens.window_from_world(),
            "lights": lighting.uniforms,
            "view": {
                **dict(zip(("eye_coarse", "eye_fine"), split(lens.eye), strict=True)),
                "view_from_world": lens.view_from_world,
            },
        }
        numbers: dict[Look, int] = {}
        by_batch = [numbers.setdefault(batch.look, len(numbers)) for batch in soup.batches]
        self._looks, self._batch_looks = list(numbers), np.array(by_batch, int)

    def primitives(self, shapes: np.ndarray) -> np.ndarray:
        return self.shapes.records["primitive"][shapes]

    def colors(self, shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
        """sRGB and straight alpha (n, 4) from 0 to 255, of each shape at its own point."""
        colors = np.empty((len(shapes), 4), np.float32)
        for start in range(0, len(shapes), _SAMPLES_AT_ONCE):
            span = slice(start, start + _SAMPLES_AT_ONCE)
            colors[span] = self._sampled(shapes[span], points[span])
        if colors[:, 3].min(initial=1) < 1:
            colors[:, :3] /= np.maximum(colors[:, 3:], 1e-20)
        return np.clip(255 * np.nan_to_num(colors, copy=False), 0, 255, out=colors)

    def _sampled(self, shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
        rows = -(-len(shapes) // _ROW)
        places = np.zeros((rows, _ROW, 4), np.float32)
        places[..., 0] = (2 * np.arange(_ROW) + 1) / _ROW - 1
        places[..., 1], places[..., 3] = 1 - (2 * np.arange(rows)[:, None] + 1) / rows, 1
        target = gl.Framebuffer((_ROW, rows), outputs="rgba32f")
        self.draw(target, shapes, points, places.reshape(-1, 4)[: len(shapes)], "points")
        return target.color.reshape(-1, 4)[: len(shapes)]

    def draw(
        self,
        target: gl.Framebuffer,
        shapes: np.ndarray,
        points: np.ndarray,
        places: np.ndarray,
        mode: str,
    ) -> None:
        """Draw vertices at `places` in clip space that look as shapes do at their points."""
        primitives = self.primitives(shapes)
        attributes = self._attributes(shapes, primitives, points) | {"place": places}
        for look, chosen in self._by_look(primitives):
            own = {name: attributes[name][chosen] for name in ("place", "position", *look.varyings)}
            uniforms = self._uniforms | look.uniforms
            target.draw(look.program(self._lighting), own, mode=mode, uniforms=uniforms)

    def _by_look(self, primitives: np.ndarray) -> Iterator[tuple[Look, np.ndarray | slice]]:
        if len(self._looks) == 1:
            yield self._looks[0], slice(None)
            return
        numbers = self._batch_looks[self.soup.batch_numbers(primitives)]
        order = np.argsort(numbers, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            yield self._looks[numbers[chosen[0]]], chosen

    def _attributes(
        self, shapes: np.ndarray, primitives: np.ndarray, points: np.ndarray
    ) -> dict[str, np.ndarray]:
        soup, count = self.soup, len(shapes)
        positions = self.lens.positions(points, self.shapes.nearness(shapes, points))
        indices = soup.primitives.indices.take(primitives, axis=0)
        weights, normals = np.empty((2, count, 3), np.float32)
        _locate(soup.primitives.positions, indices, positions, count, weights, normals)
        normals *= soup.part_handedness[soup.primitives.parts[primitives], None]

        found = {"position": positions.astype(np.float32)}
        for name, values in soup.attributes.items():
            found[name] = np.empty((count, values.shape[1]), np.float32)
            _interpolate(values, values.shape[1], indices, weights, count, found[name])
        found["color"] = soup.tints.take(primitives, axis=0) * found.get("color", 1)

        # Faces with no normals use their own, and lines and points face the way that theirs do.
        smooth = found.get("normal", normals)
        smooth = np.where(_dot(smooth, smooth) > 0, smooth, normals)
        fronts = np.where(_dot(normals, normals) > 0, normals, smooth)
        sides = np.where(_dot(fronts, self.lens.to_eye(positions)) < 0, np.float32(-1), 1)
        found["normal"], found["side"] = smooth * sides, sides[:, 0]
        if "tangent" in found:
            found["tangent"] *= sides
        return found


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ni,ni->n", a, b)[:, None]


@jit.kernel(PointerTo(dvec3), PointerTo(ivec3), PointerTo(dvec3), int_, *[PointerTo(vec3)] * 2)
def _locate(
    vertices: Pointer, indices: Pointer, points: Pointer, n: Int, weights: Pointer, normals: Pointer
) -> None:
    """Each point's barycentric weights in its primitive, and a triangle's unit normal."""
    for index in range(n):
        a, b, c = (vertices[vertex] for vertex in indices[index])
        point, normal = points[index], cross(b - a, c - a)
        if dot(normal, normal) > 0:
            spans = (
                cross(b - point, c - point),
                cross(c - point, a - point),
                cross(a - point, b - point),
            )
            shares = dvec3(*[dot(span, normal) for span in spans])
            normal /= sqrt(dot(normal, normal))
        else:
            shares = dvec3(dot(point - b, a - b), dot(point - a, b - a), 1e-300)
        shares = max_(shares, 0)
        weights[index], normals[index] = vec3(shares / dot(shares, dvec3(1))), vec3(normal)


@jit.kernel(PointerTo(float_), int_, PointerTo(ivec3), PointerTo(vec3), int_, PointerTo(float_))
def _interpolate(
    values: Pointer, width: Int, indices: Pointer, weights: Pointer, count: Int, out: Pointer
) -> None:
    for index in range(count):
        a, b, c = (values + jit.int64(vertex) * width for vertex in indices[index])
        row = out + jit.int64(index) * width
        for column in range(width):
            row[column] = dot(vec3(a[column], b[column], c[column]), weights[index])
