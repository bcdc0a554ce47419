"""Wrapping and filtering within one level (OpenGL ES 3.0, 3.8.10)."""

from facette import jit
from facette.gl.stages.depth_stencil import COMPARISONS
from facette.gl.textures.storage import Level, Texels
from facette.gl.textures.variant import Variant
from facette.shader import Bool, Float, Int, Value, clamp, floor, fract, max_, min_, round_, where
from facette.shader.types import float_, type_for


def wrapped(coordinate: Value, wraps: tuple[str, ...]) -> Value:
    """The same place in the texture, between 0 and 1 whatever the coordinate is."""
    return coordinate.type(*[_wrapped(*each) for each in zip(coordinate, wraps, strict=True)])


def _wrapped(s: Float, wrap: str) -> Float:
    if wrap == "clamp":
        return clamp(s, 0, 1)
    folded = fract(s) if wrap == "repeat" else abs(s - 2 * round_(s * 0.5))
    return max_(folded, 0)  # for NaN, which infinity has also become


def lerp(a: Value, b: Value, t: Float) -> Value:
    """Unlike `mix`, this is exact where both ends are equal."""
    return a + (b - a) * t


class Filter:
    """What stays the same from level to level in one look-up.

    `layer` is that of an array or the face of a cube, and `reference` a depth to compare with.
    """

    def __init__(
        self, variant: Variant, texels: Texels, layer: Int | None, reference: Float | None
    ) -> None:
        self._variant, self._texels = variant, texels
        self._layer, self._reference = layer, reference

    def sample(self, level: Level, coordinate: Value, is_magnified: Bool) -> Value:
        """The value at a wrapped coordinate, in a level that is the same for all lanes."""
        size = type_for("float", len(coordinate))(level.size)
        position = coordinate * size
        # Counted from the border, the centres of texels are at whole numbers.
        at = {"linear": position + 0.5, "nearest": min_(floor(position) + 1, size)}
        magnifying, minifying = self._variant.mag_filter, self._variant.min_filter
        if magnifying == minifying == "nearest":
            return self._tested(self._texels.read(self._index(level, at["nearest"])))
        if magnifying == minifying:
            return self._interpolated(level, at["linear"])
        return self._interpolated(level, where(is_magnified, at[magnifying], at[minifying]))

    def _interpolated(self, level: Level, position: Value) -> Value:
        index = self._index(level, position)
        weights = position - position.type(jit.truncate(position))

        # All rows share one index, since taking it apart into lanes is what a load costs most.
        def linear(texels: Texels) -> Value:
            left, right = texels.read_pair(index)
            return lerp(self._tested(left), self._tested(right), weights.x)

        def bilinear(texels: Texels) -> Value:
            return lerp(linear(texels), linear(texels + level.row_step), weights.y)

        if len(position) == 2:
            return bilinear(self._texels)
        return lerp(bilinear(self._texels), bilinear(self._texels + level.slice_step), weights.z)

    def _index(self, level: Level, position: Value) -> Int:
        x, y, *z = jit.truncate(position)
        return level.index(x, y, z[0] if z else self._layer)

    def _tested(self, texel: Value) -> Value:
        """Depths are compared one by one, and it is the answers that are filtered."""
        if self._variant.compare is None:
            return texel
        return float_(COMPARISONS[self._variant.compare](self._reference, texel))
